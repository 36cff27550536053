package calibration

import (
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"strconv"

	"paircheck/internal/analysis/verdict"
	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/evidence/usage"
)

// study is a design and the truth that it meets.
type study struct {
	population
	changes  []change
	analysis manifest.Analysis
	verdict.Size
	// budget is in the control's mean runs. With 0 there is none.
	budget float64
	// hazard is how many outside events strike in the time that a mean run takes.
	hazard float64
	// invalid is the chance that a cell cannot be used. For the candidate, it is four times that after a dear or failed run.
	invalid float64
	// inFlight is how many blocks have begun beyond a look when it is taken.
	inFlight int
}

func studyOf(p population, design manifest.Design, size verdict.Size, changes ...change) study {
	s := study{population: p, changes: changes, analysis: manifest.DefaultAnalysis(), Size: size}
	s.analysis.Design = design
	return s
}

// seeded seeds by name, so that a figure does not depend on which others are worked out.
func seeded(name string) *rand.Rand {
	seed := fnv.New64a()
	seed.Write([]byte(name))
	return rand.New(rand.NewPCG(seed.Sum64(), 1))
}

func dollars(spend float64) money.USD { return money.USD(spend * float64(money.Dollar)) }

// run takes one study along the product's course, and returns its cells and all that it spent. It reuses room.
func (s study) run(random *rand.Rand, room []cell.Cell) (verdict.Study, money.USD) {
	arms := make([]string, 1+len(s.changes))
	for arm := range arms {
		arms[arm] = strconv.Itoa(arm)
	}
	var budget event.Budget
	if s.budget > 0 {
		budget.USD = opt.Of(dollars(s.budget * s.meanSpend()))
	}
	course := verdict.NewCourse(s.analysis, arms, s.Size, budget)
	next := s.schedule(random)
	course.Study.Cells = room[:0]
	var cells, unjudged []cell.Cell
	var spent money.USD
	for block := 0; block < s.Tasks*s.Repetitions; block++ {
		// As the runner does, set aside each attempt's cap, here of three mean runs.
		if total, capped := budget.USD.Get(); capped && !course.Over() && spent+dollars(3*s.meanSpend()*float64(len(arms))) > total {
			course.End()
			break
		}
		if course.Over() && block >= course.Blocks()+s.inFlight {
			break
		}
		task, repetition, draw := next(block)
		cells = cells[:0]
		var cost usage.Spend
		for arm, name := range arms {
			c := cell.Cell{Task: task, Arm: name, Repetition: repetition, Status: cell.Absent}
			if course.Runs(arm) || block < course.Stops[arm].Blocks+s.inFlight {
				s.fill(&c, random, arm, draw)
				spent += c.Recorded.USD + c.Lost.USD
			}
			if course.Runs(arm) {
				cells, cost.USD = append(cells, c), cost.USD+c.Recorded.USD+c.Lost.USD
			} else {
				c.Pending, c.AfterLook = true, true
				unjudged = append(unjudged, c)
			}
		}
		if !course.Over() {
			course.Add(cells, cost)
		}
	}
	done := course.Study
	done.Cells, done.Evidence = append(done.Cells, unjudged...), verdict.Metered
	return done, spent
}

// schedule returns what gives each block's task. Tasks are drawn when they are first met.
func (s study) schedule(random *rand.Rand) func(block int) (name string, repetition int, draw func(int) (float64, bool)) {
	var tasks []func(int) (float64, bool)
	var order []int
	return func(block int) (string, int, func(int) (float64, bool)) {
		task, repetition := block/s.Repetitions, block%s.Repetitions
		if s.analysis.Design == manifest.Sequential {
			task, repetition = block%s.Tasks, block/s.Tasks
			if repetition > 0 && task == 0 {
				order = random.Perm(s.Tasks)
			}
			if repetition > 0 {
				task = order[task]
			}
		}
		if task == len(tasks) {
			tasks = append(tasks, s.task(random, s.changes))
		}
		return strconv.Itoa(task), repetition, tasks[task]
	}
}

// fill replaces a lost attempt at most twice.
func (s study) fill(c *cell.Cell, random *rand.Rand, arm int, draw func(int) (float64, bool)) {
	c.Status = cell.Invalid
	for range 3 {
		spend, solved := draw(arm)
		if s.hazard > 0 {
			if struck := random.ExpFloat64() * s.meanSpend() / s.hazard; struck < spend {
				c.Lost.USD += dollars(struck)
				continue
			}
		}
		c.Recorded.USD = dollars(spend)
		invalid := s.invalid
		if arm > 0 && (!solved || spend > 2*s.meanSpend()) {
			invalid *= 4
		}
		if invalid == 0 || random.Float64() >= invalid {
			c.Status, c.Solved, c.USD = cell.Valid, opt.Of(solved), opt.Of(dollars(spend))
		}
		return
	}
}

// tally is how many studies ended, in percent. All but anyAdopted are about the first candidate.
type tally struct {
	decisions  map[verdict.Decision]float64
	anyAdopted float64
	// spent is a study's mean, in the control's mean runs.
	spent float64
}

func (s study) tally(seed string, studies int) tally {
	random, all := seeded(seed), tally{decisions: map[verdict.Decision]float64{}}
	var room []cell.Cell
	for range studies {
		done, spent := s.run(random, room)
		room = done.Cells
		comparisons := verdict.Compare(done)
		all.decisions[comparisons[0].Decision] += 100 / float64(studies)
		if slices.ContainsFunc(comparisons, func(c verdict.Comparison) bool { return c.Decision == verdict.Adopt }) {
			all.anyAdopted += 100 / float64(studies)
		}
		all.spent += float64(spent) / float64(dollars(s.meanSpend())) / float64(studies)
	}
	return all
}

func (t tally) adopted() float64 { return t.decisions[verdict.Adopt] }
