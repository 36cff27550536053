package contextguard

import (
	"fmt"

	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
)

// EvidenceSchema versions both a line of the ledger and a line of evidence to replay.
const EvidenceSchema = "contextguard.bench.run-evidence.v1"

// Key names one task under one variant.
type Key struct{ Task, Variant string }

func (k Key) String() string { return k.Task + "/" + k.Variant }

// Stored returns the key as the CSV spells it.
func (k Key) Stored() Key { return Key{CSVCell(k.Task), CSVCell(k.Variant)} }

// Provenance says where a cost came from. The zero value is written as Unavailable.
type Provenance string

// The provenances. Only a provider's export counts as measured.
const (
	Unavailable    Provenance = "unavailable"
	ClientEstimate Provenance = "client_estimate"
	ProviderExport Provenance = "provider_export"
)

// Tokens are the four disjoint classes.
type Tokens struct{ Input, Output, CacheRead, CacheCreation int64 }

func (t Tokens) Total() int64 { return t.Input + t.Output + t.CacheRead + t.CacheCreation }

// Result is one run. The format keeps a number even where nobody vouches for it, so "measured" is a
// flag beside the number and not an opt.Value.
type Result struct {
	Key
	AgentVersion, Model, Effort string
	Success                     bool
	Corrections                 int64
	Notes                       string

	Tokens                 Tokens
	TokensMeasured         bool
	ProviderCached         int64
	ProviderCachedMeasured bool
	Cost                   money.USD
	CostProvenance         Provenance

	ExternalTokens         int64
	ExternalTokensMeasured bool
	ExternalCost           money.USD
	ExternalCostMeasured   bool

	WallSeconds                                                 float64
	Turns, HookTriggers, BytesBefore, BytesAfter, ArtifactsUsed int64

	// These reach the ledger only.
	SelfHosted *SelfHosted
	Replay     *Replay
}

// CostMeasured reports whether the provider itself stated the cost.
func (r Result) CostMeasured() bool { return r.CostProvenance == ProviderExport }

// ShiftMeasured reports whether the cost is known together with all that was spent outside the agent.
func (r Result) ShiftMeasured() bool {
	return r.CostMeasured() && r.ExternalTokensMeasured && (r.ExternalTokens == 0 || r.ExternalCostMeasured)
}

func (r Result) provenance() Provenance {
	if r.CostProvenance == "" {
		return Unavailable
	}
	return r.CostProvenance
}

// Replay is where a replayed result came from.
type Replay struct {
	SourceType       string            `json:"evidence_source_type"`
	Provider         opt.Value[string] `json:"provider_name"`
	Capture          opt.Value[string] `json:"capture_command_or_export_id"`
	ClaimScope       string            `json:"claim_scope"`
	ProviderComplete bool              `json:"provider_export_provenance_complete"`
	ExplicitNotes    bool              `json:"explicit_notes"`
	Line             int               `json:"line_number"`
}

// What the ledger and the report both say of a replay.
const (
	ReplayMode     = "evidence_jsonl_replay"
	ReplayBoundary = "These rows were imported, not run. They support a public claim only if each one comes from a provider's export and every gate passes."
)

// Outcome is the line that tells a terminal how the run went. Only what was measured goes by its plain name.
func (r Result) Outcome() string {
	status, tokens, cost := "FAIL", "tokens=unknown", "cost=unavailable"
	if total := r.Tokens.Total(); r.TokensMeasured {
		tokens = fmt.Sprintf("tokens=%d", total)
	} else if total != 0 {
		tokens = fmt.Sprintf("tokens_unmeasured=%d", total)
	}
	if r.Success {
		status = "ok"
	}
	switch {
	case r.CostMeasured():
		cost = fmt.Sprintf("cost=$%.4f", r.Cost.Dollars())
	case r.CostProvenance == ClientEstimate:
		cost = fmt.Sprintf("cost_estimate=$%.4f", r.Cost.Dollars())
	case r.Cost != 0:
		cost = fmt.Sprintf("cost_unmeasured=$%.4f", r.Cost.Dollars())
	}
	return fmt.Sprintf("%s %s %s wall_time=%.3fs %s", status, tokens, cost, r.WallSeconds, CleanText(r.Notes))
}
