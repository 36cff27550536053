package contextguard

import (
	"cmp"
	"slices"

	"paircheck/internal/base/opt"
)

// readiness is whether the format lets a saving be published.
type readiness struct {
	Schema       string          `json:"schema_version"`
	From         string          `json:"generated_from"`
	Status       string          `json:"status"`
	Reason       string          `json:"reason"`
	Allowed      bool            `json:"claim_allowed"`
	PublicStatus string          `json:"public_claim_status_observed"`
	Eligible     opt.Value[bool] `json:"public_claim_eligible_observed"`
	MetricStatus string          `json:"raw_metric_claim_status_observed"`
	GateIDs      []string        `json:"required_gate_ids"`
	GateCount    int             `json:"required_gate_count"`
	PassedCount  int             `json:"passed_required_gate_count"`
	Blocking     []string        `json:"blocking_gate_ids"`
	Gates        []gate          `json:"gates"`
	Boundary     fixed           `json:"claim_boundary"`
}

type gate struct {
	ID       string   `json:"id"`
	Label    string   `json:"label"`
	Required bool     `json:"required"`
	Status   string   `json:"status"`
	Passed   bool     `json:"passed"`
	Reason   string   `json:"reason"`
	Evidence evidence `json:"evidence"`
}

// evidence is the figures behind a gate: one of the types below.
type evidence interface{ isEvidence() }

type matchEvidence struct {
	Comparisons  int      `json:"comparison_count"`
	Pairs        int      `json:"matched_pair_count"`
	Variants     []string `json:"variants"`
	LeastMatched number   `json:"min_matched_successful_task_count"`
	Lost         int      `json:"missing_baseline_success_task_count"`
}

type fieldEvidence struct {
	Pairs  int      `json:"matched_pair_count"`
	Fields []string `json:"required_fields"`
}

type qualityEvidence struct {
	Gates       []string `json:"quality_gates"`
	Failures    number   `json:"max_failure_rate_delta_pp"`
	Corrections number   `json:"max_corrections_delta_per_successful_task"`
}

type noteEvidence struct {
	Rows        int  `json:"replay_row_count"`
	Noted       int  `json:"explicit_note_count"`
	Failed      int  `json:"failed_row_count"`
	FailedNoted int  `json:"failed_rows_with_notes"`
	Compared    bool `json:"comparison_failure_fields_present"`
}

type exportEvidence struct {
	Rows       int      `json:"replay_row_count"`
	ReportRows int      `json:"report_row_count"`
	Mixed      bool     `json:"mixed_csv"`
	SameRun    bool     `json:"same_run_complete"`
	Sources    []string `json:"source_types"`
	Providers  []string `json:"provider_names"`
}

func (matchEvidence) isEvidence()   {}
func (fieldEvidence) isEvidence()   {}
func (qualityEvidence) isEvidence() {}
func (noteEvidence) isEvidence()    {}
func (exportEvidence) isEvidence()  {}

func newGate(id, label string, passed bool, ifPassed, ifNot string, e evidence) gate {
	return gate{id, label, true, either(passed, pass, "fail"), passed, either(passed, ifPassed, ifNot), e}
}

func (r *Summary) readiness(replay ReplayedRun) readiness {
	notes, export := r.notesGate(replay.Results), r.exportGate()
	if len(replay.Results) == 0 {
		notes.Status, export.Status = "unknown", "unknown"
	}
	gates := append(r.measurementGates(), notes, export)
	blocking := distinct(gates, func(g gate) string { return either(g.Passed, "", g.ID) })
	ready := readiness{
		Schema: "contextguard.bench.public-claim-readiness.v1", From: "matched_pair_evidence_and_replay_provenance",
		Allowed:      len(blocking) == 0 && r.Eligible.Or(false),
		PublicStatus: cmp.Or(r.PublicStatus, provenanceUnknown), Eligible: r.Eligible, MetricStatus: cmp.Or(r.MetricStatus, r.ClaimStatus),
		GateIDs: distinct(gates, func(g gate) string { return g.ID }), GateCount: len(gates), PassedCount: len(gates) - len(blocking),
		Blocking: blocking, Gates: gates, Boundary: fixed(readinessBoundary),
	}
	switch {
	case ready.Allowed:
		ready.Status, ready.Reason = claimCandidate, "all_required_public_claim_gates_pass"
	case len(replay.Results) == 0:
		ready.Status, ready.Reason = provenanceUnknown, "replay_evidence_required_for_public_claim"
	case export.Passed:
		ready.Status, ready.Reason = gatesNotMet, "provider_export_present_but_readiness_gates_failed"
	default:
		ready.Status, ready.Reason = "public_claim_blocked", "unsupported_public_savings_claim_forbidden"
	}
	return ready
}

