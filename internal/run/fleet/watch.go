package fleet

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"paircheck/internal/base/label"
)

const undefinedTable = "42P01"

// ErrRunGone says that the database has lost the run, so waiting for it will not help.
var ErrRunGone = errors.New("the run is no longer in the fleet's database")

// workerStatus is the fleet at one moment.
type workerStatus struct {
	members []Member
	// elsewhere counts the workers that are serving other runs.
	elsewhere int
	// err is why the database cannot be read. There are no members then.
	err error
}

// Member is a worker that has joined a run, or refused it.
type Member struct {
	ID   label.Label
	Host string
	// Slots is 0 for a worker that takes no more work.
	Slots int
	// Overdue is a worker that has gone silent, but is not yet given up.
	Overdue bool
	// Gone says why the worker is out of the run. It is empty while the worker is in.
	Gone string
}

func (c *coordinator) watch(ctx context.Context) {
	var lastFailure time.Time
	for {
		// Workers could not renew their leases while the database was away, so each gets a whole one afterwards.
		status, err := c.poll(ctx, time.Since(lastFailure) > c.lease)
		if err != nil {
			lastFailure = time.Now()
		}
		if refusal, answered := errors.AsType[*pgconn.PgError](err); answered && refusal.Code == undefinedTable {
			err = ErrRunGone
		}
		if errors.Is(err, ErrRunGone) {
			close(c.gone)
		}
		status.err = err
		replace(c.statuses, status)
		replace(c.changed, struct{}{})
		if c.isGone() || !sleep(ctx, pollInterval) {
			return
		}
	}
}

// replace leaves the latest value in a channel that has room for one and a single sender.
func replace[T any](channel chan T, value T) {
	select {
	case <-channel:
	default:
	}
	channel <- value
}

func (c *coordinator) poll(ctx context.Context, steady bool) (workerStatus, error) {
	ctx, cancel := context.WithTimeout(ctx, c.lease/2)
	defer cancel()
	c.mutex.Lock()
	followers, withdrawn := maps.Clone(c.followers), c.withdrawn
	c.mutex.Unlock()

	run, lease, spent := c.run, c.lease, c.spent()
	found, err := query[struct{ Elsewhere int }](ctx, c.db, `
		SELECT (SELECT count(*) FROM paircheck.workers WHERE run <> $1 AND gone = '' AND renewed > now() - lease) FROM paircheck.runs WHERE id = $1`, run)
	if err != nil {
		return workerStatus{}, err
	} else if len(found) == 0 {
		return workerStatus{}, ErrRunGone
	}
	// Workers add to the totals before the ledger does, so taking the greater figure counts nothing twice.
	if _, err := c.db.pool.Exec(ctx, `
		UPDATE paircheck.runs SET attended_until = now() + $2::interval, usd = greatest(usd, $3), tokens = greatest(tokens, $4)
		WHERE id = $1 AND (attended_until < now() + $2::interval * 0.8 OR usd < $3 OR tokens < $4)`, run, lease, int64(spent.USD), spent.Tokens); err != nil {
		return workerStatus{}, err
	}
	if _, err := c.db.pool.Exec(ctx, `
		UPDATE paircheck.workers SET gone = 'it fell silent, and its lease ran out'
		WHERE run = $1 AND $2 AND gone = '' AND greatest(renewed, pg_postmaster_start_time()) < now() - lease`, run, steady); err != nil {
		return workerStatus{}, err
	}
	// The last case is a job that River handed out in an answer which never arrived.
	if _, err := c.db.pool.Exec(ctx, `
		UPDATE paircheck.attempts a SET state = 'ended' FROM paircheck.workers w
		WHERE w.run = $1 AND a.worker = w.id AND a.state <> 'ended' AND (w.gone <> '' OR a.state = 'queued' AND ($2 OR $3 AND NOT EXISTS (
			SELECT FROM paircheck.river_job j WHERE j.id = a.job AND (j.state = 'available' OR j.attempted_at > now() - w.lease))))`, run, withdrawn, steady); err != nil {
		return workerStatus{}, err
	}
	// The runner must hear that a worker left before its attempts end, or it would replace them on that worker.
	members, err := query[Member](ctx, c.db, `SELECT id, host, slots, renewed < now() - lease / 3, gone FROM paircheck.workers WHERE run = $1 ORDER BY id`, run)
	if err != nil {
		return workerStatus{}, err
	}
	status := workerStatus{members: members, elsewhere: found[0].Elsewhere}
	replace(c.statuses, status)
	attempts, err := query[progress](ctx, c.db, `SELECT id, events, state = 'ended' FROM paircheck.attempts WHERE run = $1 AND id = ANY($2)`, run, slices.Collect(maps.Keys(followers)))
	if err != nil {
		return workerStatus{}, err
	}
	for _, attempt := range attempts {
		replace(followers[attempt.ID], attempt)
	}
	return status, nil
}
