package bench

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"paircheck/internal/base/digest"
	"paircheck/internal/interop/contextguard"
)

// Every text that an author chooses holds PRIVATE, so that an echo shows.
const (
	plainTask    = `{"id": "PRIVATE-task", "prompt": "p", "model": "opus", "effort": "low"}`
	profiledTask = `{"id": "PRIVATE-task", "prompt": "p", "evaluation_profile": "` + contextguard.ImageProfile + `",
		"variant_prompt_files": {"baseline": "PRIVATE.md", "PRIVATE-variant": "PRIVATE.md"}}`
	plainRow = `{"schema_version": "` + contextguard.EvidenceSchema + `", "task_id": "PRIVATE-task", "variant": "PRIVATE-variant", "success": true, ` +
		`"provenance": {"evidence_source_type": "provider_export", "provider_name": "PRIVATE", "capture_command_or_export_id": "PRIVATE", ` +
		`"claim_scope": "provider_measured_matched_task"}, "tokens": {"input_tokens": 90, "output_tokens": 10}, "primary_tokens_measured": true, ` +
		`"cost_usd": 0.5, "cost_measured": true, "external_tokens_measured": true, "external_cost_measured": true}`
)

var profiledRow = edited(plainRow, `evaluation_profile="`+contextguard.ImageProfile+`"`, "evaluation_controls="+strings.Join(strings.Fields(`{
	"prompt_evidence": {"sha256": "`+string(digest.Of([]byte("PRIVATE prompt")))+`", "source_label": "PRIVATE"},
	"source_omission": {"present": false, "transform": "PRIVATE"},
	"exact_text_fallback": {"available": false, "verified": false, "receipt_id": "", "content_sha256": "", "retrieval_command": ""},
	"protected_zone_review": {"policy": "deny", "review_completed": true, "included_protected_regions": 0, "included_prompt_like_regions": 0,
		"reviewer_label": "PRIVATE", "review_note": "PRIVATE"},
	"missed_context_review": {"review_completed": true, "present": false, "correction_required": false, "summary": "PRIVATE"},
	"human_correction": {"count": 0, "reason": "None"},
	"provider_usage": {"primary_tokens_measured": true, "primary_cost_measured": true, "provider_called": true},
	"shifted_cost": {"external_tokens_measured": true, "external_cost_measured": true, "status": "measured"},
	"control_provenance": {"review_source": "PRIVATE", "verifier_label": "PRIVATE"}}`), " "))

// edited applies edits of the form path=json. A path alone is deleted.
func edited(row string, edits ...string) string {
	for _, edit := range edits {
		if path, value, sets := strings.Cut(edit, "="); sets {
			row = must(sjson.SetRaw(row, path, value))
		} else {
			row = must(sjson.Delete(row, path))
		}
	}
	return row
}

func asBaseline(row string) string { return edited(row, `variant="baseline"`) }

func newReplay(t *testing.T, task string, rows ...string) replayOptions {
	t.Helper()
	folder := filepath.Join(t.TempDir(), "PRIVATE")
	err := os.Mkdir(folder, 0o700)
	for name, text := range map[string]string{
		"tasks.json": "[" + task + "]", "variants.json": `[{"name": "baseline"}, {"name": "PRIVATE-variant"}]`,
		"PRIVATE.md": "PRIVATE prompt", "evidence.jsonl": strings.Join(rows, "\n"),
	} {
		if err != nil {
			t.Fatal(err)
		}
		err = os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600)
	}
	return optionsFor(t, folder)
}

// refused checks that the replay fails with want, prints nothing and adds no file. It returns the message.
func refused(t *testing.T, o replayOptions, want string) string {
	t.Helper()
	files := func() int { return len(must(os.ReadDir(filepath.Dir(o.Outputs.CSV)))) }
	before, out := files(), new(strings.Builder)
	err := runReplay(out, o)
	if err == nil || !strings.Contains(err.Error(), want) || files() != before || out.Len() > 0 {
		t.Fatalf("got %v, want %q; %d new files; printed %q", err, want, files()-before, out)
	}
	return err.Error()
}

func replayed(t *testing.T, o replayOptions) (lastLine, report gjson.Result) {
	t.Helper()
	if err := runReplay(io.Discard, o); err != nil {
		t.Fatal(err)
	}
	lines := gjson.GetBytes(must(os.ReadFile(o.Outputs.Ledger)), "..#.@this").Array()
	return lines[len(lines)-1], gjson.ParseBytes(must(os.ReadFile(o.Outputs.Report)))
}

