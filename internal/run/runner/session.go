package runner

import (
	"cmp"
	"context"
	"errors"
	"time"

	"paircheck/internal/analysis/validity"
	"paircheck/internal/base/problem"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/ledger"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/run/attempt"
	"paircheck/internal/run/fleet"
)

// session is one runner's time on a folder. One goroutine decides; attempts only report back.
type session struct {
	*Prepared
	writer    *ledger.Writer
	providers providers
	observer  Observer
	// crew is nil unless attempts run on a fleet.
	crew *crew

	schedule *schedule
	ended    chan ended
	stop     *Stop

	health             map[string]*health
	throttle           throttle
	began, pausedUntil time.Time
	lastLoss           Result
}

type ended struct {
	cell *history.Cell
	err  error
}

func (s *session) run(ctx context.Context, finish <-chan struct{}) *Stop {
	s.ended, s.health = make(chan ended), map[string]*health{}
	for _, arm := range s.Manifest.Arms {
		s.health[arm.Name] = &health{}
	}
	s.began = time.Now().Truncate(time.Millisecond)
	s.throttle = throttle{limit: s.options.Parallel, most: s.options.Parallel}
	s.writer.View(func(run *history.Run) {
		s.schedule = newSchedule(run)
		for _, canary := range run.Canaries {
			s.health[canary.Arm.Name].canary = canary
		}
	})
	s.observer.Begin(s.status())
	if s.crew != nil {
		s.adopt(ctx)
	}
	s.passGates(ctx, finish)
	tick := time.NewTicker(time.Second)
	defer tick.Stop()
	for {
		if closed(finish) || ctx.Err() != nil {
			s.halt(event.StopSignal, problem.New("it was interrupted", ""))
			finish = nil
		}
		var resume <-chan time.Time
		if pause := time.Until(s.pausedUntil); pause > 0 && s.stop == nil && !s.schedule.finished() {
			resume = time.After(pause)
		} else if full := s.launch(ctx); !full && len(s.schedule.running) == 0 {
			return s.conclude()
		}
		select {
		case result := <-s.ended:
			s.settle(result)
		case roster := <-s.crew.rosters():
			s.muster(roster)
		case <-finish:
		case <-resume:
		case <-tick.C:
			s.observer.Update(s.status())
		}
	}
}

func closed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

// halt starts no more attempts. The first cause stands.
func (s *session) halt(cause event.StopCause, err error) {
	if s.stop == nil {
		s.stop = &Stop{cause, err}
	}
	if s.crew != nil {
		s.crew.Withdraw()
	}
}

func (s *session) haltForError(err error) {
	s.halt(event.StopError, problem.New("evidence could not be kept: "+err.Error(), "put that right, such as by making room on the disk"))
}

// launch starts what can be started, and reports whether it stopped for lack of room.
func (s *session) launch(ctx context.Context) (full bool) {
	for s.stop == nil && !s.schedule.finished() {
		if !s.hasRoom() {
			return true
		}
		if s.options.Hold != nil {
			var held error
			if s.writer.View(func(run *history.Run) { held = s.options.Hold(run) }); held != nil {
				s.halt(event.StopHeld, held)
				return false
			}
		}
		if err := s.host.Guard.Check(); err != nil {
			s.halt(event.StopChanged, problem.New("the agent is no longer the frozen one: "+err.Error(), "put that file back if it is yours; paircheck's own copies are renewed"))
			return false
		}
		if err := checkRoom(s.host.Scratch); err != nil {
			s.halt(event.StopError, problem.New(err.Error(), makeRoom))
			return false
		}
		var next *history.Cell
		var spec attempt.Spec
		var short string
		s.writer.View(func(run *history.Run) {
			if next, short = s.schedule.take(s.exploring()); next != nil {
				spec = specOf(run, next)
			}
		})
		if next == nil {
			// While attempts run, what they leave of their caps may yet be enough.
			if short != "" && len(s.schedule.running) == 0 {
				s.halt(event.StopBudget, problem.New("the budget cannot cover the next block: "+short, "raise the total in `limits`"))
			}
			return false
		}
		if s.options.Admit != nil && !next.IsCanary() && !s.options.Admit(next.Task.Name, next.Arm.Name) {
			s.schedule.skip(next)
			continue
		}
		s.start(ctx, next, spec)
	}
	return false
}

