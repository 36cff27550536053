package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"paircheck/internal/analysis/validity"
	"paircheck/internal/base/phrase"
	"paircheck/internal/base/problem"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/ledger"
	"paircheck/internal/evidence/usage"
	"paircheck/internal/run/attempt"
)

// session is one `run` command's work on a folder. One goroutine decides; attempts only report back.
type session struct {
	*Prepared
	writer   *ledger.Writer
	executor Executor
	observer Observer
	// afterOutage says that the session before this one stopped for an outage.
	afterOutage bool

	schedule *schedule
	ended    chan ended
	stop     *Stop
	// droppedCells says that the policy left some cells out.
	droppedCells bool
	// announced is the latest look that the user was told of.
	announced int

	health             map[string]*health
	throttle           throttle
	began, pausedUntil time.Time
	lastLoss           Result
	window             window
	slept              time.Duration
}

type ended struct {
	cell *history.Cell
	err  error
}

func (s *session) run(ctx context.Context, finish <-chan struct{}, adopted []Launch) *Stop {
	s.ended, s.health = make(chan ended), map[string]*health{}
	for _, arm := range s.Manifest.Arms {
		s.health[arm.Name] = &health{}
	}
	s.began = time.Now().Truncate(time.Millisecond)
	s.throttle = throttle{limit: s.options.Parallel, most: s.options.Parallel}
	s.writer.View(func(run *history.Run) {
		s.schedule = newSchedule(run)
		s.announced = s.schedule.progress.Looked()
		for _, canary := range run.Canaries {
			s.health[canary.Arm.Name].canary = canary
		}
		for _, earlier := range run.Attempts {
			s.health[earlier.Cell.Arm.Name].cost.add(earlier)
		}
	})
	s.observer.Begin(s.status())
	s.adopt(ctx, adopted)
	s.passGates(ctx, finish)
	s.recallWindow()
	tick := time.NewTicker(time.Second)
	defer tick.Stop()
	for {
		s.announceLook()
		if closed(finish) || ctx.Err() != nil {
			s.halt(event.StopSignal, ErrInterrupted)
			finish = nil
		}
		var resume <-chan time.Time
		if pause := time.Until(s.pausedUntil); pause > 0 && s.stop == nil && !s.schedule.finished() {
			resume = time.After(pause)
		} else if full := s.launch(ctx); !full && len(s.schedule.running) == 0 {
			if s.window.cut == nil || s.stop != nil || s.schedule.finished() {
				return s.conclude()
			}
			s.waitForWindow(ctx, finish)
			continue
		}
		select {
		case result := <-s.ended:
			s.settle(result)
			s.writer.View(func(*history.Run) { s.schedule.advance() })
		case <-s.executor.Changed():
			s.followSlots()
		case <-finish:
		case <-resume:
		case <-tick.C:
			s.observer.Update(s.status())
		}
	}
}

