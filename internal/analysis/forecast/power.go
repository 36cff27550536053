package forecast

import (
	"math"

	"paircheck/internal/analysis/stats"
	"paircheck/internal/analysis/verdict"
	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/manifest"
)

// Power is what a study's size can show about one candidate that solves as many tasks as the control.
type Power struct {
	// Alpha is the error rate of each bound at the end of the study.
	Alpha float64 `json:"alpha"`
	// Reachable says that a study in which every run passes could show a saving. If not, Obstacle says why.
	Reachable bool              `json:"reachable"`
	Obstacle  opt.Value[string] `json:"obstacle"`
	// Detectable is the smallest saving that meets the spend condition 4 times in 5. It is unknown if there would be no
	// interval.
	Detectable    opt.Value[float64] `json:"detectable_saving"`
	SuccessChance float64            `json:"success_chance"`
	// Saving is what the user hopes for, and Chance is that of meeting both conditions if it is true.
	Saving float64 `json:"saving"`
	Chance float64 `json:"chance"`
	// Needed is unknown if no practical size would do.
	Needed opt.Value[Needed] `json:"needed"`
}

// Needed is the smallest study that meets both conditions 4 times in 5.
type Needed struct {
	verdict.Size
	Cells    int                  `json:"cells"`
	Expected opt.Value[money.USD] `json:"expected_usd"`
}

func powerOf(d Design, noise Noise, saving float64) *Power {
	size, candidates, margin := d.size(), len(d.Arms)-1, d.Analysis.Margin
	alpha := verdict.Alpha(d.Analysis, 0, candidates)
	// The conditions tend to hold together, so the product of their chances is too low rather than too high.
	chance := func(size verdict.Size) float64 {
		outlook := noise.outlook(size)
		return outlook.SpendChance(saving, alpha) * outlook.SuccessChance(margin, alpha)
	}
	p := &Power{Alpha: alpha, Saving: saving, Reachable: true}
	if obstacle, unreachable := verdict.Unreachable(d.Analysis, size.Tasks, size.Repetitions, candidates); unreachable {
		p.Reachable, p.Obstacle = false, opt.Of(obstacle)
	}

	least := verdict.Size{Tasks: max(size.Tasks, stats.MinTasks), Repetitions: size.Repetitions}
	grows, from := &least.Tasks, stats.MinTasks
	if d.Analysis.Scope == manifest.ScopeSuite {
		least.Repetitions = max(size.Repetitions, verdict.LeastSuiteRepetitions)
		grows, from = &least.Repetitions, verdict.LeastSuiteRepetitions
	}
	outlook := noise.outlook(size)
	p.SuccessChance = rounded(outlook.SuccessChance(margin, alpha))
	if size == least {
		p.Detectable, p.Chance = opt.Of(rounded(outlook.DetectableSaving(alpha))), rounded(chance(size))
	}

	steps, possible := stats.Smallest(from, func(n float64) bool {
		*grows = int(n)
		return chance(least) >= stats.Power
	}).Get()
	if possible {
		*grows = steps
		p.Needed = opt.Of(Needed{least, d.cellsAt(least.Tasks, least.Repetitions), noise.dollars(least)})
	}
	return p
}

// rounded drops the digits that differ between processors, and that a forecast does not have anyway.
func rounded(fraction float64) float64 { return math.Round(fraction*1000) / 1000 }
