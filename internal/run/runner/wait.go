package runner

import (
	"context"
	"fmt"
	"slices"
	"time"

	"paircheck/internal/analysis/validity"
	"paircheck/internal/base/phrase"
	"paircheck/internal/base/problem"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
)

// clockCheck is how often a sleeping run looks at the wall clock. A timer stands still while a laptop's lid is closed.
const clockCheck = 10 * time.Second

// checkWait refuses --wait where no usage window could be seen.
func (p *Prepared) checkWait() error {
	for _, arm := range p.study.Arms {
		if p.options.Wait && arm.MeterOff {
			return problem.At(arm.Pos("meter"), fmt.Sprintf("--wait cannot see the usage window of arm %q, which has `meter: off`", arm.Name),
				"run it with the meter (`auth: login` takes a subscription), or leave out --wait")
		}
	}
	return nil
}

// meetWindow reports whether a usage window cut an attempt, and deals with it if so. That is no fault of its arm or the
// provider, so it counts towards no other stop. With --wait, a rate limit that is too long for a pause is a window too.
func (s *session) meetWindow(attempt *history.Attempt, result Result, now time.Time) bool {
	limit, limited := validity.LongRateLimit(&s.Manifest, attempt)
	limited = limited && s.options.Wait && limit.Reply.RetryAt.Sub(now) > min(s.study.Outage, time.Minute)
	if limited {
		s.excuseLosses([]*history.Attempt{attempt})
	}
	refusal, cut := validity.WindowRefusal(&s.Manifest, attempt)
	if cut {
		s.closeWindow(attempt, refusal, result, now)
	}
	// A loss in an arm that a look has stopped cannot be excused, and needs no wait.
	return cut || limited
}

// closeWindow starts no more attempts, and stops the run unless it can wait.
func (s *session) closeWindow(attempt *history.Attempt, refusal history.Exchange, result Result, now time.Time) {
	resets, isFirst := refusal.Reply.RetryAt, s.window.cut == nil
	s.window.close(attempt, refusal.Request.Model, resets, now)
	when := "the provider does not say when it resets"
	if !resets.IsZero() {
		when = "it resets at " + clock(resets)
	}
	stop := func(advice string) {
		s.halt(event.StopRefused, problem.New(fmt.Sprintf("arm %q has used up its usage window (%s)", result.Arm, result.Summary()), when+"; "+advice))
	}
	limit := phrase.Count(int(longestWait.Hours()), "hour")
	switch _, within := s.window.wakeAt(now); {
	case !within && s.options.Wait:
		stop("--wait sleeps for at most " + limit + " at a time")
	case !within:
		stop("`run --wait` sleeps through a window of up to " + limit)
	case !s.options.Wait:
		stop("`run --wait` sleeps until it does, and carries on")
	case isFirst && s.stop == nil:
		still := phrase.When(s.window.waits > 0, "still ")
		s.observer.Notice(fmt.Sprintf("The usage window of arm %q is %sused up, and %s.", result.Arm, still, when))
	}
}

// recallWindow takes up a window at which an earlier session stopped, so that the blocks which it cut start again.
func (s *session) recallWindow() {
	if !s.options.Wait {
		return
	}
	s.writer.View(func(run *history.Run) {
		// The window may have opened early, and asking is free. So the old reset time is not waited for.
		if cut := validity.CutByWindow(run); len(cut) > 0 {
			refusal, _ := validity.WindowRefusal(&s.Manifest, cut[0])
			s.window.close(cut[0], refusal.Request.Model, time.Time{}, time.Now())
			s.window.recalled = true
			return
		}
		// It may also have been stopped in its sleep.
		for _, attempt := range slices.Backward(run.Attempts) {
			if attempt.Waits == run.Waits {
				return
			}
			if _, cut := validity.WindowRefusal(&s.Manifest, attempt); cut {
				s.window.aloneUntil = s.schedule.progress.Blocks() + 1
				s.leadWith(attempt)
				return
			}
		}
	})
}

// waitForWindow is called once no attempt is running. It sets aside the blocks that were cut, and sleeps.
func (s *session) waitForWindow(ctx context.Context, finish <-chan struct{}) {
	w := &s.window
	if err := s.restartBlocks(); err != nil {
		s.haltForError(err)
		return
	}
	var worthwhile, affordable bool
	s.writer.View(func(run *history.Run) {
		worthwhile = w.tally(countKept(run))
		affordable = s.schedule.affordsNext()
	})
	switch until, _ := w.wakeAt(time.Now()); {
	case !worthwhile:
		s.halt(event.StopRefused, problem.New(fmt.Sprintf("%d usage windows in a row were used up before an attempt of arm %q could finish", maxFruitless, w.arm.Name),
			"lower the cap on an attempt in a new study, or use an account with a larger window"))
	case affordable && (!w.recalled || !w.resets.IsZero()):
		s.sleep(ctx, finish, until)
		w.waits++
	}
	w.cut, w.resets, w.recalled, w.aloneUntil = nil, time.Time{}, false, s.schedule.progress.Blocks()+1
	// An outage is timed from its first loss, and the sleep is no part of one.
	for _, health := range s.health {
		health.losses = nil
	}
}

// restartBlocks records the wait, and queues the blocks that were cut as if they had not begun.
func (s *session) restartBlocks() error {
	var record event.Window
	s.writer.View(func(*history.Run) {
		s.schedule.advance()
		record.SetAside = s.schedule.progress.ToSetAside()
	})
	if err := s.writer.Emit(event.Event{Window: &record}); err != nil {
		return err
	}
	doneBefore := len(s.schedule.done)
	s.writer.View(func(run *history.Run) { s.schedule = newSchedule(run) })
	if again := doneBefore - len(s.schedule.done); again > 0 {
		s.observer.Notice(fmt.Sprintf("To keep each block's arms together, %s will run again.", phrase.Count(again, "finished cell")))
	}
	s.leadWith(s.window.cut)
	return nil
}

// leadWith has the arm of a cut attempt go first, where another arm would be paid for again although the window is still closed.
// Otherwise the frozen order holds.
func (s *session) leadWith(cut *history.Attempt) {
	if len(s.schedule.waiting) == 0 {
		return
	}
	cell, first := cut.Cell, s.schedule.waiting[0]
	refusedAgain := len(cell.Attempts) > 1 && cut.Spend.Tokens == 0
	if refusedAgain || !sameAccount(first.Arm, cell.Arm) || first.Spec.Model != cell.Spec.Model {
		s.schedule.lead(cell.Arm)
	}
}

func countKept(run *history.Run) (kept int) {
	for _, attempt := range run.Attempts {
		if validity.Kept(&run.Manifest, attempt) {
			kept++
		}
	}
	return kept
}

// sleep returns at a time of the wall clock, or as soon as the run must stop.
func (s *session) sleep(ctx context.Context, finish <-chan struct{}, until time.Time) {
	began, status := time.Now(), s.status()
	status.WakesAt = until
	s.observer.Update(status)
	s.observer.Notice(fmt.Sprintf("Sleeping until %s. Ctrl-C stops the run, and the same command resumes it.", until.Local().Format("Mon 15:04:05 MST")))
	defer func() {
		s.slept += time.Since(began)
		s.observer.Update(s.status())
	}()
	for s.stop == nil && time.Until(until) > 0 {
		select {
		case <-ctx.Done():
			return
		case <-finish:
			return
		case <-s.executor.Changed():
			s.followSlots()
		case <-time.After(min(time.Until(until), clockCheck)):
		}
	}
	if s.stop == nil {
		s.observer.Notice("Awake, and carrying on.")
	}
}
