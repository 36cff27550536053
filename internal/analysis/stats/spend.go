package stats

import (
	"math"

	"paircheck/internal/base/opt"
)

// Obstacle says why a ratio has no interval.
type Obstacle int

const (
	None         Obstacle = iota
	TooFewTasks           // fewer than MinTasks tasks have a pair with spend
	NoSpend               // an arm spent nothing, or only on one task
	TooFewSolved          // an arm solved nothing, or only one task
	NoRepetition          // within a suite, no task has two pairs with spend
	Unbounded             // the upper bound is too large for a float
)

// Ratio is an estimate of the candidate's spend over the control's.
type Ratio struct {
	Value    opt.Value[float64]
	Obstacle Obstacle
	// The rest is set if Obstacle is None. SE is the standard error of ln Value, with Freedom degrees of freedom.
	Lower, Upper float64
	SE, Freedom  float64
}

// Deterministic reports whether the data show next to no noise, which real runs always have.
func (r Ratio) Deterministic() bool {
	const leastRealNoise = 1e-4
	return r.Obstacle == None && r.SE < leastRealNoise
}

func (s *sample) without(obstacle Obstacle, b basis) Ratio {
	return Ratio{Value: s.sum.ratio(b), Obstacle: obstacle}
}

func (s *sample) interval(b basis, variance, freedom, alpha float64) Ratio {
	r := Ratio{Value: s.sum.ratio(b), SE: math.Sqrt(variance), Freedom: max(1, freedom)}
	factor := math.Exp(student(1-alpha, r.Freedom) * r.SE)
	r.Lower, r.Upper = r.Value.Or(0)/factor, r.Value.Or(0)*factor
	if math.IsInf(r.Upper, 0) {
		return s.without(Unbounded, b)
	}
	return r
}

// shift is how far leaving the task out moves the logarithm of the ratio.
func (s *sample) shift(task *summary, b basis) (float64, Obstacle) {
	if obstacle := task.others.obstacle(b); obstacle != None {
		return 0, obstacle
	}
	return math.Log(task.others.ratio(b).Or(0) / s.sum.ratio(b).Or(0)), None
}

// jackknife leaves out one task at a time. A dominant task lowers the degrees of freedom.
func (s *sample) jackknife(b basis, alpha float64) Ratio {
	if s.tasksWithSpend < MinTasks {
		return s.without(TooFewTasks, b)
	}
	var n, mean, squares float64
	for i := range s.tasks {
		if b == inTotal && s.tasks[i].withSpend == 0 {
			continue
		}
		shift, obstacle := s.shift(&s.tasks[i], b)
		if obstacle != None {
			return s.without(obstacle, b)
		}
		n++
		step := shift - mean
		mean += step / n
		squares += step * (shift - mean)
	}
	return s.interval(b, (n-1)/n*squares, s.effectiveTasks().Or(0)-1, alpha)
}

// stratified adds up the variance within each task, with Satterthwaite's degrees of freedom.
func (s *sample) stratified(b basis, alpha float64) Ratio {
	if obstacle := s.suiteObstacle(b); obstacle != None {
		return s.without(obstacle, b)
	}
	var sum, spread float64
	for i := range s.tasks {
		variance, freedom, obstacle := s.taskVariance(&s.tasks[i], b)
		if obstacle != None {
			return s.without(obstacle, b)
		}
		sum += variance
		spread += square(variance) / freedom
	}
	if spread == 0 {
		return s.interval(b, 0, 1, alpha)
	}
	return s.interval(b, sum, square(sum)/spread, alpha)
}

func (s *sample) suiteObstacle(b basis) Obstacle {
	var solved amounts
	repeated := false
	for i := range s.tasks {
		repeated = repeated || s.tasks[i].withSpend > 1
		for _, pair := range s.tasks[i].pairs {
			solved = solved.plus(pair.amounts())
		}
	}
	switch {
	case s.tasksWithSpend < MinTasks:
		return TooFewTasks
	case !repeated:
		return NoRepetition
	case b == perSolved && min(solved.controlSolved, solved.candidateSolved) < 2:
		return TooFewSolved
	}
	return s.sum.obstacle(b)
}

// taskVariance is what one task's run noise adds to the variance of the ratio's logarithm.
func (s *sample) taskVariance(task *summary, b basis) (variance, freedom float64, obstacle Obstacle) {
	if task.withSpend < 2 {
		// Nothing shows this task's noise, so all of its distance from the other tasks counts as noise.
		shift, obstacle := s.shift(task, b)
		return square(shift), 1, obstacle
	}
	spends, outcomes := float64(task.withSpend), float64(len(task.pairs))
	spendScale, outcomeScale := math.Sqrt(spends*(spends-1)), math.Sqrt(outcomes*(outcomes-1))
	for _, pair := range task.pairs {
		a, residual := pair.amounts(), 0.0
		if !pair.OutcomeOnly {
			residual += ((a.candidateSpend-task.mean.candidateSpend)/s.sum.candidateSpend -
				(a.controlSpend-task.mean.controlSpend)/s.sum.controlSpend) / spendScale
		}
		if b == perSolved {
			residual -= ((a.candidateSolved-task.mean.candidateSolved)/s.sum.candidateSolved -
				(a.controlSolved-task.mean.controlSolved)/s.sum.controlSolved) / outcomeScale
		}
		variance += square(residual)
	}
	return variance, spends - 1, None
}
