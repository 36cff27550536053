package contextguard

import (
	"slices"
	"strings"

	"paircheck/internal/base/lazy"
)

const (
	defaultOn    = "default-on"
	advisory     = "advisory"
	experimental = "experimental"
	rework       = "reject/rework"
)

// technique is a way to save tokens. A pair belongs to it if its task's or its variant's name holds one of the words.
type technique struct{ id, label, ceiling, taskWords, variantWords string }

const compression = "optional_compression"

var techniques = []technique{
	{"trimming", "Trimming / digest output", defaultOn, "trim digest long_log_analysis output_transform sanitize_output", "trim digest sanitize brief"},
	{"artifact_escrow", "Artifact escrow / receipt handles", defaultOn,
		"artifact receipt escrow output_sandbox response_sandbox", "artifact receipt escrow output_sandbox response_sandbox"},
	{"tool_pruning", "Tool/MCP schema pruning", defaultOn,
		"tool_schema tool_prune tool_pruning mcp_schema defer_report", "tool_schema tool_prune tool_pruning mcp defer"},
	{"cache_advice", "Cache layout advice", advisory, "cache_layout cache_advice cache_score provider_cache", "cache"},
	{"adaptive_k", "Adaptive-k context packing", advisory, "adaptive top_k context_pack", "adaptive top_k"},
	{compression, "Optional compression", advisory, "compress context_diff", "compress context_diff"},
}

var separators = lazy.Regexp(`[^a-z0-9]+`)

func mentions(name, words string) bool {
	name = separators().ReplaceAllString(strings.ToLower(name), "_")
	return slices.ContainsFunc(strings.Fields(words), func(word string) bool { return strings.Contains(name, word) })
}

func (t technique) byTask(p pair) bool { return mentions(p.Task, t.taskWords) }
func (t technique) covers(p pair) bool { return t.byTask(p) || mentions(p.Variant, t.variantWords) }

// matrix says which techniques the pairs would justify switching on.
type matrix struct {
	Schema        string   `json:"schema_version"`
	Classes       []string `json:"classification_set"`
	From          string   `json:"generated_from"`
	ReportingOnly bool     `json:"reporting_only"`
	ClaimStatus   string   `json:"claim_status_observed"`
	PublicClaim   bool     `json:"public_claim_allowed"`
	Boundary      fixed    `json:"claim_boundary"`
	Lanes         []lane   `json:"lanes"`
	Summary       struct {
		Lanes     int            `json:"lane_count"`
		Counts    map[string]int `json:"classification_counts"`
		Unmatched []string       `json:"unmatched_variants"`
	} `json:"summary"`
}

type lane struct {
	ID            string     `json:"lane"`
	Label         string     `json:"label"`
	Class         string     `json:"classification"`
	Ceiling       string     `json:"policy_ceiling"`
	Clamped       bool       `json:"policy_clamped"`
	Method        string     `json:"lane_match_method"`
	TaskCount     int        `json:"matched_task_count"`
	Tasks         []string   `json:"matched_tasks"`
	Variants      []string   `json:"matched_variants"`
	Gate          string     `json:"quality_gate"`
	Gates         []string   `json:"quality_gates"`
	TokenEvidence string     `json:"token_evidence"`
	CostEvidence  string     `json:"shifted_cost_evidence"`
	ByteEvidence  string     `json:"byte_proxy_evidence"`
	Claims        claimGates `json:"matched_pair_claim_gates"`
	PublicClaim   bool       `json:"public_claim_allowed"`
	Reasons       []string   `json:"reason_codes"`
	Boundary      fixed      `json:"claim_boundary"`
}

