package fleet

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"paircheck/internal/base/label"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/usage"
)

// coordinator is one session's control of a run in the database. Its methods may be called from any goroutine.
type coordinator struct {
	db    *Database
	run   label.Label
	lease time.Duration
	// spent returns the ledger's total, which includes what no worker spent, such as a gate's requests.
	spent func() usage.Spend

	jobs *river.Client[pgx.Tx]
	// statuses holds the workers' latest status until it is taken, and changed signals that there is one.
	statuses chan workerStatus
	changed  chan struct{}
	// gone is closed once the database has lost the run.
	gone chan struct{}
	stop func()

	mutex     sync.Mutex
	followers map[event.AttemptID]chan progress
	// withdrawn says that queued attempts must not begin.
	withdrawn bool
}

// start invites workers, and watches them until close.
func (c *coordinator) start(ctx context.Context) (err error) {
	c.jobs, err = river.NewClient(riverpgxv5.New(c.db.pool), &river.Config{Schema: schema, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	c.statuses, c.changed, c.gone = make(chan workerStatus, 1), make(chan struct{}, 1), make(chan struct{})
	c.followers = map[event.AttemptID]chan progress{}
	// Watching outlasts ctx, since interrupted attempts still have receipts to bring in.
	watching, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var group sync.WaitGroup
	group.Go(func() { c.watch(watching) })
	c.stop = func() {
		cancel()
		group.Wait()
	}
	return nil
}

func (c *coordinator) isGone() bool {
	select {
	case <-c.gone:
		return true
	default:
		return false
	}
}

// submit queues an attempt for one worker, unless the database already knows that attempt.
func (c *coordinator) submit(ctx context.Context, job Job, worker label.Label) error {
	job.Run = c.run
	return c.db.retry(ctx, func(ctx context.Context) error {
		return pgx.BeginFunc(ctx, c.db.pool, func(tx pgx.Tx) error {
			added, err := tx.Exec(ctx, `INSERT INTO paircheck.attempts (run, id, worker, state) VALUES ($1, $2, $3, 'queued') ON CONFLICT DO NOTHING`, job.Run, job.Attempt, worker)
			if err != nil || added.RowsAffected() == 0 {
				return err
			}
			queued, err := c.jobs.InsertTx(ctx, tx, job, &river.InsertOpts{Queue: string(worker), MaxAttempts: 1})
			if err == nil {
				_, err = tx.Exec(ctx, `UPDATE paircheck.attempts SET job = $3 WHERE run = $1 AND id = $2`, job.Run, job.Attempt, queued.Job.ID)
			}
			return err
		})
	})
}

// adopt readies an earlier session's attempt for follow. One that never reached the database has ended.
func (c *coordinator) adopt(ctx context.Context, id event.AttemptID) error {
	return c.db.exec(ctx, `INSERT INTO paircheck.attempts (run, id, state) VALUES ($1, $2, 'ended') ON CONFLICT DO NOTHING`, c.run, id)
}

// withdraw ends the attempts that no worker has begun, from now on.
func (c *coordinator) withdraw() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.withdrawn = true
}

// interrupt asks for an attempt to be ended. follow still brings in what it left.
func (c *coordinator) interrupt(ctx context.Context, id event.AttemptID) error {
	return c.db.exec(ctx, `UPDATE paircheck.attempts SET interrupt = true, state = CASE state WHEN 'queued' THEN 'ended' ELSE state END WHERE run = $1 AND id = $2`, c.run, id)
}

// close invites no more workers. A run that is finished leaves the database altogether.
func (c *coordinator) close(ctx context.Context, finished bool) error {
	c.stop()
	if !finished {
		ctx, cancel := cleanupContext(ctx)
		defer cancel()
		_ = c.db.exec(ctx, `UPDATE paircheck.runs SET attended_until = '-infinity' WHERE id = $1`, c.run) // if this fails, the lease expires
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	return c.db.exec(ctx, `
		WITH jobs AS (DELETE FROM paircheck.river_job WHERE id IN (SELECT job FROM paircheck.attempts WHERE run = $1)),
		     queues AS (DELETE FROM paircheck.river_queue WHERE name IN (SELECT id FROM paircheck.workers WHERE run = $1))
		DELETE FROM paircheck.runs WHERE id = $1`, c.run)
}
