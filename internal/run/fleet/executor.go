package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"paircheck/internal/base/label"
	"paircheck/internal/base/opt"
	"paircheck/internal/base/phrase"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/ledger"
	"paircheck/internal/run/attempt"
	"paircheck/internal/run/runner"
)

// ErrTerminated is a cause for ending a run's context. It leaves the fleet's attempts running for the next session.
var ErrTerminated = fmt.Errorf("terminated: %w", context.Canceled)

var (
	errLeftRunning = runner.Unfinished{Stop: runner.Stop{Cause: event.StopSignal, Err: runner.ErrInterrupted}}
	errRunLost     = fmt.Errorf("%w, which was emptied or replaced, or in which a copy of this folder finished it", ErrRunGone)
)

// Executor is a runner.Executor that gives attempts to a fleet's workers.
type Executor struct {
	// DSN is the database's connection string.
	DSN string
	// Lease is how long a worker may be silent.
	Lease time.Duration
	// MaxSlots, if known, caps how many attempts run at a time.
	MaxSlots opt.Value[int]
	// Notice is called from any goroutine.
	Notice func(string)

	placement
	database    *Database
	run         label.Label
	work        runner.Work
	coordinator *coordinator
	// queued is closed once the latest attempt is in its worker's queue.
	queued chan struct{}
	// told holds the last notice about each worker, and under "" about the fleet as a whole.
	told map[label.Label]string
}

// Connect refuses another database than the one that has the run's attempts.
func (e *Executor) Connect(ctx context.Context, earlier label.Label, awaited bool) (_ label.Label, err error) {
	e.database, err = Connect(ctx, e.DSN)
	if err != nil {
		return "", err
	}
	e.database.Notice = e.Notice
	if awaited {
		if held, err := e.database.holds(ctx, earlier); !held {
			e.database.Close()
			return "", cmp.Or(err, fmt.Errorf("%w, and this database does not know the run", runner.ErrAwaited))
		}
	}
	e.run = cmp.Or(earlier, newID())
	return e.run, nil
}

// Begin publishes the run to the workers.
func (e *Executor) Begin(ctx context.Context, work runner.Work) (adopted []runner.Launch, err error) {
	e.work, e.placement, e.told = work, newPlacement(), map[label.Label]string{}
	e.coordinator, err = e.publish(ctx)
	if err != nil {
		return nil, err
	}
	work.Ledger.View(func(run *history.Run) {
		for _, earlier := range run.Attempts {
			e.blocks[earlier.Cell.Block] = earlier.Worker
			if earlier.Receipt == nil {
				e.running[earlier.Cell] = earlier.Worker
				adopted = append(adopted, e.launch(earlier.Cell, earlier.ID, func(ctx context.Context) error {
					return e.coordinator.adopt(ctx, earlier.ID)
				}))
			}
		}
	})
	return adopted, nil
}

func (e *Executor) Changed() <-chan struct{} { return e.coordinator.changed }

// Slots takes in the workers' latest status.
func (e *Executor) Slots() (int, error) {
	select {
	case status := <-e.coordinator.statuses:
		e.updateWorkers(status)
	default:
	}
	if e.coordinator.isGone() {
		return 0, errRunLost
	}
	return min(e.slots(), e.MaxSlots.Or(e.slots())), nil
}

// updateWorkers keeps the workers' status, and tells the user what changed.
func (e *Executor) updateWorkers(status workerStatus) {
	tell := func(id label.Label, text string) {
		if e.told[id] != text && text != "" {
			e.work.Notice(text)
		}
		e.told[id] = text
	}
	e.members = status.members
	for _, member := range status.members {
		if name := fmt.Sprintf("Worker %s on %s", member.ID, member.Host); member.Gone != "" {
			tell(member.ID, name+" is out: "+member.Gone)
		} else if member.Slots > 0 {
			tell(member.ID, name+" has joined, with "+phrase.Count(member.Slots, "slot")+".")
		}
	}
	const waiting = "Waiting for the fleet's database"
	switch {
	case errors.Is(status.err, ErrRunGone):
	case status.err != nil:
		if e.told[""] != waiting {
			e.work.Notice(waiting + ": " + status.err.Error())
		}
		e.told[""] = waiting
	case e.slots() > 0:
		tell("", "")
	case slices.ContainsFunc(status.members, takesWork):
		tell("", "Waiting to hear from the workers.")
	case status.elsewhere > 0:
		tell("", "Waiting for a worker: the fleet is serving another study, and takes this one afterwards.")
	default:
		tell("", "Waiting for a worker: start `paircheck worker` with the same --fleet.")
	}
}

// HasRoom lets the rest of a block wait in its worker's queue, since the next block cannot be reserved before it.
func (e *Executor) HasRoom(running, limit int, restOfBlock bool) bool {
	throttled := limit < e.slots() && running >= limit
	return !throttled && e.canPlace(restOfBlock)
}