func (r *Summary) matrix() matrix {
	m := matrix{
		Schema: "contextguard.bench.default-matrix.v1", Classes: []string{defaultOn, advisory, experimental, rework},
		From: "matched_pair_evidence", ReportingOnly: true, ClaimStatus: r.ClaimStatus, Boundary: fixed(matrixBoundary),
	}
	for _, t := range techniques {
		m.Lanes = append(m.Lanes, t.lane(slices.DeleteFunc(slices.Clone(r.Pairs), func(p pair) bool { return !t.covers(p) })))
	}
	m.Summary.Lanes, m.Summary.Counts = len(m.Lanes), map[string]int{}
	for _, class := range m.Classes {
		m.Summary.Counts[class] = countOf(m.Lanes, func(l lane) bool { return l.Class == class })
	}
	m.Summary.Unmatched = firstTwenty(sortedDistinct(r.Pairs, func(p pair) string {
		return either(slices.ContainsFunc(techniques, func(t technique) bool { return t.covers(p) }), "", p.Variant)
	}))
	return m
}

func (t technique) lane(pairs []pair) lane {
	tasks := distinct(pairs, func(p pair) string { return p.Task })
	l := lane{
		ID: t.id, Label: t.label, Ceiling: t.ceiling, Boundary: fixed(laneBoundary),
		Method: "absent", Gate: "insufficient_evidence", Gates: sortedDistinct(pairs, func(p pair) string { return p.Gate }),
		TaskCount: len(tasks), Tasks: firstTwenty(tasks), Variants: firstTwenty(distinct(pairs, func(p pair) string { return p.Variant })),
		Claims: claimGates{every(pairs, pair.allowsTokenClaim), every(pairs, pair.allowsCostClaim)},
	}
	if len(pairs) > 0 {
		l.Method = either(slices.ContainsFunc(pairs, t.byTask), "exact_key", "name_heuristic")
		l.Gate = either(len(l.Gates) == 1, l.Gates[0], "mixed")
	}
	tokens := each(pairs, func(p pair) number { return p.Delta.TokenSaving })
	cost := each(pairs, func(p pair) number { return p.Delta.CostSaving })
	bytes := each(pairs, func(p pair) number { return p.Delta.Bytes })
	switch {
	case tokens.allPositive():
		l.TokenEvidence = "measured_positive"
	case tokens.count() > 0:
		l.TokenEvidence = either(tokens.anyNegative(), "measured_regression", "measured_incomplete_or_mixed")
	default:
		l.TokenEvidence = either(bytes.anyNegative(), "byte_proxy_only", "unavailable")
	}
	l.CostEvidence = either(cost.anyNegative(), "measured_regression", either(cost.complete(), "measured_non_regression", "unavailable"))
	l.ByteEvidence = either(bytes.anyNegative(), "observed_positive", either(bytes.count() > 0, "observed_non_positive", "unavailable"))

	l.Class, l.Reasons = l.classify(tokens, cost, bytes)
	if t.id == compression && l.Class == advisory && tokens.count() == 0 {
		l.Class, l.Reasons = experimental, append(l.Reasons, "optional_compression_requires_provider_token_evidence_for_advisory")
	}
	l.Clamped = l.Class == defaultOn && t.ceiling != defaultOn
	if l.Clamped {
		l.Class, l.Reasons = t.ceiling, append(l.Reasons, "policy_ceiling_"+t.ceiling)
	}
	return l
}

func (l lane) classify(tokens, cost, bytes series) (class string, reasons []string) {
	failed := distinct(l.Gates, func(gate string) string { return either(gate == pass, "", "quality_gate_"+gate) })
	switch {
	case l.TaskCount == 0:
		return experimental, []string{"no_matched_lane_evidence"}
	case len(failed) > 0:
		return rework, failed
	case tokens.anyNegative():
		return rework, []string{"measured_token_regression"}
	case cost.anyNegative():
		return rework, []string{"measured_shifted_cost_regression"}
	case tokens.allPositive() && l.Claims.Tokens && l.Claims.Cost:
		return defaultOn, []string{"quality_pass_measured_token_and_shifted_cost_non_regression"}
	case tokens.allPositive() && l.Claims.Tokens:
		return advisory, []string{"quality_pass_measured_token_savings_shifted_cost_unproven"}
	case bytes.anyNegative():
		return advisory, []string{"quality_pass_byte_proxy_only"}
	}
	return experimental, []string{"quality_pass_but_no_positive_measured_or_proxy_savings"}
}
