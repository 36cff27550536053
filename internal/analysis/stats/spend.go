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
	// Spread is SE with the level's guard, and Skew that of ln Value.
	Spread, Skew float64
}

// Deterministic reports whether the data show next to no noise, which real runs always have.
func (r Ratio) Deterministic() bool {
	const leastRealNoise = 1e-4
	return r.Obstacle == None && r.SE < leastRealNoise
}

func (s *sample) without(obstacle Obstacle, b basis) Ratio {
	return Ratio{Value: s.sum.ratio(b), Obstacle: obstacle}
}

// unseenRun is the dear run that a guarded bound allows for, in mean runs.
const unseenRun = 5

func (l Level) spread(se, pairs float64) float64 {
	if l.Guarded {
		return math.Hypot(se, unseenRun/pairs)
	}
	return se
}

// reach returns how many times the spread each bound lies from the estimate.
// The guard takes Hall's correction for skew only where it widens the interval.
func (l Level) reach(c, skew float64) (down, up float64) {
	if !l.Guarded {
		return c, c
	}
	shift := skew * (2*c*c + 1) / 6
	return c + max(-shift, 0), c + max(shift, 0)
}

// moments sums the squares and the cubes of what each unit adds to the ratio's logarithm.
type moments struct{ squares, cubes float64 }

func (m moments) skew() float64 {
	const roundingError = 1e-18
	if m.squares < roundingError {
		return 0
	}
	return m.cubes / math.Pow(m.squares, 1.5)
}

func (s *sample) ratio(b basis, variance, freedom, skew float64, level Level) Ratio {
	se := math.Sqrt(variance)
	return Ratio{Value: s.sum.ratio(b), SE: se, Freedom: max(1, freedom), Spread: level.spread(se, float64(s.pairsWithSpend)), Skew: skew}
}

// bounded adds the interval, from Student's quantile c.
func (r Ratio) bounded(c float64, level Level) Ratio {
	down, up := level.reach(c, r.Skew)
	r.Lower, r.Upper = r.Value.Or(0)/math.Exp(down*r.Spread), r.Value.Or(0)*math.Exp(up*r.Spread)
	if math.IsInf(r.Upper, 0) {
		return Ratio{Value: r.Value, Obstacle: Unbounded}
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
func (s *sample) jackknife(b basis, level Level) Ratio {
	if s.tasksWithSpend < MinTasks {
		return s.without(TooFewTasks, b)
	}
	var n, mean float64
	var m moments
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
		m.cubes += step*step*step*(n-1)*(n-2)/(n*n) - 3*step/n*m.squares
		m.squares += step * (shift - mean)
	}
	// A task that raises the ratio lowers it when left out.
	r := s.ratio(b, (n-1)/n*m.squares, s.effectiveTasks().Or(0)-1, -m.skew(), level)
	return r.bounded(student(1-level.Spend, r.Freedom), level)
}

// stratified adds up the variance within each task, with Satterthwaite's degrees of freedom.
func (s *sample) stratified(b basis, level Level) Ratio {
	if obstacle := s.suiteObstacle(b); obstacle != None {
		return s.without(obstacle, b)
	}
	var sum moments
	var spread, mostFreedom float64
	for i := range s.tasks {
		m, freedom, obstacle := s.taskNoise(&s.tasks[i], b)
		if obstacle != None {
			return s.without(obstacle, b)
		}
		sum = moments{sum.squares + m.squares, sum.cubes + m.cubes}
		spread, mostFreedom = spread+square(m.squares)/freedom, mostFreedom+freedom
	}
	freedom := 1.0
	if spread > 0 {
		freedom = max(1, square(sum.squares)/spread)
	}
	r := s.ratio(b, sum.squares, freedom, sum.skew(), level)
	c := student(1-level.Spend, freedom)
	if level.Guarded {
		// The guard does not depend on which tasks were noisy, so it has the degrees of freedom of all.
		c = math.Hypot(c*r.SE, student(1-level.Spend, mostFreedom)*unseenRun/float64(s.pairsWithSpend)) / r.Spread
	}
	return r.bounded(c, level)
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

// taskNoise is what one task's run noise adds to the moments of the ratio's logarithm.
func (s *sample) taskNoise(task *summary, b basis) (m moments, freedom float64, obstacle Obstacle) {
	if task.withSpend < 2 {
		// Nothing shows this task's noise, so all of its distance from the other tasks counts as noise.
		shift, obstacle := s.shift(task, b)
		return moments{square(shift), -shift * square(shift)}, 1, obstacle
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
		m = moments{m.squares + square(residual), m.cubes + residual*square(residual)}
	}
	return m, spends - 1, None
}