// start reserves an attempt, and runs it here or on its block's worker.
func (s *session) start(ctx context.Context, cell *history.Cell, spec attempt.Spec) {
	reserved, retries := event.Reserved{Cell: cell.ID}, s.retriesFor(cell.Arm.Name)
	run := func() error { return s.attempt(ctx, spec, retries) }
	if s.crew != nil {
		reserved.Worker = s.crew.place(cell)
		// The next cell waits its turn, so that a worker's queue has the manifest's order.
		before, queued := s.crew.queued, make(chan struct{})
		s.crew.queued = queued
		run = func() error {
			return s.follow(ctx, cell, func(ctx context.Context) error {
				defer close(queued)
				if before != nil {
					<-before
				}
				return s.crew.Submit(ctx, fleet.Job{Attempt: spec.ID, Cell: cell.ID, Retries: retries}, reserved.Worker)
			})
		}
	}
	// Here and not in the goroutine, so the ledger's order is the manifest's.
	err := s.writer.Emit(event.Event{Attempt: spec.ID, Reserved: &reserved})
	if err != nil {
		s.haltForError(err)
	}
	go func() {
		if err == nil {
			err = run()
		}
		s.ended <- ended{cell, err}
	}()
}

func specOf(run *history.Run, cell *history.Cell) attempt.Spec {
	return attempt.Spec{
		Spec: *cell.Spec, ID: cell.NextID(), Task: cell.Task, Arm: cell.Arm, Git: run.Manifest.Git, Prices: run.Prices(),
		Redacted: run.Manifest.Transcripts == manifest.Redacted, Unjudged: cell.IsCanary(),
	}
}

func (s *session) attempt(ctx context.Context, spec attempt.Spec, retries int) error {
	return runOn(ctx, s.host, s.providers, spec, s.writer, attempt.Link{Retries: retries, Admit: func() (limit event.Limit, ok bool) {
		s.writer.View(func(run *history.Run) { limit, ok = admit(run.Session.Budget, run.Spent) })
		return limit, ok
	}})
}

// runOn runs an attempt on this machine, for a session or for a worker. It fills in the link's upstream.
func runOn(ctx context.Context, host *attempt.Host, providers providers, spec attempt.Spec, sink attempt.Sink, link attempt.Link) error {
	upstream, release, err := providers.upstream(spec)
	defer release()
	if err != nil {
		return err
	}
	link.Upstream = upstream
	watched := &roomWatch{Sink: sink, scratch: host.Scratch}
	err = host.Run(ctx, spec, link, watched)
	return cmp.Or(err, watched.full)
}

func (s *session) settle(end ended) {
	if s.crew != nil {
		delete(s.crew.running, end.cell)
	}
	if errors.Is(end.err, fleet.ErrRunGone) {
		delete(s.schedule.running, end.cell)
		s.haltForLostRun()
		return
	}
	if errors.Is(end.err, errLeftRunning) {
		delete(s.schedule.running, end.cell)
		s.halt(event.StopSignal, errInterrupted)
		return
	}
	s.writer.View(func(*history.Run) { s.schedule.settle(end.cell) })
	if end.err != nil {
		s.haltForError(end.err)
		return
	}
	// Once an attempt has its receipt, no other goroutine changes it.
	last := end.cell.Attempts[len(end.cell.Attempts)-1]
	result := s.result(last)
	s.observer.Finished(result, s.status())
	s.react(last, result)
}

func (s *session) result(finished *history.Attempt) Result {
	cell, reasons := finished.Cell, validity.Reasons(&s.Manifest, finished)
	if cell.IsCanary() {
		reasons = validity.CanaryFailures(&s.Manifest, finished)
	}
	return Result{
		Task: cell.Task.Name, Arm: cell.Arm.Name, Repetition: cell.Repetition, Canary: cell.IsCanary(),
		Solved: validity.Solved(finished), Reasons: reasons, Ending: validity.Ending(finished.Receipt),
		Detail: s.detail(finished, reasons), Spend: finished.Spend,
	}
}

func (s *session) status() (status Status) {
	s.writer.View(func(run *history.Run) {
		status = Status{Cells: len(run.Cells), Done: len(s.schedule.done), Running: len(s.schedule.running), Spent: run.Spent}
	})
	return status
}

// conclude seals a finished run, or records why it stopped.
func (s *session) conclude() *Stop {
	if s.schedule.finished() {
		s.excuseUnreached()
	}
	if s.schedule.finished() && s.schedule.skipped {
		return nil
	}
	if s.schedule.finished() {
		var seal event.Seal
		s.writer.View(func(run *history.Run) { seal = event.Seal{Attempts: len(run.Attempts), Spent: run.Spent} })
		err := s.writer.Emit(event.Event{Seal: &seal})
		if err == nil {
			return nil
		}
		s.haltForError(err)
	}
	withFleet := false
	s.writer.View(func(run *history.Run) { withFleet = s.crew != nil && hasOpenAttempts(run) })
	if withFleet {
		if !s.crew.lost {
			s.observer.Notice("Some attempts stay with the fleet. The same command brings them in.")
		}
		return s.stop
	}
	// The next session finds its way without this event, if it cannot be written.
	_ = s.writer.Emit(event.Event{Stopped: &event.Stopped{Cause: s.stop.Cause}})
	return s.stop
}
