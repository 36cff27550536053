package fleet

import (
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"os"
	"sync"

	"github.com/go-json-experiment/json"

	"paircheck/internal/base/digest"
	"paircheck/internal/base/label"
	"paircheck/internal/base/money"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/price"
	"paircheck/internal/evidence/usage"
	"paircheck/internal/files/workspace"
	"paircheck/internal/provider/meter"
)

var errGivenUp = errors.New("the coordinator has given this worker up")

// Claim is the sole right to run an attempt, and the sink for its evidence.
// While the database is away its methods wait, so no request leaves unrecorded.
type Claim struct {
	Job
	db *Database
	// ctx outlasts the attempt's, since an interrupted attempt has evidence to write.
	ctx    context.Context
	spool  string
	prices price.Table

	mutex  sync.Mutex
	events int
	// models holds what each request asked for, by which its reply is priced.
	models map[int]label.Label
	// broken is the first failed write. Whether it took effect is unknown, so nothing may follow it.
	broken error
}

// take claims the attempt, and reports whether this claim holds it. The token tells a retry of this call from another claim.
func (c *Claim) take() (bool, error) {
	taken, err := fetch[struct{ ID string }](c.ctx, c.db, `
		UPDATE paircheck.attempts SET state = 'claimed', claim = $3
		WHERE run = $1 AND id = $2 AND (state = 'queued' OR state = 'claimed' AND claim = $3) RETURNING id`, c.Run, c.Attempt, newID())
	return len(taken) > 0, err
}

func (c *Claim) release() error {
	return c.db.exec(c.ctx, `UPDATE paircheck.attempts SET state = 'ended' WHERE run = $1 AND id = $2`, c.Run, c.Attempt)
}

// Emit appends an event and adds its cost to the study's totals, unless the attempt has been given up.
func (c *Claim) Emit(e event.Event) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.broken == nil {
		c.events++
		c.broken = c.write(c.events, e)
	}
	return c.broken
}

func (c *Claim) write(number int, e event.Event) error {
	body, err := json.Marshal(e)
	if err != nil {
		return err
	}
	var cost usage.Spend
	if e.Request != nil {
		c.models[e.Request.Number] = e.Request.Model
	} else if e.Reply != nil {
		cost = c.prices.Spend(c.models[e.Reply.Number], *e.Reply).Add(e.Reply.Unseen())
	}
	// The attempt's row is the fence: ending it waits for this statement, and none succeeds afterwards.
	held, err := fetch[struct{ ID string }](c.ctx, c.db, `
		WITH held AS (UPDATE paircheck.attempts SET events = greatest(events, $3) WHERE run = $1 AND id = $2 AND state = 'claimed' RETURNING id),
		     added AS (INSERT INTO paircheck.events (run, attempt, number, body) SELECT $1, id, $3, $4 FROM held ON CONFLICT DO NOTHING RETURNING 1),
		     counted AS (UPDATE paircheck.runs SET usd = usd + $5, tokens = tokens + $6 WHERE id = $1 AND EXISTS (SELECT FROM added))
		SELECT id FROM held`, c.Run, c.Attempt, number, body, int64(cost.USD), cost.Tokens)
	if err == nil && len(held) == 0 {
		return errGivenUp
	}
	return err
}

// Store adds a blob of evidence. It goes through a file, since its hash comes first.
func (c *Claim) Store(content io.Reader) (digest.Hash, error) {
	file, err := os.CreateTemp(c.spool, "evidence")
	if err != nil {
		return "", err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	state := sha256.New()
	size, err := io.Copy(io.MultiWriter(file, state), content)
	if err != nil {
		return "", err
	}
	hash, evidence := digest.Sum(state), upload{db: c.db, run: c.Run}
	if err := evidence.add(c.ctx, hash, io.NewSectionReader(file, 0, size)); err != nil {
		return "", err
	}
	return hash, evidence.flush(c.ctx)
}

// Reserve sets what this attempt holds of the study's budget, and returns the state of that, whether or not a coordinator is there.
// It takes no lock, which a worker that was suspended would hold against all the others.
func (c *Claim) Reserve(amount usage.Spend) (totals meter.Totals, err error) {
	err = c.db.exec(c.ctx, `UPDATE paircheck.attempts SET reserved_usd = $3, reserved_tokens = $4 WHERE run = $1 AND id = $2`,
		c.Run, c.Attempt, int64(amount.USD), amount.Tokens)
	if err != nil {
		return totals, err
	}
	var encoded []byte
	var usd, othersUSD int64
	err = c.db.retry(c.ctx, func(ctx context.Context) error {
		return c.db.pool.QueryRow(ctx, `
			SELECT budget, usd, tokens, coalesce(others.usd_sum, 0)::bigint, coalesce(others.tokens_sum, 0)::bigint FROM paircheck.runs,
				(SELECT sum(reserved_usd) usd_sum, sum(reserved_tokens) tokens_sum FROM paircheck.attempts WHERE run = $1 AND id <> $2 AND state = 'claimed') others
			WHERE id = $1`, c.Run, c.Attempt).Scan(&encoded, &usd, &totals.Committed.Tokens, &othersUSD, &totals.Others.Tokens)
	})
	totals.Committed.USD, totals.Others.USD = money.USD(usd), money.USD(othersUSD)
	if err == nil {
		err = json.Unmarshal(encoded, &totals.Budget)
	}
	return totals, err
}

// Changes returns those of the attempt that the job is to check.
func (c *Claim) Changes() (packed []byte, err error) {
	err = c.db.download(c.ctx, c.Run, c.Unchecked.Changes, func(content io.Reader) (digest.Hash, error) {
		packed, err = io.ReadAll(io.LimitReader(content, workspace.MaxPacked))
		return digest.Of(packed), err
	})
	return packed, err
}
