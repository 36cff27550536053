package verdict

import (
	"fmt"

	"paircheck/internal/analysis/stats"
	"paircheck/internal/base/opt"
	"paircheck/internal/base/phrase"
	"paircheck/internal/evidence/manifest"
)

// LeastSuiteRepetitions is what it takes to see any noise within a task.
const LeastSuiteRepetitions = 2

// Size is the size of a study.
type Size struct {
	Tasks       int `json:"tasks"`
	Repetitions int `json:"repetitions"`
}

func (s Size) String() string {
	return phrase.Count(s.Tasks, "task") + " with " + phrase.Count(s.Repetitions, "repetition")
}

// Unreachable reports whether a study of this size could not show a saving even if every run passed,
// and says what size would do.
func Unreachable(a manifest.Analysis, tasks, repetitions, candidates int) (warning string, unreachable bool) {
	alpha := Alpha(a, 0, candidates)
	units := tasks
	if a.Scope == manifest.ScopeSuite {
		units *= repetitions
	}
	var cause string
	switch bound := stable(stats.AllPassBound(units, alpha)); {
	case tasks < stats.MinTasks:
		cause = fmt.Sprintf(": a verdict needs at least %d tasks", stats.MinTasks)
	case a.Scope == manifest.ScopeSuite && repetitions < LeastSuiteRepetitions:
		cause = fmt.Sprintf(": scope: suite needs at least %d repetitions", LeastSuiteRepetitions)
	case bound <= -a.Margin:
		cause = fmt.Sprintf(" unless the candidate solves more than the control: "+
			"even if every run passes, success could be %s lower, and the margin is %s",
			points(-bound, Up), points(a.Margin, Exact))
	default:
		return "", false
	}
	return fmt.Sprintf("%s cannot show a saving%s. %s", Size{tasks, repetitions}, cause, remedy(a, tasks, candidates)), true
}

func remedy(a manifest.Analysis, tasks, candidates int) string {
	units, possible := stats.AllPassMinimum(a.Margin, Alpha(a, 0, candidates)).Get()
	if !possible {
		return "Widen analysis.margin: no practical size meets this one."
	}
	suite := Size{Tasks: max(tasks, stats.MinTasks)}
	asSuite := a
	asSuite.Looks = false
	pairs := stats.AllPassMinimum(a.Margin, Alpha(asSuite, 0, candidates)).Or(units)
	suite.Repetitions = max(LeastSuiteRepetitions, divideUp(pairs, suite.Tasks))
	if a.Scope == manifest.ScopeSuite {
		return fmt.Sprintf("Use at least %s.", suite)
	}
	return fmt.Sprintf("Use at least %s, or judge only these tasks with scope: suite%s and at least %s.",
		phrase.Count(max(units, stats.MinTasks), "task"), phrase.When(a.Looks, ", no looks"), suite)
}

// needed is the size at which an inconclusive comparison would probably meet both conditions, were the estimates true.
// It is unknown if they point away from a saving, or if only missing cells stand in the way.
func (f *finding) needed() opt.Value[Size] {
	if f.result.Verdict != Inconclusive || f.dropped.Verdict != Inconclusive || !f.Complete {
		return opt.Value[Size]{}
	}
	size := Size{f.measured.Tasks, divideUp(f.measured.Pairs, f.measured.Tasks)}
	grows, unitsPerStep, forSaving := &size.Tasks, 1, stats.TasksForSaving
	if f.Analysis.Scope == manifest.ScopeSuite {
		grows, unitsPerStep, forSaving = &size.Repetitions, size.Tasks, stats.RepetitionsForSaving
	}
	alpha := Alpha(f.Analysis, 0, len(f.Arms)-1) // a new study need not pass at an early look
	steps, spendPossible := forSaving(f.measured, f.dropped.PerSolved.Ratio.Or(1), alpha).Get()
	units, successPossible := stats.UnitsForSuccess(f.measured.Success, f.Analysis.Margin, alpha).Get()
	if !spendPossible || !successPossible {
		return opt.Value[Size]{}
	}
	*grows = max(*grows, steps, divideUp(units, unitsPerStep))
	return opt.Of(size)
}

func divideUp(a, b int) int { return (a + b - 1) / b }