func (r *Summary) measurementGates() []gate {
	match := matchEvidence{
		Comparisons: len(r.Comparisons), Pairs: len(r.Pairs),
		Variants:     firstTwenty(distinct(r.Comparisons, func(c comparison) string { return c.Variant })),
		LeastMatched: each(r.Comparisons, func(c comparison) number { return opt.Of(float64(c.Matched)) }).extreme(slices.Min),
	}
	for _, c := range r.Comparisons {
		match.Lost += len(c.Lost)
	}
	measured := every(r.Pairs, func(p pair) bool {
		a, b := p.Sides.Baseline, p.Sides.Variant
		return a.Tokens.Measured && b.Tokens.Measured && a.Cost.Measured && b.Cost.Measured
	})
	const inPairs = "matched_pair_evidence[*]."
	bothSides := func(figure string) []string {
		return []string{inPairs + "measurements.baseline." + figure + ".measured", inPairs + "measurements.variant." + figure + ".measured"}
	}
	return []gate{
		newGate("matched_successful_tasks", "Matched successful tasks", match.LeastMatched.Or(0) > 0 && match.Lost == 0,
			"matched_successful_tasks_present", "missing_or_regressed_matched_successful_tasks", match),
		newGate("provider_measured_token_cost", "Provider-measured token and primary cost", measured,
			"provider_measured_primary_tokens_and_cost", "missing_provider_measured_primary_tokens_or_cost",
			fieldEvidence{len(r.Pairs), append(bothSides("primary_tokens"), bothSides("primary_cost_usd")...)}),
		newGate("quality_non_inferiority", "Quality non-inferiority", every(r.Comparisons, comparison.passes),
			"all_quality_gates_pass", "quality_gate_not_pass", qualityEvidence{
				sortedDistinct(r.Comparisons, func(c comparison) string { return c.Gate }),
				each(r.Comparisons, func(c comparison) number { return c.FailurePoints }).extreme(slices.Max),
				each(r.Comparisons, func(c comparison) number { return c.CorrectionsDelta }).extreme(slices.Max),
			}),
		newGate("shifted_cost_accounting", "Shifted-cost accounting", every(r.Pairs, pair.allowsCostClaim),
			"shifted_cost_claim_gates_pass", "missing_shifted_cost_claim_accounting",
			fieldEvidence{len(r.Pairs), append([]string{inPairs + "claim_boundary.shifted_cost_claim_allowed"}, bothSides("total_cost_with_shift_usd")...)}),
	}
}

func (r *Summary) notesGate(results []Result) gate {
	e := noteEvidence{Rows: len(results), Compared: len(r.Comparisons) > 0}
	for _, result := range results {
		e.Noted += one(result.Replay.ExplicitNotes)
		e.Failed += one(!result.Success)
		e.FailedNoted += one(!result.Success && result.Replay.ExplicitNotes)
	}
	return newGate("confidence_failure_notes", "Confidence and failure notes", e.Rows > 0 && e.Noted == e.Rows && e.Compared,
		"explicit_replay_notes_and_failure_rate_evidence_present", "missing_explicit_replay_notes_or_failure_evidence", e)
}

func (r *Summary) exportGate() gate {
	e := cmp.Or(r.Replay, &replayEvidence{})
	return newGate("provider_export_provenance", "Provider-export provenance", e.SameRun && e.ProviderComplete,
		"complete_provider_export_same_run_provenance", "missing_or_mixed_provider_export_provenance",
		exportEvidence{e.Rows, r.Rows, e.Mixed, e.SameRun, e.Sources, firstTwenty(e.Providers)})
}