func TestOnlyAProvidersExportIsMeasured(t *testing.T) {
	const figures = "[primary_tokens_measured,primary_cost_provenance,replay_provenance.provider_export_provenance_complete,primary_tokens,primary_cost_usd]"
	for _, test := range []struct {
		edits []string
		want  string
	}{
		{nil, `[true,"provider_export",true,100,0.500000]`},
		{[]string{`provenance.evidence_source_type="manual_audit"`}, `[false,"unavailable",false,100,0.500000]`},
		{[]string{`provenance.evidence_source_type="synthetic_fixture"`}, `[false,"unavailable",false,100,0.500000]`},
		{[]string{"provenance.provider_name", "primary_tokens_measured", "cost_measured"}, `[false,"unavailable",false,100,0.500000]`},
		{[]string{"cost_usd", "cost_measured", "primary_cost_usd=2", "primary_cost_measured=true", "input_tokens=1", "cache_read=5"}, `[true,"provider_export",true,105,2.000000]`},
		{[]string{"provenance", `evidence_source_type="provider_export"`, `provider_name="p"`, `capture_command_or_export_id="c"`,
			`claim_scope="hosted_api_provider_measured_matched_task"`}, `[true,"provider_export",true,100,0.500000]`},
	} {
		line, _ := replayed(t, newReplay(t, plainTask, edited(plainRow, test.edits...), "", asBaseline(plainRow)))
		if got := line.Get(figures).Raw; got != test.want {
			t.Errorf("%v: %s", test.edits, got)
		}
	}
}

func TestDefaultsAndSelfHostedMetrics(t *testing.T) {
	o := newReplay(t, plainTask, asBaseline(plainRow), "", edited(plainRow, `self_hosted_metrics={"latency_ms": 7}`, `effort="high"`))
	line, _ := replayed(t, o)
	if got := line.Get("[notes,replay_provenance.line_number,self_hosted_metrics.metrics]").Raw; got != `["evidence replay (provider_export)",3,{"latency_ms":7}]` {
		t.Error(got)
	}
	if csv := string(must(os.ReadFile(o.Outputs.CSV))); !strings.Contains(csv, "baseline,opus,low,") || !strings.Contains(csv, "variant,opus,high,") {
		t.Error(csv)
	}
}

func TestBadEvidenceWritesNothing(t *testing.T) {
	for row, want := range map[string]string{
		strings.Replace(strings.ReplaceAll(plainRow, `"external_`, `"other_`), "{", `{"external_tokens": 900, "external_cost_measured": true, `, 1): "needs external_cost_usd",
		"[1]": ":2: the line is not one JSON object", `{"a": 1, "a": 2}`: "repeats a key", plainRow[:40]: "not one JSON object",
		"": "missing evidence for PRIVATE-task/PRIVATE-variant", asBaseline(plainRow): "duplicate evidence: line 1",
	} {
		refused(t, newReplay(t, plainTask, asBaseline(plainRow), row), want)
	}
	for edit, want := range map[string]string{
		`schema_version="v2"`: "schema_version must", "task_id": "task_id is missing", "success=null": "success must", `success="true"`: "success must",
		"turns=-1": "turns must", `turns="1"`: "turns must", "cost_usd=1e999": "cost_usd must", "wall_time_seconds=604801": "wall_time_seconds must",
		"notes=1": "notes must", "tokens=[]": "tokens must", "tokens.output_tokens": "need input_tokens and output_tokens", "cost_usd=null": "needs cost_usd",
		`provenance.evidence_source_type="guess"`: "evidence_source_type must", `provenance.claim_scope="local"`: "a measured provider_export",
		"provenance.capture_command_or_export_id": "a measured provider_export", "self_hosted_metrics={}": "self_hosted_metrics needs",
		"evaluation_controls={}": string(contextguard.BindingMismatch),
	} {
		refused(t, newReplay(t, plainTask, asBaseline(plainRow), edited(plainRow, edit)), want)
	}
	refused(t, newReplay(t, plainTask), "no rows")
}

