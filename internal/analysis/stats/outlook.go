package stats

import (
	"math"

	"paircheck/internal/base/opt"
)

// Outlook is the noise that a study is expected to have.
type Outlook struct {
	// SE is the standard error of the logarithm of spend per solved task, with Freedom degrees of freedom.
	SE, Freedom float64
	Pairs       float64
	// Units counts the tasks, or pairs within a suite, and Variance is that of one unit's difference in success.
	Units, Variance float64
}

// Reach is how far the bounds on the logarithm of spend are expected to lie from the estimate, and Spread the guarded SE.
func (o Outlook) Reach(level Level) (reach, spread float64) {
	// Even where spend is not skewed a sample shows some, and the guard only ever widens for it.
	freedom := max(1, o.Freedom)
	_, up := level.reach(student(1-level.Spend, freedom), min(0.2, 3/freedom))
	spread = level.spread(o.SE, o.Pairs)
	return up * spread, spread
}

// Success returns what gives the interval around any difference in success that the study may see.
func (o Outlook) Success(level Level) func(seen float64) Difference {
	k := square(Normal(1 - level.Success))
	return func(seen float64) Difference { return scoreIntervalAt(seen, o.Variance, o.Units, k) }
}

// DetectableSaving is the smallest true saving that meets the spend condition with the chance Power.
func (o Outlook) DetectableSaving(level Level) float64 {
	reach, _ := o.Reach(level)
	return 1 - math.Exp(-reach-student(Power, max(1, o.Freedom))*o.SE)
}

// SuccessChance is the chance of showing that success is within the margin, if the arms solve equally many tasks.
func (o Outlook) SuccessChance(margin float64, level Level) float64 {
	room := margin + o.Success(level)(0).Lower
	switch {
	case o.Variance > 0:
		return normalCDF(room / math.Sqrt(o.Variance/o.Units))
	case room > 0:
		return 1
	}
	return 0
}

// NarrowestMargin is the margin that success meets with the chance Power, if the arms solve equally many tasks.
func (o Outlook) NarrowestMargin(level Level) float64 {
	return min(1, -o.Success(level)(-Normal(Power)*math.Sqrt(o.Variance/o.Units)).Lower)
}

// Gaining returns the outlook if the candidate truly solves so much more. Some pairs must then differ,
// and the gain lies in the tasks that were failing, which repetitions do not even out.
func (o Outlook) Gaining(gain float64) Outlook {
	once := o.Units / o.Pairs
	o.Variance = max(o.Variance, gain*(1-gain)*once) + min(2*gain*gain, gain*(1-gain))*(1-once)
	return o
}

// DetectableGain is the smallest true gain in success, to a point, that is shown with the chance Power.
func (o Outlook) DetectableGain(level Level) opt.Value[float64] {
	for points := 1.0; points <= 100; points++ {
		gain := points / 100
		with := o.Gaining(gain)
		if with.Success(level)(gain-Normal(Power)*math.Sqrt(with.Variance/o.Units)).Lower > 0 {
			return opt.Of(gain)
		}
	}
	return opt.Value[float64]{}
}
