package forecast

import (
	"math"
	"sync"

	"paircheck/internal/analysis/method"
	"paircheck/internal/analysis/stats"
	"paircheck/internal/analysis/verdict"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/manifest"
)

// effect is what a candidate truly gains: in spend as minus the logarithm of its ratio, and in success.
type effect struct{ spend, success float64 }

// hopedFor is the effect that a question looks for.
func hopedFor(question manifest.Question, saving float64) effect {
	switch question {
	case manifest.Better:
		return effect{success: verdict.HopedGain}
	case manifest.NoWorse:
		return effect{}
	default:
		return effect{spend: -math.Log(1 - saving)}
	}
}

// schedule is a study as far as its chances depend on it.
type schedule struct {
	analysis   manifest.Analysis
	candidates int
	size       verdict.Size
	// units is how many of the tasks count as independent.
	units int
	// worth is how many blocks the budget would buy, and most how many of those can start. They are infinite without one.
	worth, most float64
}

func (d Design) scheduleAt(size verdict.Size) schedule {
	return schedule{d.Analysis, len(d.Arms) - 1, size, d.unitsIn(size.Tasks), math.Inf(1), math.Inf(1)}
}

// pairs is the most that the study runs.
func (s schedule) pairs() int { return int(min(float64(s.size.Tasks*s.size.Repetitions), s.most)) }

// counted is how many of the first pairs are those of a unit's first task, which the order puts before the others.
// How much the others add is not known, so the plan counts on nothing.
func (s schedule) counted(pairs int) int {
	if s.analysis.Design != manifest.Sequential {
		return min(pairs, s.units*s.size.Repetitions)
	}
	tasks := max(1, s.size.Tasks)
	return pairs/tasks*s.units + min(pairs%tasks, s.units)
}

// outlook is the noise after so many pairs.
func (s schedule) outlook(noise Noise, pairs int) stats.Outlook {
	pairs = s.counted(pairs)
	tasks, repetitions := float64(min(pairs, s.units)), 1.0
	if s.analysis.Design != manifest.Sequential {
		tasks, repetitions = float64(pairs/s.size.Repetitions), float64(s.size.Repetitions)
	} else if rounds, part := math.Modf(float64(pairs) / tasks); pairs > 0 {
		// Tasks weigh the same however many pairs they have, so it is the harmonic mean that counts.
		repetitions = 1 / ((1-part)/rounds + part/(rounds+1))
	}
	outlook := noise.outlook(tasks, repetitions)
	outlook.Pairs = float64(pairs)
	return outlook
}

// measures reports whether so many pairs give an interval on spend.
func (s schedule) measures(pairs int) bool {
	return min(pairs, s.units) >= stats.MinTasks && (s.analysis.Scope != manifest.ScopeSuite || pairs > s.size.Tasks)
}

// stage is a look, and what is expected of the bounds there.
type stage struct {
	method.Look
	pairs int
	stats.Outlook
	measures      bool
	reach, spread float64
	success       func(seen float64) stats.Difference
}

func (s schedule) stages(noise Noise, truth effect) (stages []stage) {
	for i, planned := range verdict.LookSizes(s.analysis, s.size) {
		look := method.LookAt(s.analysis, i+1)
		pairs := int(min(float64(planned), math.Ceil(s.worth*float64(look.Percent)/100)))
		tooSoon := pairs < stats.MinTasks || s.analysis.Scope == manifest.ScopeSuite && pairs < verdict.LeastSuiteRepetitions*s.size.Tasks
		if look.Last() {
			pairs = s.pairs()
		} else if tooSoon || pairs >= s.pairs() {
			continue
		}
		at, level := stage{Look: look, pairs: pairs, Outlook: s.outlook(noise, pairs).Gaining(truth.success), measures: s.measures(pairs)}, method.Level(s.analysis, i+1, s.candidates)
		at.reach, at.spread = at.Reach(level)
		at.success = at.Success(level)
		stages = append(stages, at)
	}
	return stages
}

func (at stage) successSE() float64 { return math.Sqrt(at.Variance / at.Units) }

// standing takes each estimate's error, in standard errors.
func (at stage) standing(truth effect, ofSpend, ofSuccess float64) (s verdict.Standing) {
	if at.measures {
		// The standard error is itself estimated, so the bounds vary a little more than the estimate does.
		seen := truth.spend + ofSpend*at.SE*math.Sqrt(1+min(0.2, 8/max(1, at.Freedom)))
		s.Spend = opt.Of(verdict.Gain{Value: seen, Lower: seen - at.reach, Upper: seen + at.reach, SE: at.SE, Spread: at.spread})
	}
	s.Success = opt.Of(verdict.SuccessGain(at.success(max(-1, min(1, truth.success+ofSuccess*at.successSE())))))
	return s
}

// chances is how a study is expected to end.
type chances struct{ adopt, decided, pairs float64 }

// chances follows made-up estimates from look to look, and judges them by the rule that judges real ones.
func (s schedule) chances(noise Noise, truth effect) (c chances) {
	if min(s.pairs(), s.units) < stats.MinTasks {
		return chances{pairs: float64(s.pairs())}
	}
	goal, stages := verdict.GoalOf(s.analysis), s.stages(noise, truth)
	for _, path := range paths() {
		var ofSpend, ofSuccess float64
		for i, at := range stages {
			// A failure also raises spend per solved task, so the two errors go together.
			together := min(0.9, at.successSE()/max(at.SE, 1e-9))
			own, shared := path[2*i], path[2*i+1]
			keptSpend, keptSuccess := 0.0, 0.0
			if i > 0 {
				keptSpend, keptSuccess = kept(stages[i-1].SE, at.SE), kept(stages[i-1].successSE(), at.successSE())
			}
			ofSpend = blend(ofSpend, blend(shared, own, together), keptSpend)
			ofSuccess = blend(ofSuccess, shared, keptSuccess)
			standing := at.standing(truth, ofSpend, ofSuccess)
			if at.Last() || goal.Ends(s.analysis, standing, at.Look) {
				c.count(goal.Decide(standing, at.Look), at.pairs)
				break
			}
		}
	}
	return chances{c.adopt / pathCount, c.decided / pathCount, c.pairs / pathCount}
}

func (c *chances) count(decision verdict.Decision, pairs int) {
	if decision == verdict.Adopt {
		c.adopt++
	}
	if decision != verdict.Undecided {
		c.decided++
	}
	c.pairs += float64(pairs)
}

// kept is the correlation of an estimate with an earlier one, whose runs it includes.
func kept(earlierSE, se float64) float64 {
	if se >= earlierSE {
		return 1
	}
	return se / earlierSE
}

// blend mixes two independent normal values into one that has this correlation with the first.
func blend(first, second, correlation float64) float64 {
	return correlation*first + math.Sqrt(1-correlation*correlation)*second
}

const pathCount = 2000

// paths holds two normal values for each look. They are spread evenly, by the roots of primes, and so are the same in every plan.
var paths = sync.OnceValue(func() (all [][]float64) {
	primes := []float64{2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59, 61, 67, 71}
	for i := range pathCount {
		path := make([]float64, len(primes))
		for j, prime := range primes {
			_, place := math.Modf(float64(i+1) * math.Sqrt(prime))
			path[j] = stats.Normal(place)
		}
		all = append(all, path)
	}
	return all
})