func (s *session) announceLook() {
	if progress := s.schedule.progress; progress.Looked() > s.announced && progress.Early() {
		s.announced = progress.Looked()
		s.observer.Notice(progress.Announce())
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
	s.executor.Withdraw()
}

func (s *session) haltForError(err error) {
	s.halt(event.StopError, withAdvice(err, "evidence could not be kept", "put that right, such as by making room on the disk"))
}

// adopt follows the attempts that an earlier session left with a fleet.
func (s *session) adopt(ctx context.Context, adopted []Launch) {
	if len(adopted) > 0 {
		s.observer.Notice("Taking up " + phrase.Count(len(adopted), "attempt") + " that stayed with the fleet.")
	}
	for _, launch := range adopted {
		s.schedule.adopt(launch.Cell)
		go func() { s.ended <- ended{launch.Cell, launch.Run(ctx)} }()
	}
}

// followSlots sets the parallelism to what the executor can run now.
func (s *session) followSlots() {
	slots, err := s.executor.Slots()
	if err != nil {
		s.halt(event.StopError, err)
	} else if slots > 0 {
		s.throttle.resize(slots)
	}
}

// launch starts what can be started, and reports whether it stopped for lack of room.
func (s *session) launch(ctx context.Context) (full bool) {
	for s.stop == nil && !s.schedule.finished() {
		s.followSlots()
		if s.stop != nil {
			return false
		}
		if s.window.holdsBack(s.schedule) {
			return false
		}
		if !s.executor.HasRoom(len(s.schedule.running), s.throttle.limit, len(s.schedule.funded) > 0) {
			return true
		}
		if stop := s.checkLaunch(); stop != nil {
			s.halt(stop.Cause, stop.Err)
			return false
		}
		if unchecked := s.schedule.unchecked; len(unchecked) > 0 {
			s.schedule.unchecked = unchecked[1:]
			s.start(ctx, unchecked[0])
			continue
		}
		queue := &Queue{session: s}
		next := s.options.Policy.Next(queue)
		if next == nil {
			// Running attempts may leave enough of their caps unspent.
			if queue.shortfall != "" && len(s.schedule.running) == 0 {
				s.endOnBudget(queue.shortfall)
			}
			return false
		}
		s.start(ctx, next)
	}
	return false
}

// endOnBudget finishes a run whose budget is its size, and stops any other.
func (s *session) endOnBudget(shortfall string) {
	s.writer.View(func(*history.Run) { s.schedule.outOfBudget = s.schedule.progress.OutOfBudget() })
	if s.schedule.outOfBudget {
		s.observer.Notice("The budget is spent, so this is the last look.")
		return
	}
	s.halt(event.StopBudget, problem.New("the budget cannot cover the next block: "+shortfall+s.unseenClause(), "raise the total in `limits`"))
}

// checkLaunch returns why no attempt may start, or nil.
func (s *session) checkLaunch() *Stop {
	var held error
	s.writer.View(func(run *history.Run) { held = s.options.Policy.Hold(run) })
	if held != nil && len(s.schedule.unchecked) == 0 {
		return &Stop{event.StopHeld, held}
	}
	if _, err := s.host.CheckScratch(); err != nil {
		return &Stop{event.StopError, err}
	}
	if err := s.writer.CheckPresent(); err != nil {
		return &Stop{event.StopError, err}
	}
	if err := s.host.Guard.Check(); err != nil {
		return &Stop{event.StopChanged, problem.New("the agent is no longer the frozen one: "+err.Error(),
			"put that file back if it is yours, or go on with the new one, which blocks a claim (mixed_versions); paircheck's own copies are renewed")}
	}
	return nil
}

// unseenClause says how much of the total went to spend that is only estimated, if any did.
func (s *session) unseenClause() (clause string) {
	s.writer.View(func(run *history.Run) {
		if unseen := run.Unseen; unseen != (usage.Spend{}) {
			clause = fmt.Sprintf(", after an estimated %s tokens and %s of unknown spend", humanize.Comma(unseen.Tokens), unseen.USD)
		}
	})
	return clause
}

// start reserves a cell's next attempt, and has the executor run it.
func (s *session) start(ctx context.Context, cell *history.Cell) {
	var spec attempt.Spec
	s.writer.View(func(run *history.Run) { spec = SpecOf(run, cell) })
	s.schedule.begin(cell)
	launch := s.executor.Launch(cell, spec, s.termsFor(cell.Arm.Name))
	// Reserving before the goroutine starts keeps the ledger in the manifest's order.
	var err error
	if spec.Unchecked == nil {
		err = s.writer.Emit(event.Event{Attempt: spec.ID, Reserved: &event.Reserved{Cell: cell.ID, Worker: launch.Worker}})
	}
	if err != nil {
		s.haltForError(err)
	}
	go func() {
		if err == nil {
			err = launch.Run(ctx)
		}
		s.ended <- ended{cell, err}
	}()
}

func (s *session) settle(end ended) {
	s.executor.Release(end.cell)
	if unfinished, ok := errors.AsType[Unfinished](end.err); ok {
		delete(s.schedule.running, end.cell)
		s.halt(unfinished.Cause, unfinished.Err)
		return
	}
	s.writer.View(func(*history.Run) { s.schedule.settle(end.cell) })
	if end.err != nil {
		s.haltForError(end.err)
	}
	if end.err != nil || end.cell.Unchecked() != nil {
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
		Detail: s.detail(finished, reasons), Advice: advice(finished, reasons), Spend: finished.Spend,
	}
}

func (s *session) status() (status Status) {
	s.writer.View(func(run *history.Run) {
		status = Status{
			Cells: len(run.Cells), Done: len(s.schedule.done), Running: len(s.schedule.running), Spent: run.Spent,
			Budget: run.Manifest.Budget, OpenEnded: run.Manifest.OpenEnded, Slept: s.slept,
		}
	})
	return status
}

// conclude seals a finished run, or records why it stopped.
func (s *session) conclude() *Stop {
	// With nothing left to spend, an excused cell could never be run again.
	if (s.schedule.finished() || s.stop == nil) && !s.schedule.outOfBudget {
		s.excuseUnreached()
		s.excuseLastLosses()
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
	if s.stop == nil && s.droppedCells {
		return nil
	}
	s.stop = cmp.Or(s.stop, &Stop{event.StopError, errors.New("cells are left, but the policy offers none")})
	stillRunning := false
	s.writer.View(func(run *history.Run) { stillRunning = run.AwaitsFleet() })
	if !stillRunning {
		// The next session does not need this event, so a failure to write it is harmless.
		_ = s.writer.Emit(event.Event{Stopped: &event.Stopped{Cause: s.stop.Cause}})
	}
	return s.stop
}
