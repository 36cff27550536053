package contextguard

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"paircheck/test/testenv"
)

func TestTelemetry(t *testing.T) {
	external := func(tokens int64, dollars float64, priced bool) Result {
		return Result{ExternalTokens: tokens, ExternalTokensMeasured: true, ExternalCost: USD(dollars), ExternalCostMeasured: priced}
	}
	for payload, want := range map[string]Result{
		``: {},
		`{"bytes_before":-1,"bytes_after":"3","external_tokens":true,"external_cost_usd":1}`:                   {},
		`{"permission_denials":[{"tool_input":{"external_tokens":0}}],"structured_output":{"bytes_before":5}}`: {},
		`{"a":[{"bytes_before":1,"bytesAfter":2}],"raw_bytes_before":9,"artifact_count":3,"hook_triggers":4}`:  {BytesBefore: 9, BytesAfter: 2, ArtifactsUsed: 3, HookTriggers: 4},
		`{"usage":{"prompt_tokens_details":{"cached_tokens":0}}}`:                                              {ProviderCachedMeasured: true},
		`{"auxiliary_tokens":7,"m":{"external_tokens":5,"external_cost_usd":0.5}}`:                             external(5, 0.5, true),
		`{"external_tokens":5,"m":{"external_cost_usd":0.5}}`:                                                  external(5, 0, false),
		`{"auxiliary_tokens":99,"m":[{"auxiliary_tokens":2,"auxiliary_cost_usd":1},{"provider_tokens":0}]}`:    external(2, 1, true),
		`{"auxiliary_tokens":2,"auxiliary_cost_usd":1,"subagent_tokens":3}`:                                    external(5, 1, false),
	} {
		var got Result
		got.AddTelemetry(gjson.Parse(payload))
		if got != want {
			t.Errorf("%s gave %+v", payload, got)
		}
	}
}

func TestAppendOnceTellsEqualRunsApart(t *testing.T) {
	folder := t.TempDir()
	outputs := Outputs{CSV: filepath.Join(folder, "r.csv")}
	testenv.WriteFiles(t, folder, 0o600, map[string]string{"torn": "", "begun": "3"})
	for i, step := range []struct {
		note      string
		ifPresent IfPresent
		seconds   float64
		written   bool
	}{
		{"first", Skip, 1.001, true}, {"first", Add, 1.002, true}, {"first", Add, 1.001, false},
		{"second", Skip, 1.001, false}, {"second", Add, 1.001, true}, {"second", Add, 1.001, false},
		{"torn", Add, 1.001, true}, {"begun", Add, 1.001, true}, {"begun", Add, 1.001, false},
	} {
		written, err := outputs.AppendOnce(step.ifPresent, Result{Key: Key{"=t", "v"}, WallSeconds: step.seconds}, filepath.Join(folder, step.note))
		if err != nil || written != step.written {
			t.Errorf("step %d: written is %t: %v", i, written, err)
		}
	}
}

func TestUnmeasuredTokensAreNoCount(t *testing.T) {
	for want, r := range map[string]Result{" tokens=unknown ": {}, " tokens_unmeasured=3 ": {Tokens: Tokens{Input: 3}}, " tokens=0 ": {TokensMeasured: true}} {
		if !strings.Contains(r.Outcome(), want) {
			t.Errorf("%q lacks %q", r.Outcome(), want)
		}
	}
}
