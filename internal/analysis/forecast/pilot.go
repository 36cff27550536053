package forecast

import (
	"fmt"
	"math"

	"paircheck/internal/analysis/stats"
	"paircheck/internal/analysis/verdict"
	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
	"paircheck/internal/base/phrase"
	"paircheck/internal/base/problem"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/evidence/manifest"
)

// leastPilotTasks is the smallest pilot whose plans are known to keep their promise.
const leastPilotTasks = 12

// FromPilot returns the noise of earlier results, in the design's metric and scope. Of several candidates the noisiest counts.
func FromPilot(pilot verdict.Study, d Design) (Noise, error) {
	if len(pilot.Arms) < 2 {
		return Noise{}, problem.New("the pilot has one arm, so it shows nothing about a comparison", "use a pilot with two arms, or --noise")
	}
	pilot.Analysis = d.Analysis
	var noisiest stats.Estimates
	var variance float64
	for i, e := range verdict.Measure(pilot) {
		if e.PerSolved.Obstacle != stats.None {
			return Noise{}, problem.New(
				fmt.Sprintf("the pilot gives no interval in %s for arm %q, because %s",
					d.Analysis.Metric, pilot.Arms[i+1].Name, verdict.Because(e.PerSolved.Obstacle)),
				fmt.Sprintf("use a pilot of %d tasks or more, or --noise", leastPilotTasks))
		}
		if i == 0 || e.PerSolved.CautiousSE()*math.Sqrt(float64(e.Tasks)) > noisiest.PerSolved.CautiousSE()*math.Sqrt(float64(noisiest.Tasks)) {
			noisiest = e
		}
		variance = max(variance, e.Success.Variance)
	}
	seen := verdict.Size{Tasks: noisiest.Tasks, Repetitions: int(math.Round(float64(noisiest.Pairs) / float64(noisiest.Tasks)))}
	noise := Noise{
		Source:   Source{"pilot", "that of the pilot, " + seen.String() + ", raised to allow for its being a sample"},
		outlook:  scaled(noisiest, variance, d.Analysis.Scope),
		warnings: pilotWarnings(pilot, seen, noisiest, d),
	}
	if pilot.Evidence != verdict.Rehearsal {
		noise.perBlock = blockCost(pilot.Cells, d.Arms)
	}
	return noise, nil
}

// scaled carries a pilot's noise over to another size.
func scaled(pilot stats.Estimates, variance float64, scope manifest.Scope) func(verdict.Size) stats.Outlook {
	se, hadTasks := pilot.PerSolved.CautiousSE(), float64(pilot.Tasks)
	hadRepetitions := float64(pilot.Pairs) / hadTasks
	return func(size verdict.Size) stats.Outlook {
		growth, repetitions := float64(size.Tasks)/hadTasks, float64(size.Repetitions)
		if scope == manifest.ScopeSuite {
			return stats.Outlook{
				SE:      se * math.Sqrt(hadRepetitions/repetitions/growth),
				Freedom: pilot.PerSolved.Freedom * growth * (repetitions - 1) / max(1, hadRepetitions-1),
				Units:   size.Tasks * size.Repetitions, Variance: variance,
			}
		}
		// The estimate errs towards more noise: fewer repetitions add the most that they could, and more remove none.
		fewer := max(1, hadRepetitions/repetitions)
		return stats.Outlook{
			SE: se * math.Sqrt(fewer/growth), Freedom: math.Floor(growth*pilot.EffectiveTasks.Or(0) - 1),
			Units: size.Tasks, Variance: min(1, variance*fewer),
		}
	}
}

func pilotWarnings(pilot verdict.Study, seen verdict.Size, e stats.Estimates, d Design) (warnings []string) {
	if pilot.Evidence == verdict.Rehearsal {
		warnings = append(warnings, "The pilot is a rehearsal, which has no real noise or prices. A real study needs more than this plan says: use --noise instead.")
	} else if e.PerSolved.Deterministic() {
		warnings = append(warnings, "The pilot shows next to no noise, and real runs always have some. A real study needs more than this plan says.")
	}
	if seen.Tasks < leastPilotTasks {
		warnings = append(warnings, fmt.Sprintf("The pilot has %d tasks. With fewer than %d, its noise is little more than a guess.", seen.Tasks, leastPilotTasks))
	}
	if seen.Repetitions != d.Repetitions && d.Analysis.Scope != manifest.ScopeSuite {
		warnings = append(warnings, fmt.Sprintf("The pilot has %s and the study has %d, so the plan errs towards more tasks.", phrase.Count(seen.Repetitions, "repetition"), d.Repetitions))
	}
	return warnings
}

// blockCost adds up each arm's mean cell. An arm that the pilot lacks gets the mean of all arms.
func blockCost(cells []cell.Cell, arms []string) opt.Value[money.USD] {
	block := opt.Of(money.USD(0))
	for _, arm := range arms {
		mean := meanCost(cells, func(c *cell.Cell) bool { return c.Arm == arm })
		if !mean.Known() {
			mean = meanCost(cells, func(*cell.Cell) bool { return true })
		}
		block = opt.Add(block, mean)
	}
	return block
}

func meanCost(cells []cell.Cell, counts func(*cell.Cell) bool) opt.Value[money.USD] {
	var total, n money.USD
	for i := range cells {
		if usd, known := cells[i].USD.Get(); known && cells[i].Status == cell.Valid && counts(&cells[i]) {
			total, n = sum(total, usd+cells[i].Lost.USD), n+1
		}
	}
	if n == 0 {
		return opt.Value[money.USD]{}
	}
	return opt.Of(total / n)
}
