package calibration

import (
	"hash/fnv"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"paircheck/internal/analysis/verdict"
	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/evidence/metric"
	"paircheck/internal/evidence/usage"
)

const margin = manifest.DefaultMargin

// world is the truth behind a simulated study. It shares nothing with the planner's formulas, so each checks the other.
type world struct {
	// between, within and effect are standard deviations of ln spend: of tasks, of runs, and of the change's effect.
	between, within, effect float64
	// runaway is the chance that a run costs four times as much.
	runaway float64
	// mixed tasks do not always pass.
	mixed bool
	// A sizeLinked candidate saves on small tasks and loses on large ones. One that blows up is cheaper but for rare runs.
	sizeLinked, blowUp bool
	// The candidate's success is exactly the margin lower: evenly, or because it breaks whole tasks.
	worseEvenly, breaksTasks bool
	saving                   float64
	// hazard is how many outside events strike in the time that an average attempt takes.
	hazard float64
}

var worlds = map[string]world{
	"quiet":       {between: 0.5, within: 0.2, effect: 0.1},
	"typical":     {between: 0.8, within: 0.6, effect: 0.2, runaway: 0.03, mixed: true},
	"noisy":       {between: 1.0, within: 0.9, effect: 0.3, runaway: 0.03, mixed: true},
	"size-linked": {between: 0.8, within: 0.6, effect: 0.2, runaway: 0.03, mixed: true, sizeLinked: true},
	"blow-up":     {between: 0.8, within: 0.6, effect: 0.2, runaway: 0.03, mixed: true, blowUp: true},
}

func (w world) saves(saving float64) world {
	w.saving = saving
	return w
}

func (w world) passRate() float64 {
	if w.mixed {
		return 0.7*0.98 + 0.2*0.70 + 0.1*0.20
	}
	return 1
}

func (w world) meanSpend() float64 {
	return math.Exp((w.between*w.between+w.within*w.within)/2) * (1 + 3*w.runaway) * (1.25 - 0.25*w.passRate())
}

// simulation draws one study after another into the same cells.
type simulation struct {
	world
	verdict.Size
	study          verdict.Study
	random         *rand.Rand
	attempts, lost int
}

// simulate seeds by name, so that a figure does not depend on which others are worked out.
func simulate(name string, w world, size verdict.Size, candidates int) *simulation {
	seed := fnv.New64a()
	seed.Write([]byte(name))
	s := &simulation{world: w, Size: size, random: rand.New(rand.NewPCG(seed.Sum64(), 1))}
	// Complete is left unset: no cell is absent, so all that it would add is the slow search for a better size.
	s.study.Analysis = manifest.Analysis{Metric: metric.USD, Scope: manifest.ScopeTasks, Margin: margin}
	for arm := range 1 + candidates {
		s.study.Arms = append(s.study.Arms, verdict.Arm{Name: strconv.Itoa(arm)})
	}
	for task := range size.Tasks {
		name := strconv.Itoa(task)
		for _, arm := range s.study.Arms {
			for repetition := range size.Repetitions {
				s.study.Cells = append(s.study.Cells, cell.Cell{Task: name, Arm: arm.Name, Repetition: repetition})
			}
		}
	}
	return s
}

// draw runs the tasks from first up to end, and returns the study as far as that.
func (s *simulation) draw(first, end int) verdict.Study {
	perTask := len(s.study.Arms) * s.Repetitions
	for task := first; task < end; task++ {
		s.drawTask(s.study.Cells[task*perTask:])
	}
	study := s.study
	study.Cells = study.Cells[:end*perTask]
	return study
}

func (s *simulation) drawTask(cells []cell.Cell) {
	size, chance := s.between*s.random.NormFloat64(), 1.0
	if s.mixed {
		chance = [10]float64{0.2, 0.7, 0.7, 0.98, 0.98, 0.98, 0.98, 0.98, 0.98, 0.98}[s.random.IntN(10)]
	}
	for arm := range s.study.Arms {
		scale, chance := math.Exp(size), chance
		if arm > 0 {
			scale *= (1 - s.saving) * math.Exp(s.effect*s.random.NormFloat64()-s.effect*s.effect/2)
			switch loss := margin / s.passRate(); {
			case s.sizeLinked:
				scale *= math.Exp(0.25*size - 0.18)
			case s.worseEvenly:
				chance *= 1 - loss
			case s.breaksTasks && s.random.Float64() < loss:
				chance = 0
			}
		}
		for repetition := range s.Repetitions {
			s.drawCell(&cells[arm*s.Repetitions+repetition], scale, chance, arm > 0 && s.blowUp)
		}
	}
}

// drawCell replaces a lost attempt at most twice.
func (s *simulation) drawCell(c *cell.Cell, scale, chance float64, blowUp bool) {
	dollars := func(spend float64) money.USD { return money.USD(spend * float64(money.Dollar)) }
	c.Lost = usage.Spend{}
	for range 3 {
		s.attempts++
		spend, solved := s.drawAttempt(scale, chance, blowUp)
		if s.hazard > 0 {
			if struck := s.random.ExpFloat64() * s.meanSpend() / s.hazard; struck < spend {
				s.lost++
				c.Lost.USD += dollars(struck)
				continue
			}
		}
		c.Status, c.Solved, c.USD, c.Recorded.USD = cell.Valid, opt.Of(solved), opt.Of(dollars(spend)), dollars(spend)
		return
	}
	c.Status, c.Solved, c.USD, c.Recorded.USD = cell.Invalid, opt.Value[bool]{}, opt.Value[money.USD]{}, 0
}

func (s *simulation) drawAttempt(scale, chance float64, blowUp bool) (spend float64, solved bool) {
	spend, solved = scale*math.Exp(s.within*s.random.NormFloat64()), s.random.Float64() < chance
	if s.random.Float64() < s.runaway {
		spend *= 4
	}
	if !solved {
		spend *= 1.25
	}
	if blowUp {
		spend /= 1.25
		if s.random.Float64() < 0.05 {
			spend *= 6
		}
	}
	return spend, solved
}

// run takes one study to its end, through its looks if it has them, and says how many tasks that took.
func (s *simulation) run() (study verdict.Study, tasks int) {
	if !s.study.Analysis.Looks {
		return s.draw(0, s.Tasks), s.Tasks
	}
	for i, end := range verdict.LookSizes(s.study.Analysis, s.Tasks) {
		study, tasks = s.draw(tasks, end), end
		study.Look = i + 1
		if _, stops := verdict.Stops(study); stops {
			break
		}
	}
	return study, tasks
}

// rates returns the percentage of studies in which any candidate passed both gates, and of attempts not needed.
func (s *simulation) rates(studies int) (claims, saved float64) {
	for range studies {
		study, tasks := s.run()
		if slices.ContainsFunc(verdict.Compare(study), func(c verdict.Comparison) bool { return c.Verdict == verdict.Saving }) {
			claims += 100 / float64(studies)
		}
		saved += 100 * (1 - float64(tasks)/float64(s.Tasks)) / float64(studies)
	}
	return claims, saved
}
