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
		return scoreInterval(mean, seen.Variance, n, alpha).Lower-Normal(Power)*math.Sqrt(seen.Variance/n) > -margin
	})
}

// TasksForSaving is how many tasks would probably show a saving if the true ratio were the one given,
// going by the noise in estimates from AcrossTasks.
func TasksForSaving(pilot Estimates, ratio float64, level Level) opt.Value[int] {
	tasks := float64(pilot.Tasks)
	return sizeForSaving(pilot, tasks, MinTasks, ratio, level, func(n float64) float64 {
		return math.Floor(n*pilot.EffectiveTasks.Or(0)/tasks - 1)
	})
}

// RepetitionsForSaving is like TasksForSaving, for the repetitions of a suite and estimates from WithinSuite.
func RepetitionsForSaving(pilot Estimates, ratio float64, level Level) opt.Value[int] {
	repetitions := float64(pilot.Pairs) / float64(pilot.Tasks)
	return sizeForSaving(pilot, repetitions, 2, ratio, level, func(n float64) float64 {
		return pilot.PerSolved.Freedom * (n - 1) / max(1, repetitions-1)
	})
}

func sizeForSaving(
	pilot Estimates, pilotSize float64, least int, ratio float64, level Level, freedomAt func(size float64) float64,
) opt.Value[int] {
	if pilot.PerSolved.Obstacle != None || ratio >= 1 {
		return opt.Value[int]{}
	}
	sigma := pilot.PerSolved.CautiousSE() * math.Sqrt(pilotSize)
	return Smallest(least, func(n float64) bool {
		outlook := Outlook{SE: sigma / math.Sqrt(n), Freedom: freedomAt(n), Pairs: float64(pilot.Pairs) * n / pilotSize}
		return outlook.DetectableSaving(level) <= 1-ratio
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

// CautiousSE is an upper confidence limit of SE, to plan with: a small pilot often understates the noise.
func (r Ratio) CautiousSE() float64 {
	return r.SE * math.Sqrt(r.Freedom/chiSquared(1-Power, r.Freedom))
}

// CautiousVariance is the same for success. Its allowance is fitted to pilots of real runs.
func (d Difference) CautiousVariance() float64 { return d.Variance * (1 + 6/d.Units) }
