package forecast

import (
	"math"

	"paircheck/internal/analysis/method"
	"paircheck/internal/analysis/stats"
	"paircheck/internal/analysis/verdict"
	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/manifest"
)

// Power is what a study's size can show about one candidate.
type Power struct {
	// Alpha is the error rate of each bound at the end of the study.
	Alpha float64 `json:"alpha"`
	// Reachable says that a study in which every run passes could end in adoption. If not, Obstacle says why.
	Reachable bool              `json:"reachable"`
	Obstacle  opt.Value[string] `json:"obstacle"`
	// Detectable is the smallest saving that meets the spend condition 4 times in 5. It is unknown if there would be no
	// interval.
	Detectable opt.Value[float64] `json:"detectable_saving"`
	// SuccessChance is that of showing success within the margin, if the arms solve equally many tasks.
	SuccessChance float64 `json:"success_chance"`
	// Saving is what the user hopes for. Chance is that of meeting both conditions, if what the question hopes for is true.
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

func powerOf(d Design, s schedule, noise Noise, saving float64) *Power {
	level, hoped := method.Level(d.Analysis, 0, s.candidates), hopedFor(d.Analysis.Question, saving)
	p := &Power{Alpha: math.Round(level.Success*1e9) / 1e9, Saving: saving, Reachable: true, Chance: rounded(s.chances(noise, hoped).adopt)}
	if obstacle, unreachable := verdict.UnreachableInUnits(d.Analysis, s.size, s.units, s.candidates); unreachable {
		p.Reachable, p.Obstacle = false, opt.Of(obstacle)
	}
	if s.pairs() > 0 {
		outlook := s.outlook(noise, s.pairs())
		p.SuccessChance = rounded(outlook.SuccessChance(d.Analysis.Margin, level))
		if s.measures(s.pairs()) {
			p.Detectable = opt.Of(rounded(outlook.DetectableSaving(level)))
		}
	}

	least := verdict.Size{Tasks: max(s.size.Tasks, stats.MinTasks), Repetitions: s.size.Repetitions}
	grows, from := &least.Tasks, stats.MinTasks
	if d.Analysis.Scope == manifest.ScopeSuite {
		grows, from = &least.Repetitions, verdict.LeastSuiteRepetitions
	} else if d.OpenEnded {
		least.Repetitions = 1
	}
	steps, possible := stats.Smallest(from, func(n float64) bool {
		*grows = int(n)
		return d.scheduleAt(least).chances(noise, hoped).adopt >= stats.Power
	}).Get()
	if possible {
		*grows = steps
		p.Needed = opt.Of(Needed{least, d.cellsAt(least.Tasks, least.Repetitions), noise.dollars(least)})
	}
	return p
}

// rounded drops the digits that differ between processors, and that a forecast does not have anyway.
func rounded(fraction float64) float64 { return math.Round(fraction*1000) / 1000 }
