package bench

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"paircheck/internal/base/opt"
	"paircheck/internal/base/problem"
	"paircheck/internal/base/textfile"
	"paircheck/internal/interop/contextguard"
)

const maxEvidenceBytes = 5_000_000

// readEvidence reads the file at path, which errors call name. They quote nothing of its content.
func readEvidence(path, name string) (rows []contextguard.ProfileRow, err error) {
	text, err := textfile.Read(path, maxEvidenceBytes)
	if err != nil {
		cause := strings.ReplaceAll(err.Error(), path, name)
		return nil, problem.New("cannot read the evidence: "+cause, "give --evidence-jsonl a UTF-8 file of at most 5 MB")
	}
	number := 0
	for line := range bytes.Lines(text) {
		number++
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		row, err := parseLine(line, problem.Pos{File: name, Line: number})
		if err != nil {
			return nil, err
		}
		rows = append(rows, row)
	}
	if len(rows) == 0 {
		return nil, problem.At(problem.Pos{File: name}, "there are no rows of evidence", "write one JSON object a line, for each task and variant")
	}
	return rows, nil
}

// line is one row of evidence, and the first thing that is wrong with it.
type line struct {
	contextguard.Fields
	pos problem.Pos
	err error
}

func parseLine(text []byte, pos problem.Pos) (contextguard.ProfileRow, error) {
	const fix = "write each row as one object on one line, without NaN, comments or a trailing comma"
	if syntax := contextguard.FindSyntaxError(text); syntax != nil {
		return contextguard.ProfileRow{}, problem.At(pos, fmt.Sprintf("the line is not one JSON object: at column %d, %s", syntax.Column, syntax.Cause), fix)
	}
	if !gjson.ParseBytes(text).IsObject() {
		return contextguard.ProfileRow{}, problem.At(pos, "the line is not one JSON object", fix)
	}
	l := &line{Fields: contextguard.FieldsOf(gjson.ParseBytes(text)), pos: pos}
	l.require(l.text("schema_version") == contextguard.EvidenceSchema, "schema_version must be "+contextguard.EvidenceSchema)
	row := contextguard.ProfileRow{Result: l.result(), Declared: l.Set("evaluation_profile"), Controls: contextguard.FieldsOf(l.Fields["evaluation_controls"])}
	switch {
	case l.err != nil:
		return row, l.err
	case row.Declared && l.Fields["evaluation_profile"].Str != contextguard.ImageProfile:
		return row, contextguard.RejectProfile(contextguard.SchemaInvalid, pos.Line, "evaluation_profile must be "+contextguard.ImageProfile)
	case l.Set("evaluation_controls") && row.Controls == nil:
		return row, contextguard.RejectProfile(contextguard.SchemaInvalid, pos.Line, "evaluation_controls must be an object")
	}
	return row, nil
}

func (l *line) result() contextguard.Result {
	l.lift("tokens", "input_tokens", "output_tokens", "cache_read", "cache_creation")
	l.alias("cost_usd", "primary_cost_usd")
	l.alias("cost_measured", "primary_cost_measured")
	r := contextguard.Result{
		Key:          contextguard.Key{Task: l.required("task_id"), Variant: l.required("variant")},
		AgentVersion: "evidence-replay", Model: l.text("model"), Effort: l.text("effort"), Replay: l.provenance(),
		Success: l.flag("success"), Corrections: l.count("corrections"),
		Tokens: contextguard.Tokens{
			Input: l.count("input_tokens"), Output: l.count("output_tokens"), CacheRead: l.count("cache_read"), CacheCreation: l.count("cache_creation"),
		},
		ProviderCached: l.count("provider_cached_tokens"), ProviderCachedMeasured: l.flag("provider_cached_tokens_measured"),
		Cost:           contextguard.USD(l.number("cost_usd", contextguard.MaxDollars)),
		ExternalTokens: l.count("external_tokens"), ExternalTokensMeasured: l.flag("external_tokens_measured"),
		ExternalCost: contextguard.USD(l.number("external_cost_usd", contextguard.MaxDollars)), ExternalCostMeasured: l.flag("external_cost_measured"),
		WallSeconds: l.number("wall_time_seconds", contextguard.MaxSeconds), Turns: l.count("turns"), HookTriggers: l.count("hook_triggers"),
		BytesBefore: l.count("bytes_before"), BytesAfter: l.count("bytes_after"), ArtifactsUsed: l.count("artifacts_used"),
	}
	l.require(l.Set("success"), "success must be true or false")
	l.require(!r.ExternalCostMeasured || r.ExternalTokens == 0 || l.Set("external_cost_usd"), "a measured cost of external tokens needs external_cost_usd")
	r.Notes = cmp.Or(l.text("notes"), "evidence replay ("+r.Replay.SourceType+")")

	// Only a provider's export can vouch for a number. Other sources' flags are passed over.
	tokensMeasured, costMeasured := l.flag("primary_tokens_measured"), l.flag("cost_measured")
	if r.Replay.SourceType == providerExport {
		l.require(r.Replay.ProviderComplete || !tokensMeasured && !costMeasured,
			"a measured provider_export needs provider_name, capture_command_or_export_id and a claim_scope such as "+providerScopes[0])
		l.require(!tokensMeasured || l.Set("input_tokens") && l.Set("output_tokens"), "measured tokens need input_tokens and output_tokens")
		l.require(!costMeasured || l.Set("cost_usd"), "a measured cost needs cost_usd")
		r.TokensMeasured = tokensMeasured
		if costMeasured {
			r.CostProvenance = contextguard.ProviderExport
		}
	}
	if metrics := l.Fields["self_hosted_metrics"]; metrics.Exists() {
		r.SelfHosted = contextguard.ParseSelfHosted([]byte(metrics.Raw), "evidence_jsonl.self_hosted_metrics")
		l.require(r.SelfHosted != nil, "self_hosted_metrics needs a valid latency_ms, peak_memory_mb or quality_score")
	}
	return r
}

