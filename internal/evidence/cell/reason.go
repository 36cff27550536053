package cell

import (
	"cmp"
	"strings"
)

// Reason says why a cell is not valid: a code, optionally followed by ":detail".
type Reason string

// Codes on the solve axis.
const (
	Interrupted         Reason = "interrupted"
	LaunchFailed        Reason = "launch_failed"
	Stall               Reason = "stall"
	ProviderUnavailable Reason = "provider_unavailable"
	ProviderRefused     Reason = "provider_refused"
	SetAside            Reason = "set_aside"
	ZeroWork            Reason = "zero_work"
	ModelMismatch       Reason = "model_mismatch"
	EffortMismatch      Reason = "effort_mismatch"
	ArmNotDelivered     Reason = "arm_not_delivered"
	ArmContaminated     Reason = "arm_contaminated"
	RouteMismatch       Reason = "route_mismatch"
	HookFault           Reason = "hook_fault"
	AddonFailed         Reason = "addon_failed"
	CandidateModified   Reason = "candidate_modified"
	ProtocolError       Reason = "protocol_error"
	CheckerFault        Reason = "checker_fault"
)

// Codes on the cost axis.
const (
	UsageMissing   Reason = "usage_missing"
	UsageUnmetered Reason = "usage_unmetered"
	Unpriced       Reason = "unpriced"
)

// Codes that only other tools' results have. All are on the solve axis.
const (
	Malformed     Reason = "malformed_payload"
	NoReward      Reason = "no_reward"
	RewardInvalid Reason = "reward_invalid"
	SandboxFault  Reason = "sandbox_fault"
)

// ChangeUnused is a reason for canaries only: in a cell, use is the agent's own choice.
const ChangeUnused Reason = "change_unused"

// Interruptions that a rule singles out.
const (
	AgentKilled   Reason = Interrupted + ":agent_killed"
	CheckerKilled Reason = Interrupted + ":checker_killed"
	UnknownSpend  Reason = Interrupted + ":unknown_spend"
)

// causes says more than their code for some reasons with a detail.
var causes = map[Reason]string{
	AgentKilled:                           "the agent was killed",
	UnknownSpend:                          "spend that is only estimated used up the attempt's cap",
	CheckerKilled:                         "the checker was killed, and could not be run again on the same files",
	Interrupted + ":held_back":            "the agent gave up on a request that had waited for room under a cap",
	Interrupted + ":disk_full":            "the disk was full",
	Interrupted + ":folders_gone":         "the attempt's folders vanished",
	Interrupted + ":suspended":            "the run was suspended",
	Interrupted + ":machine_error":        "this machine could not read, write or start something",
	ProviderUnavailable + ":gateway_page": "a gateway answered with its own error page",
}

var meanings = map[Reason]string{
	Interrupted:         "something other than the agent cut the attempt off",
	LaunchFailed:        "the agent could not start",
	Stall:               "a reply went silent",
	ProviderUnavailable: "the provider kept failing",
	ProviderRefused:     "the provider refused the key, or the balance or the usage window is used up",
	SetAside:            "a usage window cut its block, so all the arms run again",
	ZeroWork:            "no model request was answered",
	ModelMismatch:       "another model answered than the arm's",
	EffortMismatch:      "the main loop did not ask for the arm's effort",
	ArmNotDelivered:     "the first request lacks what the arm expects",
	ArmContaminated:     "the first request holds what only another arm expects",
	CheckerFault:        "the checker could not judge",
	RouteMismatch:       "the gateway's binding is missing or is not the arm's route",
	HookFault:           "a hook broke",
	AddonFailed:         "an MCP server, plugin, skill or proxy did not work",
	CandidateModified:   "the pinned tool changed",
	ProtocolError:       "the agent's output contradicts itself",
	ChangeUnused:        "an expected hook or tool was not used",
	UsageMissing:        "a reply's final usage never came",
	UsageUnmetered:      "the agent reports spend that the meter never saw",
	Unpriced:            "something billable has no rate",
}

// With returns the code with a detail.
func (r Reason) With(detail string) Reason {
	if detail == "" {
		return r
	}
	return r + ":" + Reason(detail)
}

// Code returns the reason without its detail.
func (r Reason) Code() Reason {
	code, _, _ := strings.Cut(string(r), ":")
	return Reason(code)
}

// Meaning explains the reason in a few words. It is empty for an unknown code.
func (r Reason) Meaning() string { return cmp.Or(causes[r], meanings[r.Code()]) }

// OnCostAxis reports whether only the spend is in doubt. An unknown code is on the solve axis.
func (r Reason) OnCostAxis() bool {
	code := r.Code()
	return code == UsageMissing || code == UsageUnmetered || code == Unpriced
}