// Launch assigns an attempt to its block's worker.
func (e *Executor) Launch(cell *history.Cell, spec attempt.Spec, terms runner.Terms) runner.Launch {
	worker := e.place(cell)
	// Each attempt waits for the one before, so that a worker's queue has the manifest's order.
	before, queued := e.queued, make(chan struct{})
	e.queued = queued
	job := Job{Attempt: spec.ID, Cell: cell.ID, Terms: terms, Unchecked: spec.Unchecked}
	if spec.Unchecked != nil {
		job.Attempt += event.AttemptID("-check-" + newID())
	}
	return e.launch(cell, job.Attempt, func(ctx context.Context) error {
		defer close(queued)
		if before != nil {
			<-before
		}
		if err := e.uploadChanges(ctx, spec.Unchecked); err != nil {
			return err
		}
		return e.coordinator.submit(ctx, job, worker)
	})
}

// uploadChanges is for a receipt that may have been made without this database. It may be nil.
func (e *Executor) uploadChanges(ctx context.Context, unchecked *event.Receipt) error {
	if unchecked == nil || !e.work.Folder.Evidence().Has(unchecked.Changes) {
		return nil
	}
	content, err := e.work.Folder.Evidence().Open(unchecked.Changes)
	if err != nil {
		return err
	}
	defer content.Close()
	changes := upload{db: e.database, run: e.run}
	return cmp.Or(changes.add(ctx, unchecked.Changes, content), changes.flush(ctx))
}

// forAttempt is the ledger as a sink for one attempt's events, whichever job they come from.
type forAttempt struct {
	*ledger.Writer
	id event.AttemptID
}

func (f forAttempt) Emit(e event.Event) error {
	e.Attempt = f.id
	return f.Writer.Emit(e)
}

// follow copies what the ledger lacks of a job's events.
func (e *Executor) follow(ctx context.Context, job event.AttemptID, current *history.Attempt) error {
	copied := current.Events()
	if job != current.ID {
		// A check has one event.
		if current.Receipt != nil {
			return nil
		}
		copied = 0
	}
	return e.coordinator.follow(ctx, job, copied, forAttempt{e.work.Ledger, current.ID})
}

// launch hands a cell's last attempt to the fleet, and brings its evidence into the ledger.
func (e *Executor) launch(cell *history.Cell, job event.AttemptID, handOver func(context.Context) error) runner.Launch {
	return runner.Launch{Cell: cell, Worker: e.running[cell], Run: func(ctx context.Context) error {
		// Only this goroutine's events change the attempt.
		var current *history.Attempt
		e.work.Ledger.View(func(*history.Run) { current = cell.Attempts[len(cell.Attempts)-1] })
		err := handOver(ctx)
		if err == nil {
			err = e.follow(ctx, job, current)
		}
		if err != nil && ctx.Err() != nil {
			err = e.cancelAttempt(ctx, job, current)
		}
		if errors.Is(err, ErrRunGone) {
			err = runner.Unfinished{Stop: runner.Stop{Cause: event.StopError, Err: errRunLost}}
		}
		_, unfinished := errors.AsType[runner.Unfinished](err)
		switch {
		case current.Receipt != nil && unfinished:
			return nil
		case current.AgentEnded() || err != nil:
			return err
		}
		return e.work.Ledger.Emit(current.CutOff())
	}}
}

// cancelAttempt has a worker end an attempt. Evidence that does not arrive soon is left for the next session.
func (e *Executor) cancelAttempt(ctx context.Context, job event.AttemptID, current *history.Attempt) error {
	if errors.Is(context.Cause(ctx), ErrTerminated) {
		return errLeftRunning
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	err := e.coordinator.adopt(ctx, job)
	if err == nil {
		err = e.coordinator.interrupt(ctx, job)
	}
	if err == nil {
		err = e.follow(ctx, job, current)
	}
	if err != nil {
		return errLeftRunning
	}
	return nil
}

func (e *Executor) Release(cell *history.Cell) { delete(e.running, cell) }

func (e *Executor) Withdraw() { e.coordinator.withdraw() }

// Close lets the workers go, and takes a sealed run out of the database.
func (e *Executor) Close(ctx context.Context) {
	defer e.database.Close()
	if e.coordinator == nil {
		return
	}
	var sealed, awaited bool
	e.work.Ledger.View(func(run *history.Run) { sealed, awaited = run.Sealed, run.AwaitsFleet() })
	if awaited && !e.coordinator.isGone() {
		e.work.Notice("Some attempts stay with the fleet. The same command brings them in.")
	}
	if err := e.coordinator.close(ctx, sealed); err != nil {
		e.work.Notice("The run is finished, but its rows could not be removed from the fleet's database: " + err.Error())
	}
}
