package contextguard

import "paircheck/internal/base/opt"

// run is a row and its position in the CSV, from 1. Its methods are figures that are unknown unless measured.
type run struct {
	*Row
	index int
}

func (r run) tokens() number      { return when(r.TokensMeasured, float64(r.TotalTokens.Or(0))) }
func (r run) cost() number        { return when(r.CostMeasured(), r.Cost.Dollars()) }
func (r run) wall() number        { return r.KnownWallSeconds }
func (r run) cached() number      { return when(r.ProviderCachedMeasured, float64(r.ProviderCached)) }
func (r run) corrections() number { return asNumber(r.KnownCorrections) }
func (r run) bytesBefore() number { return asNumber(r.KnownBytesBefore) }
func (r run) bytesAfter() number  { return asNumber(r.KnownBytesAfter) }

func (r run) externalTokens() number {
	return when(r.ExternalTokensMeasured, float64(r.ExternalTokens))
}
func (r run) externalCost() number { return when(r.ExternalCostMeasured, r.ExternalCost.Dollars()) }

// settledExternalCost also trusts the cost of no tokens.
func (r run) settledExternalCost() number {
	return when(r.ExternalTokensMeasured && (r.ExternalTokens == 0 || r.ExternalCostMeasured), r.ExternalCost.Dollars())
}

func (r run) shifted() number {
	return when(r.ShiftMeasured() && r.CostWithShift.Known(), r.CostWithShift.Or(0).Dollars())
}

// variant is the runs of one variant.
type variant struct {
	name        string
	all, solved []run
	// solvedByTask holds the runs that succeeded.
	solvedByTask map[string][]run
}

func (v *variant) add(r run) {
	v.all = append(v.all, r)
	if r.Success {
		v.solved, v.solvedByTask[r.Task] = append(v.solved, r), append(v.solvedByTask[r.Task], r)
	}
}

func (v *variant) failureRate() number {
	return ratio(float64(len(v.all)-len(v.solved)), float64(len(v.all)))
}

// counters are summed over all rows, whether or not a row marks them as measured.
type counters struct{ tokens, cached, artifacts, corrections, before, after, turns, hooks float64 }

func countersOf(runs []run) (c counters) {
	for _, r := range runs {
		c.tokens += float64(r.TotalTokens.Or(0))
		c.cached += float64(r.ProviderCached)
		c.artifacts += float64(r.ArtifactsUsed)
		c.corrections += float64(r.Corrections)
		c.before += float64(r.BytesBefore)
		c.after += float64(r.BytesAfter)
		c.turns += float64(r.Turns)
		c.hooks += float64(r.HookTriggers)
	}
	return c
}

type variantTotals struct {
	Name        string `json:"compression_strategy"`
	IsBaseline  bool   `json:"is_baseline_strategy"`
	Runs        int    `json:"runs"`
	Solved      int    `json:"successful_runs"`
	Failed      int    `json:"failed_runs"`
	FailureRate number `json:"failure_rate"`
	Tasks       int    `json:"task_count"`
	SolvedTasks int    `json:"successful_task_count"`
	overAll
	overSolved
	byteSavings
	Telemetry map[string]string `json:"observed_telemetry"`
}

type overAll struct {
	AllTokens      float64 `json:"total_tokens_all_runs"`
	AllTokensRuns  int     `json:"primary_tokens_measured_runs"`
	TokensPerTask  number  `json:"tokens_per_task_including_failures"`
	AllCost        float64 `json:"primary_cost_all_runs_usd"`
	AllCostRuns    int     `json:"primary_cost_measured_runs"`
	CostPerTask    number  `json:"primary_cost_per_task_including_failures_usd"`
	AllShifted     float64 `json:"total_cost_with_shift_all_runs_usd"`
	AllShiftedRuns int     `json:"total_cost_with_shift_measured_runs"`
	ShiftedPerTask number  `json:"total_cost_with_shift_per_task_including_failures_usd"`
	AllWall        float64 `json:"wall_time_seconds_all_runs"`
	AllWallRuns    int     `json:"wall_time_seconds_measured_runs"`
	WallPerTask    number  `json:"wall_time_seconds_per_task_including_failures"`
	AllCached      float64 `json:"provider_cached_tokens_all_runs"`
	AllCachedRuns  int     `json:"provider_cached_tokens_measured_runs"`
	CachedPerTask  number  `json:"provider_cached_tokens_per_task_including_failures"`
}

