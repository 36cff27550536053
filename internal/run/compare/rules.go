package compare

import (
	"fmt"

	"paircheck/internal/analysis/forecast"
	"paircheck/internal/analysis/stats"
	"paircheck/internal/analysis/verdict"
	"paircheck/internal/base/money"
	"paircheck/internal/base/phrase"
	"paircheck/internal/base/problem"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/report"
	"paircheck/internal/study/starter"
)

// totalWithin returns the study's total. A run's last request can pass that, so one attempt's cap is kept back from the budget.
// It refuses a budget that would end before the fewest pairs that give a decision.
func totalWithin(budget, attemptCap money.USD) (money.USD, error) {
	// The last pair starts only if both its caps fit.
	least := 2*(stats.MinTasks-1)*min(forecast.TypicalAttempt, attemptCap) + 3*attemptCap
	if budget < least {
		return 0, problem.New(fmt.Sprintf("a budget of %s is too small to decide anything: the %d pairs that a decision needs take about %s", budget, stats.MinTasks, least),
			"raise the budget, or lower `limits.attempt_usd` in a study; `paircheck plan --budget` says what a budget can show")
	}
	return budget - attemptCap, nil
}

func pairsFor(total money.USD) int { return int(total / (2 * forecast.TypicalAttempt)) }

// tasksFor is how many tasks are worth making: one for each pair, and enough to generalise if attempts turn out cheap.
func tasksFor(total money.USD) int { return max(pairsFor(total), starter.LeastToGeneralise) }

// scopeFor judges a few tasks as a suite, but only if the total pays for the rounds without which a suite has no bounds.
func scopeFor(size verdict.Size, units int, total money.USD) manifest.Scope {
	if units < starter.LeastToGeneralise && min(size.Repetitions, pairsFor(total)/size.Tasks) >= verdict.LeastSuiteRepetitions {
		return manifest.ScopeSuite
	}
	return manifest.ScopeTasks
}

// objection says why a run does not pass, or nothing. It asks more than `report --require`, since nobody reads a check that is green.
func objection(r report.Report, requirement report.Requirement) string {
	c := r.Comparisons[0]
	missing := c.Missing.Or(verdict.Missing{}).Pairs
	met, why := r.Meets(requirement)
	switch {
	case !r.Complete:
		return "the run did not finish"
	case !met:
		return fmt.Sprintf("%s is not met\n%s", requirement, why)
	case c.Verdict == verdict.TooFewTasks:
		return fmt.Sprintf("only %s could be judged, and a decision needs %d", phrase.Count(c.Tasks, "task"), stats.MinTasks)
	case c.Decision == verdict.Adopt:
		return ""
	// Missing cells cannot cause `reject`, so a change that spoils its own cells would pass.
	case 4*missing > c.Pairs:
		return fmt.Sprintf("something is missing in %s, which could hide harm", phrase.Count(missing, "pair"))
	case !c.PerSolved.Lower.Known():
		return "spend per solved task has no bounds, as when hardly a task is solved, so harm could not have been seen"
	}
	return ""
}
