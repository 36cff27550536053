package stats

import (
	"math"

	"paircheck/internal/base/opt"
)

// Difference is an estimate of the candidate's success rate minus the control's, from -1 to 1.
type Difference struct {
	// Value is unknown if there are no pairs. The rest is set if it is known.
	Value        opt.Value[float64]
	Lower, Upper float64
	// Variance is that of one unit's difference: a task's, or within a suite a pair's.
	Variance float64
	Units    float64
}

func (a amounts) gain() float64 { return a.candidateSolved - a.controlSolved }

func (s *sample) successAcrossTasks(alpha float64) Difference {
	if len(s.tasks) == 0 {
		return Difference{}
	}
	n := float64(len(s.tasks))
	mean := s.sum.gain() / n
	var squares float64
	for i := range s.tasks {
		squares += square(s.tasks[i].mean.gain() - mean)
	}
	return scoreInterval(mean, squares/n, n, alpha)
}

// successWithinSuite takes the pair as the unit. Where tasks have unequal numbers of pairs, the pairs have unequal
// weights, and count as Kish's smaller effective number.
func (s *sample) successWithinSuite(alpha float64) Difference {
	if len(s.tasks) == 0 {
		return Difference{}
	}
	n := float64(len(s.tasks))
	mean := s.sum.gain() / n
	var byWeight, bySquaredWeight, squaredWeights float64
	for i := range s.tasks {
		pairs := s.tasks[i].pairs
		weight := 1 / (n * float64(len(pairs)))
		for _, pair := range pairs {
			deviation := square(pair.amounts().gain() - mean)
			byWeight += weight * deviation
			bySquaredWeight += square(weight) * deviation
			squaredWeights += square(weight)
		}
	}
	// The second variance is the larger one if the tasks with few pairs are the noisy ones. Take the wider interval.
	d := scoreInterval(mean, byWeight, 1/squaredWeights, alpha)
	other := scoreInterval(mean, bySquaredWeight/squaredWeights, 1/squaredWeights, alpha)
	d.Lower, d.Upper = min(d.Lower, other.Lower), max(d.Upper, other.Upper)
	return d
}

func scoreInterval(mean, variance, units, alpha float64) Difference {
	return scoreIntervalAt(mean, variance, units, square(Normal(1-alpha)))
}

// scoreIntervalAt takes the square of the normal quantile.
func scoreIntervalAt(mean, variance, units, k float64) Difference {
	return Difference{
		Value:    opt.Of(mean),
		Lower:    scoreBound(mean, variance, units, k),
		Upper:    -scoreBound(-mean, variance, units, k),
		Variance: variance, Units: units,
	}
}

// scoreBound is a lower bound that allows for broken tasks not yet seen: it inverts a score test whose variance
// mixes the observed differences with just enough total losses to reach the mean under test.
func scoreBound(mean, variance, units, k float64) float64 {
	if mean <= -1 {
		return -1
	}
	h := (1 + mean) - variance/(1+mean)
	gap := (k*h + math.Sqrt(square(k*h)+4*(units+k)*k*variance)) / (2 * (units + k))
	return max(-1, mean-gap)
}

// AllPassBound is the lower bound on success when both arms solve everything, with this many tasks or pairs.
// No outcome has a higher one, unless the candidate solves more than the control.
func AllPassBound(units int, alpha float64) float64 {
	return scoreInterval(0, 0, float64(units), alpha).Lower
}
