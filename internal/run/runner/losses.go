package runner

import (
	"fmt"
	"slices"

	"paircheck/internal/analysis/validity"
	"paircheck/internal/base/problem"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
)

// maxInterruptedInARow is what two cells can lose.
const maxInterruptedInARow = 6

// watchLosses stops a run whose machine keeps ending its attempts, before that uses up their cells' replacements.
func (s *session) watchLosses(health *health, attempt *history.Attempt, result Result) {
	cause := validity.LostTo(result.Reasons)
	if cause == "" {
		health.streak.clear(attempt)
		return
	}
	again := cause == validity.LostTo(health.lastLost.Reasons) && slices.ContainsFunc(health.streak.losses, func(loss *history.Attempt) bool { return loss.Cell == attempt.Cell })
	health.streak.add(attempt)
	health.lastLost = result
	switch {
	case again && cause == cell.Interrupted.With(string(event.DiskFull)):
		s.halt(event.StopError, problem.New("the disk keeps filling up: "+result.Detail, ""))
	case (cause == cell.AgentKilled || cause == cell.CheckerKilled) &&
		len(health.streak.losses) >= maxInterruptedInARow && s.excuseLosses(health.streak.excusable()):
		s.haltForLosses(result)
	}
}

// excuseLastLosses keeps a run from being sealed with cells that were given up to a fault which, for all it knows, still lasts.
func (s *session) excuseLastLosses() {
	if !s.schedule.finished() {
		return
	}
	for _, arm := range s.Manifest.Arms {
		health := s.health[arm.Name]
		if s.excuseLosses(health.streak.excusable()) {
			s.haltForLosses(health.lastLost)
		}
	}
}

func (s *session) haltForLosses(last Result) {
	s.halt(event.StopOutage, problem.New(
		fmt.Sprintf("arm %q keeps losing its attempts: %s (%s)", last.Arm, validity.LostTo(last.Reasons).Meaning(), last.Summary()),
		"wait until that is over, or put it right"))
}
