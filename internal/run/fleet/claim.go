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
		cost = c.prices.Spend(c.models[e.Reply.Number], *e.Reply)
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

// Totals returns the study's budget and what all workers have spent, whether or not a coordinator is there.
func (c *Claim) Totals() (budget event.Budget, spent usage.Spend, err error) {
	var encoded []byte
	var usd int64
	err = c.db.retry(c.ctx, func(ctx context.Context) error {
		return c.db.pool.QueryRow(ctx, `SELECT budget, usd, tokens FROM paircheck.runs WHERE id = $1`, c.Run).Scan(&encoded, &usd, &spent.Tokens)
	})
	spent.USD = money.USD(usd)
	if err == nil {
		err = json.Unmarshal(encoded, &budget)
	}
	return budget, spent, err
}
