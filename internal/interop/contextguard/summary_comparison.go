package contextguard

import (
	"maps"
	"slices"

	"paircheck/internal/base/opt"
)

const (
	pass                  = "pass"
	insufficientBaseline  = "insufficient_baseline"
	failureRateRegression = "failure_rate_regression"
	correctionsRegression = "corrections_regression"
)

// comparison sets a variant against the baseline, on the tasks that both solved.
type comparison struct {
	Variant             string   `json:"variant"`
	Baseline            string   `json:"baseline_variant"`
	Gate                string   `json:"quality_gate"`
	BaselineFailureRate number   `json:"baseline_failure_rate"`
	FailureRate         number   `json:"variant_failure_rate"`
	FailurePoints       number   `json:"failure_rate_delta_pp"`
	Matched             int      `json:"matched_successful_task_count"`
	BaselineSolved      int      `json:"baseline_successful_task_count"`
	Lost                []string `json:"missing_baseline_success_tasks"`
	BaselineCorrections number   `json:"baseline_corrections_per_successful_task"`
	Corrections         number   `json:"variant_corrections_per_successful_task"`
	CorrectionsDelta    number   `json:"corrections_delta_per_successful_task,omitzero"`
	CorrectionsTasks    int      `json:"paired_corrections_task_count"`
	TokenDelta          number   `json:"token_delta_per_successful_task,omitzero"`
	TokenSaving         number   `json:"token_savings_pct"`
	TokenTasks          int      `json:"paired_token_task_count"`
	WallDelta           number   `json:"wall_time_delta_seconds_per_successful_task"`
	WallChange          number   `json:"wall_time_change_pct"`
	WallTasks           int      `json:"paired_wall_time_task_count"`
	CostDelta           number   `json:"total_cost_with_shift_delta_usd,omitzero"`
	CostSaving          number   `json:"cost_savings_pct_with_shift"`
	CostTasks           int      `json:"paired_cost_task_count"`
}

// paired is one figure on both sides, and the number of tasks behind it.
type paired struct {
	baseline, variant number
	tasks             int
}

func (p paired) saving() number { return percentOf(minus(p.baseline, p.variant), p.baseline) }

func (p paired) delta() number {
	return either(p.saving().Known(), minus(p.variant, p.baseline), number{})
}

func compare(baseline, v *variant) (comparison, []pair) {
	var matched, lost []string
	for _, task := range slices.Sorted(maps.Keys(baseline.solvedByTask)) {
		if len(v.solvedByTask[task]) > 0 {
			matched = append(matched, task)
		} else {
			lost = append(lost, task)
		}
	}
	meanOfTasks := func(ofTask func([]run) number) paired {
		var left, right series
		for _, task := range matched {
			if a, b := ofTask(baseline.solvedByTask[task]), ofTask(v.solvedByTask[task]); a.Known() && b.Known() {
				left, right = append(left, a), append(right, b)
			}
		}
		return paired{left.mean(), right.mean(), len(left)}
	}
	tokens := meanOfTasks(func(runs []run) number { return each(runs, run.tokens).mean() })
	cost := meanOfTasks(func(runs []run) number { return each(runs, run.shifted).mean() })
	corrections := meanOfTasks(func(runs []run) number { return each(runs, run.corrections).mean() })
	wall := meanOfTasks(func(runs []run) number {
		times := each(runs, run.wall)
		return ratio(times.sum(), float64(times.count()))
	})
	c := comparison{
		Variant: v.name, Baseline: baseline.name, Matched: len(matched), BaselineSolved: len(baseline.solvedByTask), Lost: lost,
		BaselineFailureRate: baseline.failureRate(), FailureRate: v.failureRate(),
		FailurePoints:       percentOf(minus(v.failureRate(), baseline.failureRate()), opt.Of(1.0)),
		BaselineCorrections: corrections.baseline, Corrections: corrections.variant,
		CorrectionsDelta: minus(corrections.variant, corrections.baseline), CorrectionsTasks: corrections.tasks,
		TokenDelta: tokens.delta(), TokenSaving: tokens.saving(), TokenTasks: either(tokens.saving().Known(), tokens.tasks, 0),
		WallDelta: wall.delta(), WallChange: percentOf(wall.delta(), wall.baseline), WallTasks: wall.tasks,
		CostDelta: cost.delta(), CostSaving: cost.saving(), CostTasks: cost.tasks,
	}
	c.Gate = c.qualityGate(len(v.solved))
	var pairs []pair
	for _, task := range matched {
		pairs = append(pairs, pairOf(baseline.solvedByTask[task], v.solvedByTask[task], c.Gate))
	}
	return c, pairs
}

func (c comparison) qualityGate(solvedRuns int) string {
	switch {
	case c.BaselineSolved == 0:
		return insufficientBaseline
	case solvedRuns == 0:
		return "insufficient_success"
	case len(c.Lost) > 0:
		return "matched_task_regression"
	case c.FailurePoints.Or(0) >= 10:
		return failureRateRegression
	case c.CorrectionsTasks < c.Matched:
		return "insufficient_corrections_data"
	case c.CorrectionsDelta.Or(0) > 0:
		return correctionsRegression
	}
	return pass
}

func (c comparison) passes() bool { return c.Gate == pass }

const savingsObserved = "token_and_shifted_cost_savings_observed"

// metricStatus is the format's own verdict. It knows no uncertainty: any difference above 0 is a saving.
func metricStatus(baseline *variant, comparisons []comparison) string {
	tokens := each(comparisons, func(c comparison) number { return c.TokenSaving })
	cost := each(comparisons, func(c comparison) number { return c.CostSaving })
	switch {
	case len(baseline.solved) == 0:
		return insufficientBaseline
	case len(comparisons) == 0:
		return "baseline_only"
	case !every(comparisons, comparison.passes):
		return "quality_gate_watch"
	case !tokens.complete():
		return "insufficient_paired_data"
	case !tokens.allPositive():
		return "compare_variants"
	case cost.allPositive():
		return savingsObserved
	case !cost.complete():
		return "token_savings_observed_cost_unmeasured"
	}
	return "token_savings_observed_cost_shift_watch"
}
