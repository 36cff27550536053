package contextguard

import "slices"

const (
	attested       = "imported_local_verifier_attestation"
	evaluationOnly = "image_context_pack_evaluation_only"
)

type profiles struct {
	Image imageReview `json:"image_context_pack"`
}

// imageReview holds statuses and task ids, and none of the controls' text.
type imageReview struct {
	Schema         string   `json:"schema_version"`
	Status         string   `json:"status"`
	EvaluationOnly bool     `json:"evaluation_only"`
	Promotion      bool     `json:"promotion_authority"`
	PublicClaim    bool     `json:"public_claim_allowed"`
	GateIDs        []string `json:"gate_ids"`
	Blocking       []string `json:"blocking_gate_ids"`
	Tasks          int      `json:"matched_task_count"`
	Levels         struct {
		Provider      string `json:"provider_measurement"`
		Fallback      string `json:"fallback_binding"`
		ProtectedZone string `json:"protected_zone"`
		MissedContext string `json:"missed_context"`
	} `json:"evidence_levels"`
	Sample   sample `json:"sample_adequacy"`
	Boundary fixed  `json:"claim_boundary"`
}

type sample struct {
	TaskCount int      `json:"matched_task_count"`
	Rows      int      `json:"profiled_row_count"`
	Tasks     []string `json:"task_class_labels"`
	Policy    string   `json:"policy_status"`
}

// addProfile adds the review, and withdraws every permission to claim that the report holds.
func (r *Summary) addProfile(findings []ProfileFinding) {
	r.Profiles = &profiles{r.review(findings)}
	r.setPublicStatus(evaluationOnly + "_not_public_claim")
	r.Replay.GatesAllow = false
	ready := &r.Readiness
	ready.Allowed, ready.Status, ready.Reason, ready.Blocking = false, r.PublicStatus, evaluationOnly, append(ready.Blocking, evaluationOnly)
	for i := range r.Pairs {
		r.Pairs[i].Boundary.claimGates, r.Pairs[i].Boundary.Profile = claimGates{}, ImageProfile
	}
}

func (r *Summary) review(findings []ProfileFinding) imageReview {
	measured := every(findings, func(f ProfileFinding) bool { return f.TokensMeasured && f.CostMeasured() })
	sound := every(findings, func(f ProfileFinding) bool { return f.Success && f.ExternalTokensMeasured && f.ExternalCostMeasured })
	protected := every(findings, func(f ProfileFinding) bool { return f.ZonesProtected })
	reviewed := every(findings, func(f ProfileFinding) bool { return f.NothingMissed })
	recoverable := every(findings, func(f ProfileFinding) bool { return !f.Omits || f.FallbackVerified })
	noPairHas := func(gate string) bool { return countOf(r.Pairs, func(p pair) bool { return p.Gate == gate }) == 0 }

	tasks := sortedDistinct(findings, func(f ProfileFinding) string { return f.Task })
	review := imageReview{
		Schema: "contextguard.bench.image-context-pack-readiness.v1", EvaluationOnly: true, Tasks: len(tasks),
		Sample: sample{len(tasks), len(findings), tasks, "not_defined_for_promotion"}, Boundary: fixed(imageBoundary),
	}
	for _, gate := range []struct {
		id     string
		passed bool
	}{
		{"profile_and_prompt_binding", true}, // otherwise the batch would have been rejected
		{"protected_zone_deny_review", protected},
		{"exact_text_fallback_binding", recoverable},
		{"missed_context_review", reviewed},
		{"human_correction_consistency", true}, // otherwise the batch would have been rejected
		{correctionsRegression, noPairHas(correctionsRegression)},
		{failureRateRegression, noPairHas(failureRateRegression)},
		{"generic_matched_success_and_measurement", measured && sound && r.pairsAre(findings) && every(r.Comparisons, comparison.passes)},
		{"evaluation_only_promotion_boundary", true}, // addProfile withdraws every claim
	} {
		review.GateIDs = append(review.GateIDs, gate.id)
		if !gate.passed {
			review.Blocking = append(review.Blocking, gate.id)
		}
	}
	review.Status = either(len(review.Blocking) > 0, "blocked", "ready_for_bounded_pilot_review")
	levels := &review.Levels
	levels.Provider, levels.ProtectedZone = either(measured, "measured", "unmeasured"), either(protected, "review_attested", "failed")
	levels.MissedContext, levels.Fallback = either(reviewed, "reviewed", "missing"), "missing"
	if recoverable && slices.ContainsFunc(findings, func(f ProfileFinding) bool { return f.Omits }) {
		levels.Fallback = attested
	} else if slices.ContainsFunc(findings, func(f ProfileFinding) bool { return f.Omits && f.HasProjection && !f.FallbackVerified }) {
		levels.Fallback = "failed"
	}
	return review
}

// pairsAre reports whether the report's pairs are exactly the profiled runs of the candidates.
func (r *Summary) pairsAre(findings []ProfileFinding) bool {
	wanted := map[Key]bool{}
	for _, f := range findings {
		if key := f.Stored(); key.Variant != r.Baseline {
			wanted[key] = true
		}
	}
	return len(wanted) == len(r.Pairs) && every(r.Pairs, func(p pair) bool { return wanted[Key{Task: p.Task, Variant: p.Variant}] })
}