func TestResumeNeedsEvidenceOnlyForWhatIsLeft(t *testing.T) {
	first := newReplay(t, plainTask, asBaseline(plainRow))
	first.Targets = first.Targets[:1]
	replayed(t, first)
	second := newReplay(t, plainTask, plainRow)
	second.Outputs, second.Resume = first.Outputs, true
	if _, report := replayed(t, second); report.Get("[row_count,replay_evidence.row_count,claim_status]").Raw != `[2,1,"unknown_mixed_csv"]` {
		t.Error(report.Raw)
	}
}

func TestProfileRejectionsWriteAndEchoNothing(t *testing.T) {
	rejected := func(o replayOptions, code contextguard.ProfileCode) {
		t.Helper()
		if message := refused(t, o, string(code)); strings.Contains(message, "PRIVATE") {
			t.Error(message)
		}
	}
	const c = "evaluation_controls."
	base := asBaseline(profiledRow)
	for code, cases := range map[contextguard.ProfileCode][]string{
		contextguard.ControlsMissing: {"evaluation_controls", c + "control_provenance"},
		contextguard.SchemaInvalid: {
			`evaluation_profile="PRIVATE"`, `evaluation_controls="PRIVATE"`, c + "PRIVATE=1", c + "shifted_cost.PRIVATE=1", c + "shifted_cost=null",
			c + `shifted_cost.status="PRIVATE"`, c + `prompt_evidence.sha256="PRIVATE"`, c + "human_correction.count=0.5", c + "source_omission.present=0",
			c + `protected_zone_review.policy="` + strings.Repeat("PRIVATE", 18) + `"`,
		},
		contextguard.BindingMismatch:         {"evaluation_profile", `task_id="PRIVATE-other"`},
		contextguard.BatchIncomplete:         {`variant="baseline"`, `variant="PRIVATE-other"`, "evaluation_profile evaluation_controls"},
		contextguard.PromptBindingInvalid:    {c + `prompt_evidence.sha256="` + strings.Repeat("0", 64) + `"`},
		contextguard.CorrectionInconsistent:  {"corrections=1", "corrections=1 " + c + "human_correction.count=1"},
		contextguard.MeasurementInconsistent: {`provenance.evidence_source_type="manual_audit"`, "external_cost_measured=false", c + `shifted_cost.status="unmeasured"`},
		contextguard.FallbackInconsistent:    {c + "exact_text_fallback.verified=true " + c + `exact_text_fallback.content_sha256="` + strings.Repeat("0", 64) + `"`},
		"evidence:2: turns":                  {`turns="PRIVATE"`},
	} {
		for _, edits := range cases {
			rejected(newReplay(t, profiledTask, base, edited(profiledRow, strings.Fields(edits)...)), code)
		}
	}
	rejected(newReplay(t, profiledTask, base), contextguard.BatchIncomplete)
	rejected(newReplay(t, strings.ReplaceAll(profiledTask, "PRIVATE.md", "PRIVATE-gone.md"), base, profiledRow), contextguard.PromptBindingInvalid)

	o := newReplay(t, profiledTask, base, profiledRow)
	partial, otherBaseline, resumed, gone := o, o, o, o
	partial.Targets, otherBaseline.Baseline, resumed.Resume, gone.Evidence = o.Targets[:1], "PRIVATE", true, o.Evidence+".gone"
	rejected(partial, contextguard.BatchIncomplete)
	rejected(otherBaseline, contextguard.BatchIncomplete)
	rejected(resumed, contextguard.FreshOutputRequired)
	rejected(gone, "cannot read")
	replayed(t, o)
	rejected(o, contextguard.FreshOutputRequired)
}

func TestBadNewsIsAcceptedAndBlocksThePilot(t *testing.T) {
	for edit, want := range map[string]string{
		`source_omission.transform="other"`:                    `[]`,
		"source_omission.present=true":                         `["exact_text_fallback_binding"]`,
		`protected_zone_review.policy="allow"`:                 `["protected_zone_deny_review"]`,
		"protected_zone_review.included_prompt_like_regions=1": `["protected_zone_deny_review"]`,
		"missed_context_review.present=true":                   `["missed_context_review"]`,
	} {
		_, report := replayed(t, newReplay(t, profiledTask, asBaseline(profiledRow), edited(profiledRow, "evaluation_controls."+edit)))
		if got := report.Get("evaluation_profiles.image_context_pack.blocking_gate_ids|@ugly").Raw; got != want {
			t.Errorf("%s: %s", edit, got)
		}
	}
}
