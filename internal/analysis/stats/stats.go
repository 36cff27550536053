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

// Estimates is all that one set of pairs shows.
type Estimates struct {
	Tasks, Pairs int
	// PerSolved and Total are the candidate's spend over the control's, per solved task and in all.
	PerSolved, Total Ratio
	Success          Difference
	// EffectiveTasks is how many equally dear tasks would carry as much information on spend.
	EffectiveTasks opt.Value[float64]
	// Influence is unknown if no task moves the ratio, or if the ratio depends on one task altogether.
	Influence opt.Value[Influence]
}

// AcrossTasks estimates for tasks like these. The task is the unit; repetitions only reduce noise.
func AcrossTasks(tasks []Task, alpha float64) Estimates {
	s := summarize(tasks)
	return s.estimates(s.jackknife(perSolved, alpha), s.jackknife(inTotal, alpha), s.successAcrossTasks(alpha))
}

// WithinSuite estimates for exactly these tasks. Only the noise between repetitions counts.
func WithinSuite(tasks []Task, alpha float64) Estimates {
	s := summarize(tasks)
	return s.estimates(s.stratified(perSolved, alpha), s.stratified(inTotal, alpha), s.successWithinSuite(alpha))
}

func (s *sample) estimates(perSolved, total Ratio, success Difference) Estimates {
	return Estimates{
		Tasks: len(s.tasks), Pairs: s.pairs,
		PerSolved: perSolved, Total: total, Success: success,
		EffectiveTasks: s.effectiveTasks(), Influence: s.influence(),
	}
}

// These come from mathext, since gonum's distuv would link in its matrix code too.

func normal(p float64) float64 { return mathext.NormalQuantile(p) }

func normalCDF(x float64) float64 { return math.Erfc(-x/math.Sqrt2) / 2 }

// student returns a quantile of Student's t distribution.
func student(p, freedom float64) float64 {
	share := mathext.InvRegIncBeta(freedom/2, 0.5, 2*min(p, 1-p))
	return math.Copysign(math.Sqrt(freedom*(1-share)/share), p-0.5)
}

func studentCDF(t, freedom float64) float64 {
	tail := mathext.RegIncBeta(freedom/2, 0.5, freedom/(freedom+t*t)) / 2
	if t > 0 {
		return 1 - tail
	}
	return tail
}

// chiSquared returns a quantile of the chi-squared distribution.
func chiSquared(p, freedom float64) float64 { return 2 * mathext.GammaIncRegInv(freedom/2, p) }
