package stats

import (
	"math"
	"sort"

	"paircheck/internal/base/opt"
)

const (
	// Power is the chance of meeting a condition that a planned size aims for.
	Power = 0.80
	// LargestSize ends the search for a size. Beyond it the answer is unknown.
	LargestSize = 100_000
)

// AllPassMinimum is the fewest tasks, or pairs within a suite, that meet the success condition when everything is solved.
func AllPassMinimum(margin, alpha float64) opt.Value[int] {
	return UnitsForSuccess(Difference{Value: opt.Of(0.0)}, margin, alpha)
}

// UnitsForSuccess is how many tasks, or pairs within a suite, would probably meet the success condition if the true
// difference and variance were those seen.
func UnitsForSuccess(seen Difference, margin, alpha float64) opt.Value[int] {
	mean, known := seen.Value.Get()
	if !known {
		return opt.Value[int]{}
	}
	return Smallest(1, func(n float64) bool {
		return scoreBound(mean, seen.Variance, n, alpha)-normal(Power)*math.Sqrt(seen.Variance/n) > -margin
	})
}

// TasksForSaving is how many tasks would probably show a saving if the true ratio were the one given,
// going by the noise in estimates from AcrossTasks.
func TasksForSaving(pilot Estimates, ratio, alpha float64) opt.Value[int] {
	tasks := float64(pilot.Tasks)
	return sizeForSaving(pilot.PerSolved, tasks, MinTasks, ratio, alpha, func(n float64) float64 {
		return math.Floor(n*pilot.EffectiveTasks.Or(0)/tasks - 1)
	})
}

// RepetitionsForSaving is like TasksForSaving, for the repetitions of a suite and estimates from WithinSuite.
func RepetitionsForSaving(pilot Estimates, ratio, alpha float64) opt.Value[int] {
	repetitions := float64(pilot.Pairs) / float64(pilot.Tasks)
	return sizeForSaving(pilot.PerSolved, repetitions, 2, ratio, alpha, func(n float64) float64 {
		return pilot.PerSolved.Freedom * (n - 1) / max(1, repetitions-1)
	})
}

func sizeForSaving(
	pilot Ratio, pilotSize float64, least int, ratio, alpha float64, freedomAt func(size float64) float64,
) opt.Value[int] {
	if pilot.Obstacle != None || ratio >= 1 {
		return opt.Value[int]{}
	}
	sigma := pilot.CautiousSE() * math.Sqrt(pilotSize)
	return Smallest(least, func(n float64) bool {
		return Outlook{SE: sigma / math.Sqrt(n), Freedom: freedomAt(n)}.DetectableSaving(alpha) <= 1-ratio
	})
}

// Smallest returns the first size from least up that is enough, given that all larger ones are too.
func Smallest(least int, enough func(size float64) bool) opt.Value[int] {
	size := least + sort.Search(LargestSize+1-least, func(i int) bool { return enough(float64(least + i)) })
	if size > LargestSize {
		return opt.Value[int]{}
	}
	return opt.Of(size)
}

// Outlook is the noise that a study is expected to have, if its arms solve equally many tasks.
type Outlook struct {
	// SE is the standard error of the logarithm of spend per solved task, with Freedom degrees of freedom.
	SE, Freedom float64
	// Units counts the tasks, or pairs within a suite, and Variance is that of one unit's difference in success.
	Units    int
	Variance float64
}

// DetectableSaving is the smallest true saving that meets the spend condition with the chance Power.
func (o Outlook) DetectableSaving(alpha float64) float64 {
	freedom := max(1, o.Freedom)
	return 1 - math.Exp(-(student(1-alpha, freedom)+student(Power, freedom))*o.SE)
}

// SpendChance is the chance of meeting the spend condition with this true saving.
func (o Outlook) SpendChance(saving, alpha float64) float64 {
	freedom := max(1, o.Freedom)
	if o.SE == 0 {
		return 1
	}
	return studentCDF(-math.Log(1-saving)/o.SE-student(1-alpha, freedom), freedom)
}

// SuccessChance is the chance of meeting the success condition.
func (o Outlook) SuccessChance(margin, alpha float64) float64 {
	room := margin + scoreBound(0, o.Variance, float64(o.Units), alpha)
	switch {
	case o.Variance > 0:
		return normalCDF(room / math.Sqrt(o.Variance/float64(o.Units)))
	case room > 0:
		return 1
	}
	return 0
}

// CautiousSE is an upper confidence limit of SE, to plan with: a small pilot often understates the noise.
func (r Ratio) CautiousSE() float64 {
	return r.SE * math.Sqrt(r.Freedom/chiSquared(1-Power, r.Freedom))
}
