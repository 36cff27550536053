package runner

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"paircheck/internal/analysis/validity"
	"paircheck/internal/base/phrase"
	"paircheck/internal/base/problem"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
)

// meterRetries covers about twelve seconds of errors. For longer trouble, the runner pauses.
const meterRetries = 6

// unknownModelPatience is short, since a model that has never been found is most likely misspelt.
const unknownModelPatience = 3 * time.Second

func isRejected(e history.Exchange) bool { return e.Reply != nil && e.Reply.Outcome == event.Rejected }

// termsFor allows one retry once an arm is losing attempts, since the runner is then pausing for it.
func (s *session) termsFor(arm string) Terms {
	health := s.health[arm]
	terms := Terms{Retries: meterRetries, Typical: health.cost.mean()}
	if len(health.losses) > 0 {
		terms.Retries = 1
	}
	return terms
}

func (s *session) diagnose(health *health) diagnosis {
	blocks := s.Manifest.Blocks
	return health.diagnose(s.Manifest.Tasks[blocks[len(blocks)-1].Task].Name, s.began)
}

// exploring reports whether new blocks should go before replacements.
// After a stop for an outage they do until each arm has an answer, since a few bad tasks in a row look like one.
func (s *session) exploring() bool {
	found := chance
	for _, health := range s.health {
		if s.afterOutage && health.lastAnswer.IsZero() {
			return true
		}
		found = max(found, s.diagnose(health))
	}
	return found == unclear
}

// react decides what a finished attempt means for the rest of the run: slow down, pause or stop.
func (s *session) react(attempt *history.Attempt, result Result) {
	now, health := time.Now(), s.health[result.Arm]
	has := func(code cell.Reason) bool {
		return slices.ContainsFunc(result.Reasons, func(reason cell.Reason) bool { return reason.Code() == code })
	}
	health.cost.add(attempt)
	s.window.observe(attempt, validity.Lost(result.Reasons))
	if s.meetWindow(attempt, result, now) {
		return
	}
	s.watchSpend(health, attempt, result)
	s.watchLosses(health, attempt, result)
	if attempt.Receipt.Fault == event.HeldBack && s.throttle.crowded(attempt, now) {
		s.observer.Notice(fmt.Sprintf("Requests are waiting for room under a cap, so attempts now run %d at a time.", s.throttle.limit))
	}
	if has(cell.Interrupted) {
		return
	}
	lost := validity.Lost(result.Reasons)
	health.observe(attempt, lost && !has(cell.ProviderRefused), now)
	health.invalidInARow++
	if cell.StatusOf(result.Reasons) != cell.Invalid || s.diagnose(health) == outage {
		health.invalidInARow = 0
	}
	before := s.throttle.limit
	s.throttle.observe(attempt, now)
	if s.throttle.limit < before {
		s.observer.Notice(fmt.Sprintf("The provider is pushing back, so attempts now run %d at a time.", s.throttle.limit))
	}

	switch retry := retryAt(attempt); {
	case has(cell.ProviderRefused):
		s.halt(event.StopRefused, problem.New(fmt.Sprintf("the provider refused arm %q (%s)", result.Arm, result.Summary()), "check the key and its balance"))
	case lost && retry.Sub(now) > s.study.Outage:
		s.excuse(health)
		_, limited := validity.LongRateLimit(&s.Manifest, attempt)
		s.halt(event.StopOutage, problem.New(fmt.Sprintf("the provider of arm %q is unavailable (%s)", result.Arm, result.Summary()),
			"it says to come back at "+clock(retry)+phrase.When(limited, "; `run --wait` sleeps through a rate limit")))
	case lost:
		s.lastLoss = result
		patience := s.study.Outage
		if health.lastAnswer.IsZero() && slices.ContainsFunc(attempt.Exchanges, isRejected) {
			patience = min(patience, unknownModelPatience)
		}
		s.pauseAfterLoss(health, has(cell.LaunchFailed), max(min(health.pause(), patience), retry.Sub(now)), patience)
	case result.Canary && len(result.Reasons) > 0 && s.schedule.unproven[attempt.Cell]:
		cause := fmt.Sprintf("the canary of arm %q failed: %s (%s)", result.Arm, result.Reasons[0].Meaning(), result.Summary())
		s.halt(event.StopCanary, problem.New(cause, cmp.Or(result.Advice, "correct the arm or its provider; no task has run yet")))
	}
	if health.invalidInARow >= maxInvalidInARow {
		s.halt(event.StopInvalid, problem.New(fmt.Sprintf("%d attempts in a row of arm %q were invalid (%s)", health.invalidInARow, result.Arm, result.Summary()),
			cmp.Or(result.Advice, "find the cause before paying for more")))
	}
}

func clock(at time.Time) string {
	left, grain := max(time.Until(at), 0), time.Minute
	if left < grain {
		grain = time.Second
	}
	return fmt.Sprintf("%s (in %s)", at.UTC().Format(time.RFC3339), left.Round(grain))
}

// pauseAfterLoss pauses the launches. In an outage it tries one attempt at a time, until its patience is used up.
func (s *session) pauseAfterLoss(health *health, hopeless bool, pause, patience time.Duration) {
	if s.diagnose(health) == outage {
		s.excuse(health)
		s.throttle.limit = 1
		left := patience - time.Since(health.losses[0].Reserved)
		// Only the canary can show that the provider is at fault, and not these tasks.
		if hopeless || left <= 0 && (health.canary == nil || health.canaryUnanswered) {
			s.haltForLosses(s.lastLoss)
			return
		}
		if health.canary != nil && !s.lastLoss.Canary {
			s.schedule.putFirst(health.canary)
		}
		left = max(left, 0)
		pause = min(pause, left)
		s.observer.Notice(fmt.Sprintf("The provider seems to be down. Pausing for %s; the run stops if that lasts another %s.",
			pause.Round(100*time.Millisecond), left.Round(time.Second)))
	}
	if until := time.Now().Add(pause); !hopeless && until.After(s.pausedUntil) {
		s.pausedUntil = until
	}
}

// excuse records that an outage caused an arm's losses, so that they use up no replacement.
func (s *session) excuse(health *health) {
	s.excuseLosses(health.unexcused)
	health.unexcused = nil
}

// excuseLosses reports whether any of the losses could still be excused.
func (s *session) excuseLosses(losses []*history.Attempt) bool {
	losses = slices.DeleteFunc(slices.Clone(losses), func(loss *history.Attempt) bool { return loss.Excused || s.schedule.progress.IsFinal(loss.Cell) })
	if len(losses) == 0 {
		return false
	}
	var record event.Outage
	for _, loss := range losses {
		record.Excused = append(record.Excused, loss.ID)
	}
	if err := s.writer.Emit(event.Event{Outage: &record}); err != nil {
		s.haltForError(err)
	}
	s.writer.View(func(*history.Run) {
		for _, loss := range losses {
			s.schedule.reopen(loss.Cell)
		}
	})
	return true
}

// excuseUnreached treats it as an outage if some arm never reached its provider, so that the run can be resumed.
func (s *session) excuseUnreached() {
	for arm, health := range s.health {
		reached := false
		s.writer.View(func(run *history.Run) {
			reached = slices.ContainsFunc(run.Attempts, func(a *history.Attempt) bool { return a.Cell.Arm.Name == arm && a.Spend.Tokens > 0 })
		})
		if len(health.unexcused) > 0 && !reached {
			s.excuse(health)
			s.haltForLosses(s.lastLoss)
		}
	}
}
