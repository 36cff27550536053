package forecast

import (
	"math"

	"paircheck/internal/analysis/stats"
	"paircheck/internal/analysis/verdict"
	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/manifest"
)

// Noise is how much spend and success vary: assumed, or seen in a pilot.
type Noise struct {
	Source
	outlook func(tasks, repetitions float64) stats.Outlook
	// perBlock is what one cell of each arm costs.
	perBlock opt.Value[money.USD]
	warnings []string
}

// Source says where the noise comes from.
type Source struct {
	// Name is a Level, or "pilot".
	Name       string `json:"source"`
	Assumption string `json:"assumption"`
}

func (n Noise) dollars(size verdict.Size) opt.Value[money.USD] {
	if block, known := n.perBlock.Get(); known {
		return opt.Of(times(block, size.Tasks*size.Repetitions))
	}
	return n.perBlock
}

// Level names an assumed amount of noise.
type Level string

const (
	Quiet   Level = "quiet"
	Typical Level = "typical"
	Noisy   Level = "noisy"
)

func Levels() []string { return []string{string(Quiet), string(Typical), string(Noisy)} }

// population is a model of tasks with log-normal spend.
type population struct {
	// between, within and effect are standard deviations of ln spend: of tasks, of runs, and of the change's effect.
	between, within, effect float64
	// runaway is the chance that a run costs runawayFactor times as much.
	runaway float64
	kinds   []kind
	words   string
}

// kind is a share of the tasks, and their chance of passing.
type kind struct{ share, chance float64 }

const (
	runawayFactor = 4
	failureFactor = 1.25
)

var mixed = []kind{{0.7, 0.98}, {0.2, 0.70}, {0.1, 0.20}}

var populations = map[Level]population{
	Quiet:   {0.5, 0.2, 0.1, 0, []kind{{1, 1}}, "two runs of a task commonly differ by 1.2 times in spend, and every run passes"},
	Typical: {0.9, 0.4, 0.3, 0, mixed, "two runs of a task commonly differ by 1.5 times in spend, and 85% of runs pass"},
	Noisy:   {1.0, 0.9, 0.3, 0.03, mixed, "two runs of a task commonly differ by 2.4 times in spend, and 85% of runs pass"},
}

// Assume returns the noise of a level.
func Assume(level Level, scope manifest.Scope) Noise {
	p := populations[level]
	return Noise{
		Source:  Source{string(level), p.words},
		outlook: func(tasks, repetitions float64) stats.Outlook { return p.outlook(tasks, repetitions, scope) },
	}
}

// outlook is the estimator's variance, to first order. All spend is scaled to a mean of 1.
func (p population) outlook(tasks, repetitions float64, scope manifest.Scope) stats.Outlook {
	// Means over tasks: of the chance of passing and its variance, and of what failures do to a task's and a run's spend.
	var passes, flips, spend, taskSquared, runSquared float64
	for _, k := range p.kinds {
		mean := k.chance + (1-k.chance)*failureFactor
		passes += k.share * k.chance
		flips += k.share * k.chance * (1 - k.chance)
		spend += k.share * mean
		taskSquared += k.share * square(mean)
		runSquared += k.share * (k.chance + (1-k.chance)*square(failureFactor))
	}
	taskSquared /= square(spend)
	runSquared *= math.Exp(square(p.within)) * (1 + p.runaway*(square(runawayFactor)-1)) / square(spend*(1+p.runaway*(runawayFactor-1)))

	sizes, effects := math.Exp(square(p.between)), math.Exp(square(p.effect))
	ofSpend := sizes * (runSquared - taskSquared) * (1 + effects) / repetitions
	// A failure moves the ratio twice: it solves nothing, and it costs more.
	ofSuccess := (2*flips/square(passes) + 4*(failureFactor-1)*flips/(spend*passes)) / repetitions
	effective := tasks / ((sizes*taskSquared*(3+effects) + ofSpend) / 4)
	// A dear task also raises the bill that it is a share of, so the ratio varies a little less than that.
	dearness := sizes * (taskSquared + (runSquared-taskSquared)/repetitions)
	damped := tasks + dearness*(dearness-1)
	if scope == manifest.ScopeSuite {
		return stats.Outlook{
			SE: math.Sqrt((ofSpend + ofSuccess) / damped), Freedom: (repetitions - 1) * effective,
			Units: tasks * repetitions, Variance: 2 * flips,
		}
	}
	ofEffect := sizes * taskSquared * (effects - 1)
	return stats.Outlook{
		SE: math.Sqrt((ofSpend + ofSuccess + ofEffect) / damped), Freedom: effective - 1,
		Units: tasks, Variance: 2 * flips / repetitions,
	}
}

func square(x float64) float64 { return x * x }
