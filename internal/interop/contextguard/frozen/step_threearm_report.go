package frozen

import (
	"slices"

	"paircheck/internal/base/digest"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/history"
)

// reportHeader holds the fields that the report and the invalid-study decision share. This study never allows a claim.
type reportHeader struct {
	Schema       string            `json:"schema_version"`
	Version      string            `json:"study_version"`
	Decision     string            `json:"decision"`
	Manifest     digest.Hash       `json:"manifest_sha256"`
	Descriptive  bool              `json:"descriptive_only"`
	ClaimAllowed bool              `json:"claim_allowed"`
	Claim        opt.Value[string] `json:"claim"`
}

func newReportHeader(d design, decision, schema string) reportHeader {
	return reportHeader{Schema: "contextguard.bench." + schema, Version: "v2", Decision: decision, Manifest: d.hash(), Descriptive: true}
}

type threeArmReport struct {
	reportHeader
	Records  int `json:"record_count"`
	Initial  int `json:"initial_provider_calls"`
	Retries  int `json:"retry_provider_calls"`
	Canaries int `json:"discarded_canary_provider_calls"`
	States   struct {
		Unneeded int `json:"not_needed,omitzero"`
		Terminal int `json:"terminal"`
	} `json:"identity_state_counts"`
	Inference SignFlip            `json:"binary_inference"`
	Effects   Effects             `json:"effects"`
	Observers map[string]observer `json:"observers"`
	Readiness struct {
		Ready       bool     `json:"claim_ready"`
		Descriptive bool     `json:"descriptive_only"`
		Allowed     bool     `json:"claim_allowed"`
		Unmet       []string `json:"unmet_gates"`
	} `json:"claim_readiness"`
	Provenance provenance `json:"provenance"`
}

type observer struct {
	Available bool               `json:"available"`
	Value     opt.Value[float64] `json:"value"`
	Reason    opt.Value[string]  `json:"reason"`
}

type provenance struct {
	Source          string      `json:"source"`
	SuccessSource   string      `json:"success_source"`
	TrustsProvider  bool        `json:"provider_success_boolean_trusted"`
	Agent           digest.Hash `json:"cli_binding_sha256"`
	Auth            digest.Hash `json:"auth_context_sha256"`
	AgentVersion    digest.Hash `json:"cli_version_stdout_sha256"`
	Backend         string      `json:"backend_revision"`
	Model           string      `json:"model_revision"`
	Canaries        digest.Hash `json:"canary_evidence_sha256"`
	CanaryDiscarded bool        `json:"canary_discarded_from_analysis"`
}

func reportThreeArms(d design, run *history.Run, a attemptTally, scores Scores) threeArmReport {
	absent, host := observer{Reason: opt.Of("observer_absent")}, run.Manifest.Arms[0]
	r := threeArmReport{
		reportHeader: newReportHeader(d, "P1-F", "study-report.v4"),
		Records:      len(a.slots), Initial: len(a.outcomes), Retries: len(a.slots) - len(a.outcomes), Canaries: len(a.canaries),
		Inference: signFlipOf(d.Tasks, a.outcomes, d.Margin), Effects: effectsOf(d.Tasks, a.outcomes, scores),
		Observers: map[string]observer{"correction": absent, "retrieval": absent, "shifted_cost": absent},
		Provenance: provenance{
			Source: "direct_cli_plus_bound_checker", SuccessSource: "metered_usage_and_bound_checker", Agent: host.Program.Tree,
			Auth: digest.OfText(string(host.Provider.URL), string(host.Login)), AgentVersion: digest.OfText(string(host.Program.Version)),
			Backend: "unavailable", Model: "unavailable", Canaries: evidenceOf(a.canaries).Hash.Or(""), CanaryDiscarded: true,
		},
	}
	r.States.Unneeded, r.States.Terminal = a.unneeded, len(a.slots)
	r.Readiness.Descriptive, r.Readiness.Unmet = true, []string{"power"}
	if point := r.Effects.Correction.Point; point.Known() {
		r.Observers["correction"] = observer{Available: true, Value: point}
	}
	return r
}

