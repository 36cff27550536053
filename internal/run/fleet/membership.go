package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"paircheck/internal/base/label"
	"paircheck/internal/evidence/event"
)

var errUnattended = errors.New("the study has no coordinator, and another one is waiting")

// membership is a worker's time in a run under one lease, with a River queue of its own.
type membership struct {
	*Worker
	id, run label.Label
	lease   time.Duration
	site    *site
	refused []label.Label

	mutex sync.Mutex
	// running holds the means to interrupt each attempt.
	running map[event.AttemptID]context.CancelFunc
	// fault is why the machine is fit for no more attempts.
	fault error
}

// renewal is what a worker learns when it renews its lease.
type renewal struct {
	GivenUp bool
	// Busy says that it has attempts queued or running.
	Busy bool
	// Elsewhere says that its run has no coordinator, and another run has.
	Elsewhere bool
	// Attended says that its run has a coordinator.
	Attended    bool
	Interrupted []event.AttemptID
}

// serve runs what comes into the queue, until the run is over or the worker is out of it.
func (m *membership) serve(ctx, accepting context.Context) (err error) {
	m.running = map[event.AttemptID]context.CancelFunc{}
	// Evidence is written, and the lease renewed, for a while after the attempts are interrupted.
	writing, stopWriting := context.WithCancelCause(context.WithoutCancel(ctx))
	defer stopWriting(nil)
	defer context.AfterFunc(ctx, func() {
		if sleep(writing, m.lease) {
			stopWriting(errGivenUp)
		}
	})()
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(_ context.Context, job *river.Job[Job]) error { return m.work(ctx, writing, job.Args) }))
	client, err := river.NewClient(riverpgxv5.New(m.Database.pool), &river.Config{
		Schema: schema, Logger: slog.New(slog.DiscardHandler), Workers: workers, Queues: map[string]river.QueueConfig{string(m.id): {MaxWorkers: m.Slots}},
		// The lease replaces River's timeouts and rescues, so River needs no leader.
		JobTimeout: -1, LeaderElectionDisabled: true, PollOnly: true, FetchCooldown: 10 * time.Millisecond, FetchPollInterval: pollInterval,
	})
	if err == nil {
		err = m.Database.retry(accepting, func(context.Context) error { return client.Start(writing) })
	}
	if err == nil {
		err = m.keepLease(writing, accepting)
	}
	m.interruptAll()
	stopWriting(errGivenUp)
	last, cancel := cleanupContext(ctx)
	defer cancel()
	reason := "it left"
	if fault := m.faulted(); fault != nil {
		reason, err = "it failed: "+fault.Error(), fault
	}
	_ = m.Database.exec(last, `UPDATE paircheck.workers SET gone = $2 WHERE id = $1 AND gone = ''`, m.id, storable(reason)) // if this fails, the lease expires
	if client != nil {
		_ = client.StopAndCancel(last) // River's record of a job decides nothing
	}
	for m.busy() {
		time.Sleep(10 * time.Millisecond)
	}
	return err
}

func (m *membership) keepLease(ctx, accepting context.Context) error {
	// Interrupt while the lease still holds, so that no attempt runs at the same time as its replacement.
	patience := m.lease * 3 / 4
	alone := false
	for renewed, cutOff := time.Now(), false; sleep(ctx, min(m.lease/10, time.Second)); {
		asked, leaving := time.Now(), accepting.Err() != nil || m.faulted() != nil
		rows, err := m.renew(ctx, leaving)
		switch {
		case isRetryable(err):
			if time.Since(renewed) > patience {
				m.interruptAll()
				if !cutOff {
					m.Notice(fmt.Sprintf("The database has not answered for %s, so running attempts are ended: %v", time.Since(renewed).Round(time.Second), err))
				}
				cutOff = true
			}
			if leaving && !m.busy() {
				return nil
			}
			continue
		case err != nil:
			return err
		case len(rows) == 0:
			m.Notice("The study has ended.")
			return nil
		case rows[0].GivenUp:
			return errGivenUp
		case !rows[0].Busy && leaving:
			return nil
		case !rows[0].Busy && rows[0].Elsewhere:
			return errUnattended
		}
		if cutOff {
			m.Notice("The database answers again.")
		}
		// After a database outage, give the coordinator time to come back too.
		idleAlone := !rows[0].Busy && !rows[0].Attended && asked.Sub(renewed) < m.lease/2
		if idleAlone && !alone {
			m.Notice("The study's coordinator has stopped. Waiting for it to resume, or for another study.")
		}
		renewed, cutOff, alone = asked, false, idleAlone
		m.interrupt(rows[0].Interrupted)
	}
	return nil
}

func (m *membership) renew(ctx context.Context, leaving bool) ([]renewal, error) {
	ctx, cancel := context.WithTimeout(ctx, m.lease/8)
	defer cancel()
	return query[renewal](ctx, m.Database, `
		UPDATE paircheck.workers w SET renewed = now(), slots = CASE WHEN $2 THEN 0 ELSE slots END WHERE id = $1
		RETURNING gone <> '',
			EXISTS (SELECT FROM paircheck.attempts WHERE worker = $1 AND state <> 'ended'),
			coalesce((SELECT bool_and(id <> w.run) FROM paircheck.runs WHERE attended_until > now() AND id <> ALL($3)), false),
			EXISTS (SELECT FROM paircheck.runs WHERE id = w.run AND attended_until > now()),
			ARRAY (SELECT id FROM paircheck.attempts WHERE worker = $1 AND state <> 'ended' AND interrupt)`, m.id, leaving, m.refused)
}

// work runs an attempt if it can claim it.
func (m *membership) work(ctx, writing context.Context, job Job) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	claim := &Claim{Job: job, db: m.Database, ctx: writing, spool: m.site.host.Scratch, prices: m.site.plan.Prices(), models: map[int]label.Label{}}
	if taken, err := claim.take(); !taken {
		return err
	}
	m.mutex.Lock()
	m.running[job.Attempt] = cancel
	m.mutex.Unlock()
	defer context.AfterFunc(writing, cancel)()
	var err error
	if ctx.Err() == nil && m.faulted() == nil {
		err = m.site.run(ctx, claim, m.Notice)
	}
	if released := claim.release(); err == nil {
		err = released
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	delete(m.running, job.Attempt)
	if !errors.Is(err, errGivenUp) {
		m.fault = cmp.Or(m.fault, err)
	}
	return err
}

func (m *membership) faulted() error {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.fault
}

func (m *membership) busy() bool {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return len(m.running) > 0
}

func (m *membership) interrupt(ids []event.AttemptID) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	for _, id := range ids {
		if cancel, runs := m.running[id]; runs {
			cancel()
		}
	}
}

func (m *membership) interruptAll() {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	for _, cancel := range m.running {
		cancel()
	}
}
