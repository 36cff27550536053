package bench

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"paircheck/internal/interop/contextguard"
	"paircheck/test/testenv"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// optionsFor replays the suite and evidence in folder into a new folder.
func optionsFor(t *testing.T, folder string) replayOptions {
	t.Helper()
	s, out := must(contextguard.LoadSuite(filepath.Join(folder, "tasks.json"), filepath.Join(folder, "variants.json"))), t.TempDir()
	return replayOptions{
		Suite: s, Targets: s.Targets("", ""), Evidence: filepath.Join(folder, "evidence.jsonl"), Baseline: "baseline",
		Outputs: contextguard.Outputs{CSV: out + "/results.csv", Ledger: out + "/ledger.jsonl", Report: out + "/report.json", Dashboard: out + "/dashboard.md"},
	}
}

func TestOutsideCasesAreReproduced(t *testing.T) {
	cases := must(filepath.Glob(testenv.Shared(t, "replay") + "/*/evidence.jsonl"))
	if len(cases) == 0 {
		t.Fatal("no cases")
	}
	for _, evidence := range cases {
		folder := filepath.Dir(evidence)
		t.Run(filepath.Base(folder), func(t *testing.T) {
			o := optionsFor(t, folder)
			if initial, err := os.ReadFile(folder + "/initial-results.csv"); err == nil {
				if err := os.WriteFile(o.Outputs.CSV, initial, 0o600); err != nil {
					t.Fatal(err)
				}
			}
			if err := runReplay(new(bytes.Buffer), o); err != nil {
				t.Fatal(err)
			}
			undated := func(path string) string {
				return regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:]{8}`).ReplaceAllString(string(must(os.ReadFile(path))), "DATE")
			}
			if diff := cmp.Diff(undated(folder+"/expected-results.csv"), undated(o.Outputs.CSV)); diff != "" {
				t.Error(diff)
			}
			lines := func(path string) gjson.Result {
				return gjson.Parse("[" + strings.ReplaceAll(strings.TrimSpace(undated(path)), "\n", ",") + "]")
			}
			same(t, "ledger", lines(folder+"/expected-ledger.jsonl"), lines(o.Outputs.Ledger))
			same(t, "report", gjson.Parse(undated(folder+"/expected-report.json")), gjson.Parse(undated(o.Outputs.Report)))
		})
	}
}

// same allows got nothing extra but our verdict and prose, which was removed from the expected files.
func same(t *testing.T, path string, want, got gjson.Result) {
	t.Helper()
	isProse := func(v gjson.Result) bool { return strings.Count(v.Str, " ") >= 3 }
	switch {
	case want.IsObject() && got.IsObject():
		wanted, members := want.Map(), got.Map()
		for name, value := range wanted {
			same(t, path+"."+name, value, members[name])
		}
		for name, value := range members {
			if !wanted[name].Exists() && !isProse(value) && name != "paircheck_verdict" {
				t.Errorf("%s.%s is not expected", path, name)
			}
		}
	case want.IsArray() && got.IsArray():
		wanted, items := want.Array(), slices.DeleteFunc(got.Array(), isProse)
		if len(wanted) != len(items) {
			t.Fatalf("%s = %s, want %s", path, got.Raw, want.Raw)
		}
		for i := range wanted {
			same(t, fmt.Sprint(path, ".", i), wanted[i], items[i])
		}
	case !got.Exists() || want.Type != got.Type || want.Type == gjson.JSON || want.Str != got.Str || math.Abs(want.Num-got.Num) > 1e-9:
		t.Errorf("%s = %s, want %s", path, got.Raw, want.Raw)
	}
}
