package stats

import (
	"math"

	"paircheck/internal/base/opt"
)

// basis is what a ratio of spend is taken over.
type basis int

const (
	perSolved basis = iota
	inTotal
)

// amounts holds one task's means, or a sum of such means.
type amounts struct {
	controlSpend, candidateSpend   float64
	controlSolved, candidateSolved float64
}

func (a amounts) plus(b amounts) amounts {
	return amounts{
		a.controlSpend + b.controlSpend, a.candidateSpend + b.candidateSpend,
		a.controlSolved + b.controlSolved, a.candidateSolved + b.candidateSolved,
	}
}

func (p Pair) amounts() (a amounts) {
	if !p.OutcomeOnly {
		a.controlSpend, a.candidateSpend = p.Control.Spend, p.Candidate.Spend
	}
	if p.Control.Solved {
		a.controlSolved = 1
	}
	if p.Candidate.Solved {
		a.candidateSolved = 1
	}
	return a
}

// ratio is unknown where it would divide by zero, or where an arm has no spend per solved task.
func (a amounts) ratio(b basis) opt.Value[float64] {
	switch {
	case a.controlSpend == 0:
		return opt.Value[float64]{}
	case b == inTotal:
		return opt.Of(a.candidateSpend / a.controlSpend)
	case a.controlSolved == 0 || a.candidateSolved == 0:
		return opt.Value[float64]{}
	}
	return opt.Of(a.candidateSpend / a.controlSpend * (a.controlSolved / a.candidateSolved))
}

// obstacle says why the ratio has no logarithm.
func (a amounts) obstacle(b basis) Obstacle {
	switch {
	case a.controlSpend == 0 || a.candidateSpend == 0:
		return NoSpend
	case b == perSolved && (a.controlSolved == 0 || a.candidateSolved == 0):
		return TooFewSolved
	}
	return None
}

// summary is a task that has pairs.
type summary struct {
	index int // among the caller's tasks
	pairs Task
	// withSpend counts the pairs whose spend is used.
	withSpend int
	mean      amounts
	// others is the sum of every other task's mean.
	others amounts
}

type sample struct {
	tasks          []summary
	sum            amounts
	pairs          int
	pairsWithSpend int
	tasksWithSpend int
}

func summarize(tasks []Task) *sample {
	s := &sample{tasks: make([]summary, 0, len(tasks))}
	for index, pairs := range tasks {
		if len(pairs) == 0 {
			continue
		}
		task := summary{index: index, pairs: pairs, others: s.sum}
		task.mean, task.withSpend = meanOf(pairs)
		s.tasks = append(s.tasks, task)
		s.sum = s.sum.plus(task.mean)
		s.pairs += len(pairs)
		s.pairsWithSpend += task.withSpend
		s.tasksWithSpend += min(task.withSpend, 1)
	}
	s.addLater()
	return s
}

// addLater completes each task's others, which holds the tasks before it.
func (s *sample) addLater() {
	// Adding what comes before and after, rather than subtracting from the sum, keeps the digits
	// of cheap tasks beside a dominant one, and keeps a zero exact.
	var after amounts
	for i := len(s.tasks) - 1; i >= 0; i-- {
		s.tasks[i].others = s.tasks[i].others.plus(after)
		after = after.plus(s.tasks[i].mean)
	}
}

func meanOf(pairs Task) (mean amounts, withSpend int) {
	var sum amounts
	for _, pair := range pairs {
		sum = sum.plus(pair.amounts())
		if !pair.OutcomeOnly {
			withSpend++
		}
	}
	return sum.over(withSpend, len(pairs)), withSpend
}

// over turns a sum of so many spends and outcomes into their mean.
func (a amounts) over(withSpend, withOutcome int) amounts {
	spends, outcomes := float64(max(withSpend, 1)), float64(max(withOutcome, 1))
	return amounts{
		a.controlSpend / spends, a.candidateSpend / spends,
		a.controlSolved / outcomes, a.candidateSolved / outcomes,
	}
}

func (s *sample) effectiveTasks() opt.Value[float64] {
	if s.sum.obstacle(inTotal) != None {
		return opt.Value[float64]{}
	}
	var squares float64
	for i := range s.tasks {
		mean := &s.tasks[i].mean
		squares += square((mean.controlSpend/s.sum.controlSpend + mean.candidateSpend/s.sum.candidateSpend) / 2)
	}
	return opt.Of(1 / squares)
}

// Influence is the task that moves spend per solved task most.
type Influence struct {
	// Task is an index into the tasks that were given.
	Task         int
	RatioWithout float64
}

func (s *sample) influence() (most opt.Value[Influence]) {
	// Of tasks that tie, the first wins, so that rounding errors do not pick the name.
	const tie = 1e-9
	whole, largest := s.sum.ratio(perSolved).Or(0), 1.0
	for i := range s.tasks {
		task := &s.tasks[i]
		if task.others.obstacle(perSolved) != None {
			return opt.Value[Influence]{}
		}
		without := task.others.ratio(perSolved).Or(0)
		if factor := math.Max(without/whole, whole/without); factor > largest+tie {
			largest, most = factor, opt.Of(Influence{task.index, without})
		}
	}
	return most
}

func square(x float64) float64 { return x * x }
