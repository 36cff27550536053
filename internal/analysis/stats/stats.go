// Package stats estimates how a candidate's spend and success differ from a control's, from paired runs.
//
// Every task has the same weight, however many pairs it has. Each alpha is the error rate of one tail.
package stats

import (
	"math"

	"gonum.org/v1/gonum/mathext"

	"paircheck/internal/base/opt"
)

// MinTasks is the fewest tasks that give an interval on spend.
const MinTasks = 5

// Run is what one arm did in a pair.
type Run struct {
	// Spend is finite and not negative, in any one unit.
	Spend  float64
	Solved bool
}

// Pair is both arms' runs of one task and repetition.
type Pair struct {
	Control, Candidate Run
	// OutcomeOnly says that the pair counts for success, and that its spend is to be ignored.
	OutcomeOnly bool
}

// Task is the pairs of one task. A task without pairs is ignored.
type Task []Pair

// Level is how sure a comparison's bounds are.
type Level struct {
	// Spend and Success are the error rate of one end of each interval.
	Spend, Success float64
	// Guarded widens the interval on spend, for the skew that was seen and for one dear run that was not.
	Guarded bool
}

// Unguarded is the level at which every bound has the error rate alpha, if spend is not skewed.
func Unguarded(alpha float64) Level { return Level{Spend: alpha, Success: alpha} }

// Stretched returns the error rate of a bound that is factor times as many standard errors away as one at alpha.
func Stretched(alpha, factor float64) float64 {
	if factor == 1 {
		return alpha
	}
	return normalCDF(Normal(alpha) * factor)
}

// Estimates is all that one set of pairs shows.
type Estimates struct {
	Tasks, Pairs int
	// Units is what counts towards MinTasks. It is less than Tasks where some of them were pooled.
	Units int
	// PerSolved and Total are the candidate's spend over the control's, per solved task and in all.
	PerSolved, Total Ratio
	Success          Difference
	// EffectiveTasks is how many equally dear tasks would carry as much information on spend.
	EffectiveTasks opt.Value[float64]
	// Influence is unknown if no task moves the ratio, or if the ratio depends on one task altogether.
	Influence opt.Value[Influence]
}

// AcrossTasks estimates for tasks like these. The task is the unit; repetitions only reduce noise.
func AcrossTasks(tasks []Task, level Level) Estimates { return summarize(tasks).acrossTasks(level) }

func (s *sample) acrossTasks(level Level) Estimates {
	return s.estimates(s.jackknife(perSolved, level), s.jackknife(inTotal, level), s.successAcrossTasks(level.Success))
}

// WithinSuite estimates for exactly these tasks. Only the noise between repetitions counts.
func WithinSuite(tasks []Task, level Level) Estimates {
	s := summarize(tasks)
	return s.estimates(s.stratified(perSolved, level), s.stratified(inTotal, level), s.successWithinSuite(level.Success))
}

func (s *sample) estimates(perSolved, total Ratio, success Difference) Estimates {
	return Estimates{
		Tasks: len(s.tasks), Units: len(s.tasks), Pairs: s.pairs,
		PerSolved: perSolved, Total: total, Success: success,
		EffectiveTasks: s.effectiveTasks(), Influence: s.influence(),
	}
}

// These come from mathext, since gonum's distuv would link in its matrix code too.

// Normal returns a quantile of the standard normal distribution.
func Normal(p float64) float64 { return mathext.NormalQuantile(p) }

func normalCDF(x float64) float64 { return math.Erfc(-x/math.Sqrt2) / 2 }

// student returns a quantile of Student's t distribution.
func student(p, freedom float64) float64 {
	share := mathext.InvRegIncBeta(freedom/2, 0.5, 2*min(p, 1-p))
	return math.Copysign(math.Sqrt(freedom*(1-share)/share), p-0.5)
}

// chiSquared returns a quantile of the chi-squared distribution.
func chiSquared(p, freedom float64) float64 { return 2 * mathext.GammaIncRegInv(freedom/2, p) }