type overSolved struct {
	Tokens          float64 `json:"total_tokens_successful"`
	TokensRuns      int     `json:"primary_tokens_measured_successful"`
	MeanTokens      number  `json:"tokens_per_successful_task"`
	Cost            float64 `json:"primary_cost_successful_usd"`
	CostRuns        int     `json:"primary_cost_measured_successful"`
	MeanCost        number  `json:"primary_cost_per_successful_task_usd"`
	Shifted         float64 `json:"total_cost_with_shift_successful_usd"`
	ShiftedRuns     int     `json:"total_cost_with_shift_measured_successful"`
	MeanShifted     number  `json:"total_cost_with_shift_per_successful_task_usd"`
	Wall            float64 `json:"wall_time_seconds_successful"`
	WallRuns        int     `json:"wall_time_seconds_measured_successful"`
	MeanWall        number  `json:"wall_time_seconds_per_successful_task"`
	Cached          float64 `json:"provider_cached_tokens_successful"`
	CachedRuns      int     `json:"provider_cached_tokens_measured_successful"`
	MeanCached      number  `json:"provider_cached_tokens_per_successful_task"`
	External        float64 `json:"external_tokens_successful"`
	ExternalRuns    int     `json:"external_tokens_measured_successful"`
	MeanExternal    number  `json:"external_tokens_per_successful_task"`
	ExternalCost    float64 `json:"external_cost_successful_usd"`
	ExternalUnknown int     `json:"external_cost_unknown_successful"`
	Artifacts       float64 `json:"artifacts_used_successful"`
	MeanArtifacts   number  `json:"artifacts_used_per_successful_task"`
	Corrections     float64 `json:"corrections_successful"`
	MeanCorrections number  `json:"corrections_per_successful_task"`
	Turns           float64 `json:"turns_successful"`
	Hooks           float64 `json:"hook_triggers_successful"`
}

type byteSavings struct {
	Before    float64 `json:"bytes_before_successful"`
	After     float64 `json:"bytes_after_successful"`
	Ratio     number  `json:"byte_reduction_ratio"`
	Percent   number  `json:"byte_savings_pct"`
	Saved     number  `json:"bytes_saved_successful"`
	MeanSaved number  `json:"bytes_saved_per_successful_task"`
	Proxy     number  `json:"token_proxy_saved_successful"`
	MeanProxy number  `json:"token_proxy_saved_per_successful_task"`
}

func (v *variant) totals(baseline string) variantTotals {
	tasks := len(distinct(v.all, func(r run) string { return r.Task }))
	bytes := byteSavingsOf(v.solved)
	return variantTotals{
		Name: v.name, IsBaseline: v.name == baseline, Runs: len(v.all), Solved: len(v.solved), Failed: len(v.all) - len(v.solved),
		FailureRate: v.failureRate(), Tasks: tasks, SolvedTasks: len(v.solvedByTask),
		overAll: overAllOf(v.all, tasks), overSolved: overSolvedOf(v.solved), byteSavings: bytes,
		Telemetry: map[string]string{
			"tokens": each(v.all, run.tokens).coverage(), "primary_cost": each(v.all, run.cost).coverage(),
			"wall_time": each(v.all, run.wall).coverage(), "provider_cache": each(v.all, run.cached).coverage(),
			"external_tokens": each(v.solved, run.externalTokens).coverage(),
			"byte_savings":    either(bytes.Saved.Known(), "observed", "unavailable"),
			"token_proxy":     either(bytes.Saved.Known(), "inferred", "unavailable"),
		},
	}
}

func overAllOf(runs []run, tasks int) overAll {
	c, n := countersOf(runs), float64(tasks)
	tokens, cost, shifted, wall := each(runs, run.tokens), each(runs, run.cost), each(runs, run.shifted), each(runs, run.wall)
	return overAll{
		c.tokens, tokens.count(), tokens.per(tasks),
		cost.sum(), cost.count(), cost.per(tasks),
		shifted.sum(), shifted.count(), shifted.per(tasks),
		wall.sum(), wall.count(), ratio(wall.sum(), n),
		c.cached, each(runs, run.cached).count(), ratio(c.cached, n),
	}
}

func overSolvedOf(runs []run) overSolved {
	c, n := countersOf(runs), float64(len(runs))
	tokens, cost, shifted, wall := each(runs, run.tokens), each(runs, run.cost), each(runs, run.shifted), each(runs, run.wall)
	external, externalCost := each(runs, run.externalTokens), each(runs, run.settledExternalCost)
	return overSolved{
		c.tokens, tokens.count(), tokens.mean(),
		cost.sum(), cost.count(), cost.mean(),
		shifted.sum(), shifted.count(), shifted.mean(),
		wall.sum(), wall.count(), ratio(wall.sum(), n),
		c.cached, each(runs, run.cached).count(), ratio(c.cached, n),
		external.sum(), external.count(), external.mean(),
		externalCost.sum(), len(runs) - externalCost.count(),
		c.artifacts, ratio(c.artifacts, n),
		c.corrections, ratio(c.corrections, n),
		c.turns, c.hooks,
	}
}

func byteSavingsOf(runs []run) byteSavings {
	c, n := countersOf(runs), float64(len(runs))
	b := byteSavings{Before: c.before, After: c.after, Ratio: ratio(c.after, c.before), Percent: percentOf(opt.Of(c.before-c.after), opt.Of(c.before))}
	if c.before+c.after > 0 {
		saved := max(0, c.before-c.after)
		b.Saved, b.MeanSaved = opt.Of(saved), ratio(saved, n)
		b.Proxy = tokenProxy(b.Saved)
		b.MeanProxy = ratio(b.Proxy.Or(0), n)
	}
	return b
}

// tokenProxy rounds towards zero.
func tokenProxy(bytes number) number {
	return when(bytes.Known(), float64(int64(bytes.Or(0))/BytesPerToken))
}
