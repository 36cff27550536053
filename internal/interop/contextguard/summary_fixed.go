package contextguard

const (
	caveat = "claim_status compares averages over solved tasks and allows for no noise, so it can call two equal variants a saving. " +
		"paircheck_verdict has the bounds, and counts what failed runs spent. Bytes, wall time and cached tokens are diagnostics only."
	readinessReason = "No gate here tests whether a saving is more than noise. Before publishing one, see that claim_allowed is true and that paircheck's verdict is a saving too."
	matrixReason    = "A lane's class is advice for a reviewer. It switches nothing on and supports no claim."
	imageReason     = "The profile checks that imported records agree with each other. It opens no image, vouches for no author, and permits a pilot review at most."
)

// contract describes the CSV to a program that reads the report.
type contract struct {
	Schema    string   `json:"schema_version"`
	Columns   []string `json:"csv_columns"`
	Unchanged bool     `json:"csv_schema_unchanged"`
	Change    fixed    `json:"csv_schema_change"`
	Captured  fixed    `json:"captured_fields"`
	Eligible  fixed    `json:"claim_eligible_fields"`
	ProxyOnly fixed    `json:"proxy_only_fields"`
	Missing   []string `json:"missing_future_run_identity_fields"`
	Boundary  fixed    `json:"claim_boundary"`
}

func newContract() contract {
	return contract{
		Schema: "contextguard.bench.measurement-baseline.v2", Columns: Columns(),
		Change: fixed(`{"change_type": "append_only_column", "added_columns": ["primary_cost_provenance"], "removed_columns": [],
			"migration": "start_new_csv_or_migrate_exact_header_before_append"}`),
		Captured: fixed(`{
			"latency": ["wall_time_seconds"],
			"primary_cost": ["cost_usd", "cost_measured", "primary_cost_provenance"],
			"primary_token_buckets": ["input_tokens", "output_tokens", "cache_read", "cache_creation", "total_tokens", "primary_tokens_measured"],
			"provider_cache_telemetry": ["provider_cached_tokens", "provider_cached_tokens_measured"],
			"quality_and_result": ["success", "corrections", "notes"],
			"run_configuration": ["model", "effort", "claude_version"],
			"shifted_cost_accounting": ["external_tokens", "external_tokens_measured", "external_cost_usd", "external_cost_measured", "total_cost_with_shift_usd"],
			"task_identity": ["task_id", "variant"],
			"tooling_and_proxy_metrics": ["turns", "hook_triggers", "bytes_before", "bytes_after", "artifacts_used"]}`),
		Eligible: fixed(`{
			"token_savings": ["both sides solved the task", "both sides have measured tokens", "quality_gate=pass"],
			"shifted_cost_savings": ["both sides solved the task", "both sides have a measured cost", "any external tokens have a measured cost", "quality_gate=pass"]}`),
		ProxyOnly: fixed(`{"byte_metrics": ["bytes_before", "bytes_after"], "token_proxy": "` + proxyOnly + `",
			"provider_cache": "diagnostic_telemetry_not_contextguard_token_reduction"}`),
		Missing: []string{"repo_revision", "agent_harness", "feature_flags", "provider_name", "success_command_identity"},
		Boundary: fixed(`{"descriptive_contract_only": true, "enables_savings_claims_by_itself": false, "raw_proxy_estimates_are_not_hosted_api_token_savings": true,
			"requires_matched_successful_tasks": true, "requires_shifted_cost_accounting_for_cost_claims": true}`),
	}
}

const (
	readinessBoundary = `{"id": "public_claim_readiness_authoritative_release_gate", "reason": "` + readinessReason + `",
		"claim_allowed_field": "public_claim_readiness.claim_allowed", "reporting_only": true, "unsupported_claims_forbidden": true,
		"fixed_percent_savings_claim_without_matched_provider_report_forbidden": true,
		"hosted_api_cost_savings_claim_without_claim_allowed_forbidden": true, "hosted_api_token_savings_claim_without_claim_allowed_forbidden": true,
		"requires_confidence_and_failure_notes": true, "requires_matched_successful_tasks": true, "requires_provider_export_provenance": true,
		"requires_provider_measured_tokens_and_cost": true, "requires_quality_non_inferiority": true, "requires_shifted_cost_accounting": true}`
	matrixBoundary = `{"id": "default_matrix_reporting_only_not_runtime_default_or_savings_claim", "reason": "` + matrixReason + `",
		"changes_runtime_defaults": false, "hosted_api_cost_savings_claim_allowed": false, "hosted_api_token_savings_claim_allowed": false,
		"public_claims_must_use_report_claim_status_and_matched_pair_evidence": true, "reporting_only": true}`
	laneBoundary = `{"classification_is_reporting_only": true, "hosted_api_savings_claim_allowed": false,
		"requires_report_claim_status_and_matched_pair_evidence": true}`
	imageBoundary = `{"id": "image_context_pack_evaluation_only_never_promotion_or_public_claim", "reason": "` + imageReason + `",
		"evaluation_only": true, "fallback_attestation_is_independently_verified": false, "fallback_attestation_label": "` + attested + `",
		"hosted_savings_claim_allowed": false, "promotion_authority": false, "public_claim_allowed": false, "runtime_authority": false,
		"protected_zone_evidence_is_review_attestation_not_semantic_proof": true}`
)