const providerExport = "provider_export"

var providerScopes = []string{"provider_measured_matched_task", "provider_measured_matched_task_public_claim", "hosted_api_provider_measured_matched_task"}

func (l *line) provenance() *contextguard.Replay {
	if l.Set("provenance") { // these two then count only inside it
		delete(l.Fields, "provider_name")
		delete(l.Fields, "claim_scope")
	}
	l.lift("provenance", "evidence_source_type", "provider_name", "capture_command_or_export_id", "claim_scope")
	p := &contextguard.Replay{
		SourceType: l.required("evidence_source_type"), ClaimScope: l.required("claim_scope"),
		Provider: opt.UnlessEmpty(l.text("provider_name")), Capture: opt.UnlessEmpty(l.text("capture_command_or_export_id")),
		ExplicitNotes: l.text("notes") != "", Line: l.pos.Line,
	}
	l.require(slices.Contains([]string{providerExport, "manual_audit", "synthetic_fixture"}, p.SourceType),
		"evidence_source_type must be provider_export, manual_audit or synthetic_fixture")
	p.ProviderComplete = p.SourceType == providerExport && p.Provider.Known() && p.Capture.Known() && slices.Contains(providerScopes, p.ClaimScope)
	return p
}

func (l *line) require(holds bool, cause string) {
	if !holds && l.err == nil {
		l.err = problem.At(l.pos, cause, "correct this row of evidence; nothing was written")
	}
}

// lift lets the members of a nested object overrule those of the row.
func (l *line) lift(object string, names ...string) {
	inner := contextguard.FieldsOf(l.Fields[object])
	l.require(inner != nil || !l.Set(object), object+" must be an object")
	for _, name := range names {
		if inner[name].Exists() {
			l.Fields[name] = inner[name]
		}
	}
}

func (l *line) alias(name, other string) {
	if !l.Fields[name].Exists() {
		l.Fields[name] = l.Fields[other]
	}
}

func (l *line) text(name string) string {
	l.require(!l.Set(name) || l.Fields[name].Type == gjson.String, name+" must be text")
	return contextguard.CleanText(l.Fields[name].Str)
}

func (l *line) required(name string) string {
	text := l.text(name)
	l.require(text != "", name+" is missing or empty")
	return text
}

func (l *line) flag(name string) bool {
	l.require(!l.Set(name) || l.Fields[name].IsBool(), name+" must be true or false")
	return l.Fields[name].Bool()
}

func (l *line) number(name string, limit float64) float64 {
	value := l.Fields[name]
	if l.Set(name) && (value.Type != gjson.Number || value.Num < 0 || value.Num > limit) {
		l.require(false, fmt.Sprintf("%s must be a number from 0 to %.0f", name, limit))
	}
	return max(0, value.Num) // not -0
}

func (l *line) count(name string) int64 { return int64(l.number(name, contextguard.MaxCount)) }
