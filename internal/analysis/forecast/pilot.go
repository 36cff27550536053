package forecast

import (
	"fmt"
	"math"

	"paircheck/internal/analysis/stats"
	"paircheck/internal/analysis/verdict"
	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
	"paircheck/internal/base/problem"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/evidence/manifest"
)

// leastPilotTasks is the smallest pilot whose plans are known to keep their promise.
const leastPilotTasks = 12

// FromPilot returns the noise of earlier results, in the design's metric and scope. Of several candidates the noisiest counts.
// The tasks of a unit are taken for repetitions of one task.
func FromPilot(pilot verdict.Study, d Design) (Noise, error) {
	if len(pilot.Arms) < 2 {
		return Noise{}, problem.New("the pilot has one arm, so it shows nothing about a comparison", "use a pilot with two arms, or --noise")
	}
	pilot.Analysis = d.Analysis
	asSuite := pilot
	asSuite.Analysis.Scope = manifest.ScopeSuite
	var noisiest stats.Estimates
	var repeats split
	var variance float64
	within := verdict.Measure(asSuite)
	for i, e := range verdict.Measure(pilot) {
		if e.PerSolved.Obstacle != stats.None {
			return Noise{}, problem.New(
				fmt.Sprintf("the pilot gives no interval in %s for arm %q, because %s",
					d.Analysis.Metric, pilot.Arms[i+1].Name, verdict.Because(e.PerSolved.Obstacle)),
				fmt.Sprintf("use a pilot of %d tasks or more, or --noise", leastPilotTasks))
		}
		if i == 0 || e.PerSolved.CautiousSE()*math.Sqrt(float64(e.Units)) > noisiest.PerSolved.CautiousSE()*math.Sqrt(float64(noisiest.Units)) {
			noisiest, repeats = e, splitOf(e, within[i])
		}
		variance = max(variance, e.Success.CautiousVariance())
	}
	seen := verdict.Size{Tasks: noisiest.Units, Repetitions: int(math.Round(float64(noisiest.Pairs) / float64(noisiest.Units)))}
	noise := Noise{
		Source:   Source{"pilot", "that of the pilot, " + seen.String() + ", raised to allow for its being a sample"},
		outlook:  scaled(noisiest, variance, repeats, d.Analysis.Scope),
		warnings: pilotWarnings(pilot, seen, noisiest, repeats, d),
	}
	if pilot.Evidence != verdict.Rehearsal {
		noise.perBlock = blockCost(pilot.Cells, d.Arms)
	}
	return noise, nil
}

// split is the share of a pilot's variance that comes from run noise, which repetitions reduce. It is unknown without any.
type split struct{ spend, success opt.Value[float64] }

func splitOf(across, within stats.Estimates) (s split) {
	repetitions := float64(across.Pairs) / float64(across.Units)
	if within.PerSolved.Obstacle != stats.None || repetitions < verdict.LeastSuiteRepetitions {
		return s
	}
	share := func(part, whole float64) opt.Value[float64] { return opt.Of(min(1, max(0, part/max(whole, 1e-18)))) }
	// A pair's difference in success varies by a task's, and by the rest of the run noise.
	return split{
		spend:   share(square(within.PerSolved.SE), square(across.PerSolved.SE)),
		success: share((within.Success.Variance-across.Success.Variance)/(repetitions-1), across.Success.Variance),
	}
}

// rescaled is what a variance is multiplied by if repetitions fall by a factor. An unknown share errs towards more noise.
func rescaled(share opt.Value[float64], fall float64) float64 {
	if runs, known := share.Get(); known {
		return 1 - runs + runs*fall
	}
	return max(1, fall)
}

// scaled carries a pilot's noise over to another size.
func scaled(pilot stats.Estimates, variance float64, runs split, scope manifest.Scope) func(tasks, repetitions float64) stats.Outlook {
	se, hadTasks := pilot.PerSolved.CautiousSE(), float64(pilot.Units)
	hadRepetitions := float64(pilot.Pairs) / hadTasks
	return func(tasks, repetitions float64) stats.Outlook {
		growth, fall := tasks/hadTasks, hadRepetitions/repetitions
		if scope == manifest.ScopeSuite {
			return stats.Outlook{
				SE:      se * math.Sqrt(fall/growth),
				Freedom: pilot.PerSolved.Freedom * growth * (repetitions - 1) / max(1, hadRepetitions-1),
				Units:   tasks * repetitions, Variance: variance,
			}
		}
		return stats.Outlook{
			SE: se * math.Sqrt(rescaled(runs.spend, fall)/growth), Freedom: math.Floor(growth*pilot.EffectiveTasks.Or(0) - 1),
			Units: tasks, Variance: min(1, variance*rescaled(runs.success, fall)),
		}
	}
}

func pilotWarnings(pilot verdict.Study, seen verdict.Size, e stats.Estimates, runs split, d Design) (warnings []string) {
	if pilot.Evidence == verdict.Rehearsal {
		warnings = append(warnings, "The pilot is a rehearsal, which has no real noise or prices. A real study needs more than this plan says: use --noise instead.")
	} else if e.PerSolved.Deterministic() {
		warnings = append(warnings, "The pilot shows next to no noise, and real runs always have some. A real study needs more than this plan says.")
	}
	if seen.Tasks < leastPilotTasks {
		warnings = append(warnings, fmt.Sprintf("The pilot has %d tasks. With fewer than %d, its noise is little more than a guess.", seen.Tasks, leastPilotTasks))
	}
	if seen.Repetitions != d.Repetitions && d.Analysis.Scope != manifest.ScopeSuite && !runs.spend.Known() {
		warnings = append(warnings, "The pilot does not repeat its tasks, so the plan counts on no help from repetitions, and errs towards more tasks.")
	}
	return warnings
}

// blockCost adds up each arm's mean cell. An arm that the pilot lacks gets the mean of all arms.
func blockCost(cells []cell.Cell, arms []string) opt.Value[money.USD] {
	var block money.USD
	ofAll := verdict.MeanCost(cells, func(*cell.Cell) bool { return true })
	if !ofAll.Known() {
		return opt.Value[money.USD]{}
	}
	for _, arm := range arms {
		block += money.USD(verdict.MeanCost(cells, func(c *cell.Cell) bool { return c.Arm == arm }).Or(ofAll.Or(0)))
	}
	return opt.Of(block)
}
