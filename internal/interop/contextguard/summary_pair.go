package contextguard

const proxyOnly = "chars_div_4_proxy_only"

// pair is one task that the baseline and a variant both solved.
type pair struct {
	Schema    string `json:"schema_version"`
	Kind      string `json:"evidence_kind"`
	Task      string `json:"task_id"`
	Baseline  string `json:"baseline_variant"`
	Variant   string `json:"variant"`
	Transform string `json:"transform_id"`
	Gate      string `json:"quality_gate"`
	Sides     struct {
		Baseline side `json:"baseline"`
		Variant  side `json:"variant"`
	} `json:"measurements"`
	Delta    pairDelta    `json:"delta"`
	Boundary pairBoundary `json:"claim_boundary"`
}

type pairDelta struct {
	Tokens      number `json:"primary_tokens_average"`
	TokenSaving number `json:"token_savings_pct"`
	Cost        number `json:"total_cost_with_shift_usd_average"`
	CostSaving  number `json:"cost_savings_pct_with_shift"`
	Bytes       number `json:"bytes_after_total"`
	Proxy       number `json:"token_proxy_after_total"`
	ProxyMethod string `json:"proxy_measurement"`
}

type claimGates struct {
	Tokens bool `json:"token_savings_claim_allowed"`
	Cost   bool `json:"shifted_cost_claim_allowed"`
}

type pairBoundary struct {
	claimGates
	Gate          string `json:"quality_gate"`
	ByteProxyOnly bool   `json:"byte_proxy_only"`
	NeedsMatches  bool   `json:"requires_matched_successful_tasks"`
	FromEstimates bool   `json:"raw_estimate_only_claim_allowed"`
	Profile       string `json:"evaluation_profile,omitzero"`
}

type side struct {
	Variant string `json:"variant"`
	Task    string `json:"task_id"`
	Runs    int    `json:"run_count"`
	Rows    []int  `json:"row_indices"`
	Tokens  struct {
		average
		Total number `json:"total"`
	} `json:"primary_tokens"`
	Cost           average   `json:"primary_cost_usd"`
	Shifted        average   `json:"total_cost_with_shift_usd"`
	Wall           average   `json:"wall_time_seconds"`
	Cached         average   `json:"provider_cached_tokens"`
	Corrections    average   `json:"corrections"`
	ExternalTokens total     `json:"external_tokens"`
	ExternalCost   total     `json:"external_cost_usd"`
	Bytes          sideBytes `json:"bytes"`
}

type average struct {
	Measured bool   `json:"measured"`
	Average  number `json:"average"`
}

type total struct {
	Measured bool   `json:"measured"`
	Total    number `json:"total"`
}

type sideBytes struct {
	Measurement string `json:"measurement"`
	Before      number `json:"before_total"`
	After       number `json:"after_total"`
	Delta       number `json:"delta_total"`
	Proxy       number `json:"token_proxy_delta"`
	ProxyMethod string `json:"token_proxy"`
}

func sideOf(runs []run) side {
	averageOf := func(figure func(run) number) average { s := each(runs, figure); return average{s.complete(), s.mean()} }
	totalOf := func(figure func(run) number) total { s := each(runs, figure); return total{s.complete(), s.total()} }
	s := side{
		Variant: runs[0].Variant, Task: runs[0].Task, Runs: len(runs),
		Cost: averageOf(run.cost), Shifted: averageOf(run.shifted), Wall: averageOf(run.wall),
		Cached: averageOf(run.cached), Corrections: averageOf(run.corrections),
		ExternalTokens: totalOf(run.externalTokens), ExternalCost: totalOf(run.externalCost),
		Bytes: sideBytes{Measurement: "unavailable", ProxyMethod: "unavailable"},
	}
	s.Tokens.average, s.Tokens.Total = averageOf(run.tokens), totalOf(run.tokens).Total
	for _, r := range runs {
		s.Rows = append(s.Rows, r.index)
	}
	before, after := totalOf(run.bytesBefore).Total, totalOf(run.bytesAfter).Total
	if delta := minus(after, before); delta.Known() {
		s.Bytes = sideBytes{"observed", before, after, delta, tokenProxy(delta), proxyOnly}
	}
	return s
}

func pairOf(baseline, variant []run, gate string) pair {
	a, b := sideOf(baseline), sideOf(variant)
	var tokens, cost paired
	if gate == pass {
		tokens = paired{baseline: a.Tokens.Average, variant: b.Tokens.Average}
		cost = paired{baseline: a.Shifted.Average, variant: b.Shifted.Average}
	}
	bytes := minus(b.Bytes.After, a.Bytes.After)
	p := pair{
		Schema: "contextguard.bench.matched-pair.v1", Kind: "matched_successful_task_bucket",
		Task: a.Task, Baseline: a.Variant, Variant: b.Variant, Transform: b.Variant, Gate: gate,
		Delta: pairDelta{tokens.delta(), tokens.saving(), cost.delta(), cost.saving(), bytes, tokenProxy(bytes), proxyOnly},
		Boundary: pairBoundary{
			claimGates: claimGates{tokens.saving().Known(), cost.saving().Known()}, Gate: gate, ByteProxyOnly: true, NeedsMatches: true,
		},
	}
	p.Sides.Baseline, p.Sides.Variant = a, b
	return p
}

func (p pair) allowsTokenClaim() bool { return p.Boundary.Tokens }
func (p pair) allowsCostClaim() bool  { return p.Boundary.Cost }
