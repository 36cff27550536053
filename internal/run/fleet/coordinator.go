package fleet

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"paircheck/internal/base/digest"
	"paircheck/internal/base/label"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/usage"
)

// Study is a run as its coordinator puts it before workers.
type Study struct {
	Run    label.Label
	Spec   StudySpec
	Budget event.Budget
	// Spent returns what the ledger has seen, which includes what no worker did. It is called from any goroutine.
	Spent  func() usage.Spend
	Inputs []digest.Hash
	Open   func(digest.Hash) (io.ReadCloser, error)
}

// Coordinator is one session's hold on a run in the database. Its methods may be called from any goroutine.
type Coordinator struct {
	db    *Database
	study Study
	jobs  *river.Client[pgx.Tx]
	// statuses holds the latest roster, until it is taken.
	statuses chan WorkerStatus
	// gone is closed once the database has lost the run.
	gone chan struct{}
	stop func()

	mutex     sync.Mutex
	followers map[event.AttemptID]chan progress
	// withdrawn says that attempts which have not begun are not to.
	withdrawn bool
}

// Coordinate stores a study's inputs, unless an earlier session did, and invites workers. Close the result.
func (d *Database) Coordinate(ctx context.Context, study Study) (*Coordinator, error) {
	jobs, err := river.NewClient(riverpgxv5.New(d.pool), &river.Config{Schema: schema, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return nil, err
	}
	c := &Coordinator{db: d, study: study, jobs: jobs, statuses: make(chan WorkerStatus, 1), gone: make(chan struct{}), followers: map[event.AttemptID]chan progress{}}
	if err := c.publish(ctx); err != nil {
		return nil, err
	}
	// It outlasts ctx, since interrupted attempts still have receipts to bring in.
	watching, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var group sync.WaitGroup
	group.Go(func() { c.watch(watching) })
	c.stop = func() {
		cancel()
		group.Wait()
	}
	return c, nil
}

func (c *Coordinator) publish(ctx context.Context) error {
	budget, budgetErr := json.Marshal(c.study.Budget)
	spec, offerErr := json.Marshal(c.study.Spec)
	if err := errors.Join(budgetErr, offerErr); err != nil {
		return err
	}
	rows, err := fetch[struct{ Stocked bool }](ctx, c.db, `
		INSERT INTO paircheck.runs (id, budget) VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET budget = $2 RETURNING offer IS NOT NULL`, c.study.Run, budget)
	if err == nil && !rows[0].Stocked {
		err = c.uploadInputs(ctx)
	}
	if err != nil {
		return err
	}
	return c.db.exec(ctx, `UPDATE paircheck.runs SET offer = $2 WHERE id = $1`, c.study.Run, spec)
}

func (c *Coordinator) uploadInputs(ctx context.Context) error {
	inputs := upload{db: c.db, run: c.study.Run, isInput: true}
	for _, hash := range c.study.Inputs {
		content, err := c.study.Open(hash)
		if err != nil {
			return err
		}
		if err := errors.Join(inputs.add(ctx, hash, content), content.Close()); err != nil {
			return err
		}
	}
	return inputs.flush(ctx)
}

// Submit queues an attempt for one worker, unless the database already knows that attempt.
func (c *Coordinator) Submit(ctx context.Context, job Job, worker label.Label) error {
	job.Run = c.study.Run
	return c.db.persist(ctx, func(ctx context.Context) error {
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

// Adopt readies an earlier session's attempt for Follow. One that never reached the database has ended.
func (c *Coordinator) Adopt(ctx context.Context, id event.AttemptID) error {
	return c.db.exec(ctx, `INSERT INTO paircheck.attempts (run, id, state) VALUES ($1, $2, 'ended') ON CONFLICT DO NOTHING`, c.study.Run, id)
}

// Withdraw ends the attempts that no worker has begun, from now on.
func (c *Coordinator) Withdraw() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.withdrawn = true
}

// Interrupt asks for an attempt to be ended. Follow still brings in what it left.
func (c *Coordinator) Interrupt(ctx context.Context, id event.AttemptID) error {
	return c.db.exec(ctx, `UPDATE paircheck.attempts SET interrupt = true, state = CASE state WHEN 'queued' THEN 'ended' ELSE state END WHERE run = $1 AND id = $2`, c.study.Run, id)
}

// Close invites no more workers. A run that is finished leaves the database altogether.
func (c *Coordinator) Close(ctx context.Context, finished bool) error {
	c.stop()
	if !finished {
		ctx, cancel := cleanupContext(ctx)
		defer cancel()
		_ = c.db.exec(ctx, `UPDATE paircheck.runs SET attended_until = '-infinity' WHERE id = $1`, c.study.Run) // or it lapses
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	return c.db.exec(ctx, `
		WITH jobs AS (DELETE FROM paircheck.river_job WHERE id IN (SELECT job FROM paircheck.attempts WHERE run = $1)),
		     queues AS (DELETE FROM paircheck.river_queue WHERE name IN (SELECT id FROM paircheck.workers WHERE run = $1))
		DELETE FROM paircheck.runs WHERE id = $1`, c.study.Run)
}
