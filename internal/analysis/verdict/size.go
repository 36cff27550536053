package verdict

import (
	"fmt"
	"math"
	"slices"

	"paircheck/internal/analysis/method"
	"paircheck/internal/analysis/stats"
	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
	"paircheck/internal/base/phrase"
	"paircheck/internal/evidence/cell"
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

// Unreachable reports whether a study of this size could not end in Adopt even if every run passed,
// and says what size would do.
func Unreachable(a manifest.Analysis, tasks, repetitions, candidates int) (warning string, unreachable bool) {
	goal, units := GoalOf(a), tasks
	if a.Scope == manifest.ScopeSuite {
		units *= repetitions
	}
	var cause string
	switch bound := stable(stats.AllPassBound(units, method.Level(a, 0, candidates).Success)); {
	case tasks < stats.MinTasks:
		cause = fmt.Sprintf(": a verdict needs at least %d tasks", stats.MinTasks)
	case a.Scope == manifest.ScopeSuite && repetitions < LeastSuiteRepetitions && goal.Spend.Known():
		cause = fmt.Sprintf(": scope: suite needs at least %d repetitions", LeastSuiteRepetitions)
	case bound <= -a.Margin && goal.Question != manifest.Better:
		cause = fmt.Sprintf(" unless the candidate solves more than the control: "+
			"even if every run passes, success could be %s lower, and the margin is %s",
			points(-bound, Up), points(a.Margin, Exact))
	default:
		return "", false
	}
	size := Size{tasks, repetitions}.String()
	if a.Design == manifest.Sequential && a.Scope == manifest.ScopeTasks {
		size = phrase.Count(tasks, "task") // its repetitions may be only a ceiling, and do not help
	}
	return fmt.Sprintf("%s cannot show %s%s. %s", size, Aims[goal.Question], cause, remedy(a, tasks, candidates)), true
}

// UnreachableInUnits is Unreachable for tasks that make so many units.
func UnreachableInUnits(a manifest.Analysis, size Size, units, candidates int) (warning string, unreachable bool) {
	if a.Scope == manifest.ScopeSuite || units == size.Tasks {
		return Unreachable(a, size.Tasks, size.Repetitions, candidates)
	}
	warning, unreachable = Unreachable(a, units, size.Repetitions, candidates)
	return phrase.When(unreachable, fmt.Sprintf("Tasks that share a unit count as one, so these %d count as %d. %s", size.Tasks, units, warning)), unreachable
}

// Aims completes "to show".
var Aims = map[manifest.Question]string{
	manifest.Saving: "a saving", manifest.Better: "that success is higher", manifest.NoWorse: "that a change is no worse",
}

func remedy(a manifest.Analysis, tasks, candidates int) string {
	units, possible := stats.AllPassMinimum(a.Margin, method.Level(a, 0, candidates).Success).Get()
	if !possible {
		return "Widen analysis.margin: no practical size meets this one."
	}
	suite := Size{Tasks: max(tasks, stats.MinTasks)}
	asSuite := a
	asSuite.Looks = false
	pairs := stats.AllPassMinimum(a.Margin, method.Level(asSuite, 0, candidates).Success).Or(units)
	suite.Repetitions = max(LeastSuiteRepetitions, divideUp(pairs, suite.Tasks))
	if a.Scope == manifest.ScopeSuite {
		return fmt.Sprintf("Use at least %s.", suite)
	}
	return fmt.Sprintf("Use at least %s, or judge only these tasks with scope: suite%s and at least %s.",
		phrase.Count(max(units, stats.MinTasks), "task"), phrase.When(a.Looks, ", no looks"), suite)
}

// needed is the size at which an inconclusive comparison would probably meet both conditions, were the estimates true.
// It is unknown if they point the other way, or if only missing cells stand in the way.
func (f *finding) needed() opt.Value[Size] {
	standing := f.standing(f.result)
	harm := f.result.Verdict == SuccessWorse || f.result.Verdict == CostsMore && f.goal.Question == manifest.Saving
	if f.result.Units < stats.MinTasks || harm || f.goal.Met(f.standing(f.dropped)) || !f.Complete {
		return opt.Value[Size]{}
	}
	return f.sizeFor(standing.Spend.Or(Gain{}).Value, f.measured.Success.Value.Or(0))
}

// size is this study's, with its repetitions rounded up.
func (f *finding) size() Size {
	return Size{f.measured.Tasks, divideUp(f.measured.Pairs, max(1, f.measured.Tasks))}
}

// cheapestFor is sizeFor, but with a new task for each pair, which tells more than a repetition does.
func (f *finding) cheapestFor(spend, success float64) opt.Value[Size] {
	if f.Analysis.Scope == manifest.ScopeSuite || f.measured.Pairs == f.measured.Tasks || f.dropped.Pooled() {
		return f.sizeFor(spend, success)
	}
	var singles []stats.Task
	for _, pairs := range f.tasks {
		singles = slices.AppendSeq(singles, slices.Chunk(pairs, 1))
	}
	// The pairs show how one run of a task varies. That is still known only from so many tasks.
	once, more := *f, float64(f.measured.Pairs)/float64(f.measured.Tasks)
	single := f.estimate(singles)
	once.measured.Pairs, once.measured.PerSolved.SE, once.measured.Success.Variance = f.measured.Tasks, single.PerSolved.SE*math.Sqrt(more), single.Success.Variance
	return once.sizeFor(spend, success)
}

// sizeFor is the size of a new study, no smaller than this one, that would probably meet both conditions with these gains.
func (f *finding) sizeFor(spend, success float64) opt.Value[Size] {
	size := f.size()
	grows, unitsPerStep, forSaving := &size.Tasks, 1, stats.TasksForSaving
	if f.Analysis.Scope == manifest.ScopeSuite {
		grows, unitsPerStep, forSaving = &size.Repetitions, size.Tasks, stats.RepetitionsForSaving
	}
	level := method.Level(f.Analysis, 0, len(f.Arms)-1) // a new study need not pass at an early look
	steps := opt.Of(0)
	if condition, applies := f.goal.Spend.Get(); applies {
		steps = forSaving(f.measured, stable(math.Exp(condition.Floor-spend)), level)
	}
	seen := f.measured.Success
	if stable(success) != stable(seen.Value.Or(0)) {
		// A change in success cannot come without tasks that differ.
		seen.Value, seen.Variance = opt.Of(success), max(seen.Variance, success*(1-success))
	}
	units := stats.UnitsForSuccess(seen, -f.goal.Success.Floor, level.Success)
	if !steps.Known() || !units.Known() {
		return opt.Value[Size]{}
	}
	*grows = max(*grows, steps.Or(0), divideUp(f.tasksFor(units.Or(0)), unitsPerStep))
	return opt.Of(size)
}

// tasksFor is how many tasks make so many units, if they share units as this study's do.
func (f *finding) tasksFor(units int) int {
	if !f.dropped.Pooled() {
		return units
	}
	return divideUp(units*f.dropped.Tasks, f.dropped.Units)
}

// describe gives a new study's size, with the units that it takes.
func (f *finding) describe(size Size) string {
	if !f.dropped.Pooled() {
		return size.String()
	}
	return CountTasks(size.Tasks, size.Tasks*f.dropped.Units/f.dropped.Tasks) + " with " + phrase.Count(size.Repetitions, "repetition")
}

// price is what the control and the candidate would spend on a study of this size, at their means so far.
func (f *finding) price(size Size) opt.Value[money.USD] {
	var pair float64
	for _, arm := range []string{f.control.Name, f.candidate.Name} {
		mean, known := MeanCost(f.Cells, func(c *cell.Cell) bool { return c.Arm == arm }).Get()
		if !known {
			return opt.Value[money.USD]{}
		}
		pair += mean
	}
	const mostCents = float64(math.MaxInt64/money.Cent) / 2
	cents := math.Ceil(stable(pair * float64(size.Tasks) * float64(size.Repetitions) / float64(money.Cent)))
	return opt.Of(money.USD(min(cents, mostCents)) * money.Cent)
}

// MeanCost is what a valid cell cost on average, with its lost attempts, in the units of money.USD and not rounded.
func MeanCost(cells []cell.Cell, counts func(*cell.Cell) bool) opt.Value[float64] {
	var total, n float64
	for i := range cells {
		if usd, known := cells[i].USD.Get(); known && cells[i].Status == cell.Valid && counts(&cells[i]) {
			total, n = total+float64(usd+cells[i].Lost.USD), n+1
		}
	}
	if n == 0 {
		return opt.Value[float64]{}
	}
	return opt.Of(total / n)
}

// budgetFor is a total that buys a study of this price. It allows for chance, and for the caps that the last pair sets aside.
func (f *finding) budgetFor(price money.USD) money.USD {
	dollars := (1.1*float64(price) + 2*float64(f.AttemptCap)) / float64(money.Dollar)
	return money.USD(min(math.Ceil(dollars), 1e9)) * money.Dollar
}

func divideUp(a, b int) int { return (a + b - 1) / b }
