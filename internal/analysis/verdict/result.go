package verdict

import (
	"math"
	"slices"
	"strconv"

	"paircheck/internal/analysis/stats"
	"paircheck/internal/base/opt"
	"paircheck/internal/base/phrase"
)

// Verdict is what the numbers say.
type Verdict string

const (
	Saving       Verdict = "saving"
	Inconclusive Verdict = "inconclusive"
	CostsMore    Verdict = "costs_more"
	SuccessWorse Verdict = "success_worse"
	TooFewTasks  Verdict = "too_few_tasks"
)

var bestToWorst = []Verdict{Saving, Inconclusive, CostsMore, SuccessWorse, TooFewTasks}

// Bounds is a confidence interval. Its ends are both known or both unknown.
type Bounds struct {
	Lower opt.Value[float64] `json:"lower"`
	Upper opt.Value[float64] `json:"upper"`
}

func (b Bounds) Get() (lower, upper float64, known bool) {
	return b.Lower.Or(0), b.Upper.Or(0), b.Lower.Known() && b.Upper.Known()
}

// covering returns the smallest interval that holds both.
func (b Bounds) covering(other Bounds) Bounds {
	lower, upper, known := b.Get()
	otherLower, otherUpper, otherKnown := other.Get()
	if !known || !otherKnown {
		return Bounds{}
	}
	return Bounds{opt.Of(min(lower, otherLower)), opt.Of(max(upper, otherUpper))}
}

// Ratio is the candidate's spend over the control's.
type Ratio struct {
	Ratio opt.Value[float64] `json:"ratio"`
	Bounds
	// SE is the standard error of the ratio's logarithm.
	SE opt.Value[float64] `json:"se_log"`
}

// Unbounded is what every view says of a ratio whose interval is TooWide.
const Unbounded = "too uncertain to bound"

// TooWide reports whether the upper bound is so far off that its digits would only mislead.
func (r Ratio) TooWide() bool {
	const factor = 10
	return r.Upper.Or(0) > factor*max(1, r.Ratio.Or(1))
}

// Difference is the candidate's success rate minus the control's.
type Difference struct {
	Difference opt.Value[float64] `json:"difference"`
	Bounds
}

// Result is the outcome of one analysis, or the worse of two.
type Result struct {
	Verdict   Verdict    `json:"verdict"`
	PerSolved Ratio      `json:"per_solved"`
	Total     Ratio      `json:"total"`
	Success   Difference `json:"success"`
	Tasks     int        `json:"tasks"`
	// Units is how many of the tasks count as independent. In a suite all do.
	Units int `json:"units"`
	Pairs int `json:"pairs"`
}

// Pooled reports whether some tasks were counted as one.
func (r Result) Pooled() bool { return r.Units < r.Tasks }

// unit is the word for what Units counts.
func (r Result) unit() string {
	if r.Pooled() {
		return "unit"
	}
	return "task"
}

func (r Result) countTasks() string { return CountTasks(r.Tasks, r.Units) }

// CountTasks returns "30 tasks", or "30 tasks in 12 units".
func CountTasks(tasks, units int) string {
	return phrase.Count(tasks, "task") + phrase.When(units < tasks, " in "+phrase.Count(units, "unit"))
}

func (r Result) passesSpend() bool {
	_, upper, known := r.PerSolved.Get()
	return known && upper < 1
}

func (r Result) passesSuccess(margin float64) bool {
	lower, _, known := r.Success.Get()
	return known && lower > -margin
}

func judge(e stats.Estimates, margin float64) Result {
	r := Result{PerSolved: ratioOf(e.PerSolved), Total: ratioOf(e.Total), Tasks: e.Tasks, Units: e.Units, Pairs: e.Pairs}
	if e.Success.Value.Known() {
		r.Success = Difference{stableIfKnown(e.Success.Value), stableBounds(e.Success.Lower, e.Success.Upper)}
	}
	switch {
	case r.Units < stats.MinTasks:
		r.Verdict = TooFewTasks
	case r.Success.Upper.Or(0) < 0 && !r.passesSuccess(margin):
		r.Verdict = SuccessWorse
	case r.passesSpend() && r.passesSuccess(margin):
		r.Verdict = Saving
	case r.PerSolved.Lower.Or(0) > 1:
		r.Verdict = CostsMore
	default:
		r.Verdict = Inconclusive
	}
	return r
}

// worse keeps the first analysis's estimates, and takes the verdict and each bound from the worse of the two.
func worse(dropped, filled Result) Result {
	r := dropped
	r.PerSolved.Bounds = dropped.PerSolved.covering(filled.PerSolved.Bounds)
	r.Total.Bounds = dropped.Total.covering(filled.Total.Bounds)
	r.Success.Bounds = dropped.Success.covering(filled.Success.Bounds)
	// Where measured spend gives no interval, assumed spend must not give a verdict.
	onAssumptionsAlone := filled.Verdict == CostsMore && !dropped.PerSolved.Upper.Known()
	if slices.Index(bestToWorst, filled.Verdict) > slices.Index(bestToWorst, dropped.Verdict) && !onAssumptionsAlone {
		r.Verdict = filled.Verdict
	}
	return r
}

func ratioOf(r stats.Ratio) Ratio {
	ratio := Ratio{Ratio: stableIfKnown(r.Value)}
	if r.Obstacle == stats.None {
		ratio.Bounds, ratio.SE = stableBounds(r.Lower, r.Upper), opt.Of(stable(r.SE))
	}
	return ratio
}

// stable rounds to nine decimals, or nine digits from 1 up. The last bits of a float differ between processors and
// with the order of the cells, and they must neither change a report nor make a saving of two equal arms.
func stable(x float64) float64 {
	if math.Abs(x) >= 1 {
		x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', 9, 64), 64)
		return x
	}
	return float64(int64(math.Round(x*1e9))) / 1e9 // an integer has no negative zero
}

func stableIfKnown(v opt.Value[float64]) opt.Value[float64] {
	if x, known := v.Get(); known {
		return opt.Of(stable(x))
	}
	return v
}

func stableBounds(lower, upper float64) Bounds {
	return Bounds{opt.Of(stable(lower)), opt.Of(stable(upper))}
}