// decision says that the study is invalid, and why.
type decision struct {
	reportHeader
	StopReason    string                 `json:"stop_reason"`
	AttemptSchema string                 `json:"attempt_schema_version"`
	Consumed      int                    `json:"consumed_identity_count"`
	Accounted     int                    `json:"accounted_identity_count"`
	Ambiguous     []identityState        `json:"ambiguous_identities"`
	FailedCanary  *[]identityState       `json:"failed_canary_identities,omitzero"`
	FailedTasks   *[]identityState       `json:"failed_analytic_identities,omitzero"`
	Ledgers       map[string]evidence    `json:"ledgers"`
	Canaries      opt.Value[digest.Hash] `json:"canary_evidence_sha256"`
}

type identityState struct {
	Arm        string         `json:"arm"`
	ID         digest.Hash    `json:"run_id"`
	State      string         `json:"state"`
	Task       string         `json:"task_id,omitzero"`
	Repetition opt.Value[int] `json:"repetition,omitzero"`
	Attempt    opt.Value[int] `json:"attempt,omitzero"`
	Status     status         `json:"terminal_status,omitzero"`
}

// evidence describes some attempts' receipts, as lines of canonical JSON.
type evidence struct {
	Bytes   int                    `json:"bytes"`
	Records int                    `json:"record_count"`
	Hash    opt.Value[digest.Hash] `json:"sha256"`
}

func evidenceOf(slots []slot) evidence {
	if len(slots) == 0 {
		return evidence{}
	}
	var lines []byte
	for _, s := range slots {
		lines = append(lines, canonical(s.attempt.Receipt)...)
	}
	return evidence{len(lines), len(slots), opt.Of(digest.Of(lines))}
}

func decide(d design, a attemptTally) decision {
	result := decision{
		reportHeader: newReportHeader(d, "P1-X", "study-invalid-decision.v1"), AttemptSchema: "contextguard.bench.study-attempt.v4",
		Ledgers: map[string]evidence{"attempts": evidenceOf(a.slots), "canary_events": evidenceOf(a.canaries)},
	}
	inCanary, slots := slices.ContainsFunc(a.canaries, slot.isFault), a.slots
	if inCanary {
		slots = a.canaries
	}
	var faults []identityState
	for _, s := range slots {
		id := identityState{Arm: s.Arm, ID: s.id, State: "launched"}
		if !inCanary {
			id.Task, id.Repetition, id.Attempt = s.Task, opt.Of(s.Repetition), opt.Of(s.number)
		}
		switch s.status {
		case ambiguous:
			result.Ambiguous = append(result.Ambiguous, id)
		case invalid:
			id.State = "terminal"
			if !inCanary {
				id.Status = invalid
			}
			faults = append(faults, id)
		default:
		}
	}
	result.Consumed = len(slots)
	reasons := [2]string{"failed_canary_terminal_evidence", "ambiguous_canary_process_state"}
	if inCanary {
		result.Accounted, result.FailedCanary = len(slots)-len(result.Ambiguous), &faults
	} else {
		reasons = [2]string{"terminal_analytic_infrastructure_invalid", "ambiguous_analytic_process_state"}
		result.Accounted, result.FailedTasks, result.Canaries = a.accounted(), &faults, evidenceOf(a.canaries).Hash
	}
	result.StopReason = reasons[min(len(result.Ambiguous), 1)]
	return result
}

// summary is what the actions canary, run and resume print.
type summary struct {
	Calls     int         `json:"provider_process_calls"`
	Launched  int         `json:"launched_identities,omitzero"`
	Accounted int         `json:"accounted_identities,omitzero"`
	Discarded int         `json:"discarded_provider_calls,omitzero"`
	Canaries  digest.Hash `json:"canary_evidence_sha256,omitzero"`
}

func summarize(action string, before, after attemptTally) summary {
	if action == "canary" {
		return summary{Calls: len(after.canaries) - len(before.canaries), Discarded: len(after.canaries), Canaries: evidenceOf(after.canaries).Hash.Or("")}
	}
	return summary{Calls: len(after.slots) - len(before.slots), Launched: len(after.slots), Accounted: after.accounted()}
}
