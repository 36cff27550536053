package contextguard

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"paircheck/internal/analysis/verdict"
	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/metric"
	"paircheck/internal/report/results"
)

var update = flag.Bool("update", false, "rewrite the golden files")

type edit = func(*Result)

// result is a fully measured success that costs a cent for each token.
func result(task, variant string, tokens int64, edits ...edit) Result {
	r := Result{
		Key: Key{Task: task, Variant: variant}, Success: true, Tokens: Tokens{Input: tokens}, TokensMeasured: true,
		Cost: money.USD(tokens) * money.Cent, CostProvenance: ProviderExport, ExternalTokensMeasured: true, ExternalCostMeasured: true,
		Replay: &Replay{SourceType: "provider_export", ClaimScope: "scope", ProviderComplete: true, ExplicitNotes: true},
	}
	for _, edit := range edits {
		edit(&r)
	}
	return r
}

func failed(r *Result)     { r.Success = false }
func corrected(r *Result)  { r.Corrections = 1 }
func unmeasured(r *Result) { r.TokensMeasured, r.CostProvenance = false, Unavailable }
func estimated(r *Result)  { r.CostProvenance = ClientEstimate }
func shifted(r *Result)    { r.ExternalTokens, r.ExternalCost = 5, money.Dollar }
func unpriced(r *Result)   { r.ExternalTokens, r.ExternalCostMeasured = 5, false }

func shrunk(r *Result) {
	r.BytesBefore, r.BytesAfter = 100, either[int64](r.Variant == "baseline", 100, 57)
}

func rowsOf(t *testing.T, all ...Result) (rows []Row) {
	t.Helper()
	o := Outputs{CSV: t.TempDir() + "/results.csv"}
	if _, err := o.Append(Add, all...); err != nil {
		t.Fatal(err)
	}
	if err := viewCSV(o.CSV, func(read []Row) error { rows = read; return nil }); err != nil {
		t.Fatal(err)
	}
	return rows
}

func TestStatusGateAndLane(t *testing.T) {
	base := result("t", "baseline", 100, shrunk)
	trim := func(tokens int64, edits ...edit) Result {
		return result("t", "trim", tokens, append([]edit{func(r *Result) { r.BytesAfter = 100 }}, edits...)...)
	}
	type all = []Result
	for _, test := range []struct {
		results all
		want    string
	}{
		{all{base}, "baseline_only"},
		{all{trim(80)}, "insufficient_baseline insufficient_baseline"},
		{all{base, trim(80, failed)}, "quality_gate_watch insufficient_success"},
		{all{base, trim(80), result("u", "baseline", 1)}, "quality_gate_watch matched_task_regression trimming=reject/rework"},
		{all{base, trim(80), trim(80, failed)}, "quality_gate_watch failure_rate_regression trimming=reject/rework"},
		{all{base, trim(80, corrected)}, "quality_gate_watch corrections_regression trimming=reject/rework"},
		{all{base, trim(80, unmeasured)}, "insufficient_paired_data pass trimming=experimental"},
		{all{base, trim(80, unmeasured, shrunk)}, "insufficient_paired_data pass trimming=advisory"},
		{all{base, result("t", "Compress", 80, unmeasured, shrunk)}, "insufficient_paired_data pass optional_compression=experimental"},
		{all{base, trim(100)}, "compare_variants pass trimming=experimental"},
		{all{base, trim(101)}, "compare_variants pass trimming=reject/rework"},
		{all{base, trim(80)}, "token_and_shifted_cost_savings_observed pass trimming=default-on"},
		{all{base, result("t", "top-k", 80)}, "token_and_shifted_cost_savings_observed pass adaptive_k=advisory"},
		{all{base, trim(80, estimated)}, "token_savings_observed_cost_unmeasured pass trimming=advisory"},
		{all{base, trim(80, unpriced)}, "token_savings_observed_cost_unmeasured pass trimming=advisory"},
		{all{base, trim(80, shifted)}, "token_savings_observed_cost_shift_watch pass trimming=reject/rework"},
	} {
		r := Summarize(rowsOf(t, test.results...), "x.csv", "baseline", nil)
		got := append([]string{r.ClaimStatus}, distinct(r.Comparisons, func(c comparison) string { return c.Gate })...)
		got = append(got, distinct(r.Matrix.Lanes, func(l lane) string { return either(l.TaskCount > 0, l.ID+"="+l.Class, "") })...)
		if strings.Join(got, " ") != test.want || r.Readiness.Allowed || r.Readiness.Status != provenanceUnknown {
			t.Errorf("got %q (%s), want %q", got, r.Readiness.Status, test.want)
		}
	}
}

func TestBlankCorrectionsAreNotZero(t *testing.T) {
	rows := rowsOf(t, result("t", "baseline", 100), result("t", "lean", 80))
	rows[1].KnownCorrections = opt.Value[int64]{}
	if gate := Summarize(rows, "x.csv", "baseline", nil).Comparisons[0].Gate; gate != "insufficient_corrections_data" {
		t.Error(gate)
	}
}

func TestTheSavingIsAMeanOfTaskMeans(t *testing.T) {
	r := Summarize(rowsOf(t, result("a", "baseline", 100), result("a", "baseline", 300), result("b", "baseline", 600),
		result("a", "lean", 100), result("b", "lean", 500)), "x.csv", "baseline", nil)
	if c := r.Comparisons[0]; c.TokenSaving != opt.Of(25.0) || c.TokenDelta != opt.Of(-100.0) || fmt.Sprint(r.Pairs[0].Sides.Baseline.Rows) != "[1 2]" {
		t.Errorf("%+v", c)
	}
}

func TestPublicClaim(t *testing.T) {
	for _, test := range []struct {
		edit  edit
		mixed bool
		want  string
	}{
		{func(*Result) {}, false, claimCandidate + " true []"},
		{func(*Result) {}, true, "unknown_mixed_csv false [provider_export_provenance]"},
		{func(r *Result) { r.Replay.ExplicitNotes = false }, false, claimCandidate + " false [confidence_failure_notes]"},
		{func(r *Result) { r.Replay.ProviderComplete = false }, false, "replay_only_not_public_claim false [provider_export_provenance]"},
		{shifted, false, gatesNotMet + " false []"},
		{corrected, false, gatesNotMet + " false [quality_non_inferiority shifted_cost_accounting]"},
		{estimated, false, gatesNotMet + " false [provider_measured_token_cost shifted_cost_accounting]"},
	} {
		all := []Result{result("t", "baseline", 100), result("t", "lean", 80, test.edit)}
		r := Summarize(rowsOf(t, all...), "x.csv", "baseline", &ReplayedRun{Results: all, Mixed: test.mixed})
		if got := fmt.Sprintf("%s %v %v", r.PublicStatus, r.Readiness.Allowed, r.Readiness.Blocking); got != test.want {
			t.Errorf("got %s, want %s", got, test.want)
		}
	}
}

func TestAProfileNeverAllowsAClaim(t *testing.T) {
	type finding = ProfileFinding
	for want, change := range map[string]func(*finding){
		"[] missing":                                        func(*finding) {},
		"[] " + attested:                                    func(f *finding) { f.Omits, f.FallbackVerified = true, true },
		"[exact_text_fallback_binding] missing":             func(f *finding) { f.Omits = true },
		"[exact_text_fallback_binding] failed":              func(f *finding) { f.Omits, f.HasProjection = true, true },
		"[protected_zone_deny_review] missing":              func(f *finding) { f.ZonesProtected = false },
		"[missed_context_review] missing":                   func(f *finding) { f.NothingMissed = false },
		"[generic_matched_success_and_measurement] missing": func(f *finding) { f.ExternalCostMeasured = false },
		"[corrections_regression generic_matched_success_and_measurement] missing": func(f *finding) { f.Corrections = 1 },
	} {
		findings := []finding{
			{Result: result("t", "baseline", 100), ZonesProtected: true, NothingMissed: true},
			{Result: result("t", "trim", 80), ZonesProtected: true, NothingMissed: true},
		}
		change(&findings[1])
		all := []Result{findings[0].Result, findings[1].Result}
		r := Summarize(rowsOf(t, all...), "x.csv", "baseline", &ReplayedRun{Results: all, Findings: findings})
		review := r.Profiles.Image
		if got := fmt.Sprintf("%v %s", review.Blocking, review.Levels.Fallback); got != want || (review.Status == "blocked") != (len(review.Blocking) > 0) {
			t.Errorf("got %s (%s), want %s", got, review.Status, want)
		}
		if r.Readiness.Allowed || r.Eligible.Or(true) || r.Replay.Eligible || r.Replay.GatesAllow || r.Pairs[0].Boundary.Tokens || r.Matrix.Lanes[0].Class == defaultOn {
			t.Errorf("%s: a claim is allowed", want)
		}
		if page, err := dashboard(r); err != nil || !bytes.Contains(page, []byte("- Status: `"+review.Status)) {
			t.Errorf("%v\n%s", err, page)
		}
	}
}

func TestOurVerdictTellsNoiseFromASaving(t *testing.T) {
	for tokens, want := range map[[2]int64]verdict.Verdict{{130, 69}: verdict.Inconclusive, {61, 59}: verdict.Saving} {
		var all []Result
		for i := range 80 {
			all = append(all, result(fmt.Sprint(i), "baseline", 100), result(fmt.Sprint(i), "lean", tokens[i%2]))
		}
		r := Summarize(rowsOf(t, all...), "x.csv", "baseline", nil)
		if got := r.Verdict.Comparisons[0]; r.ClaimStatus != savingsObserved || got.Verdict != want || got.Claim.Allowed {
			t.Errorf("%v: %s, %+v", tokens, r.ClaimStatus, got)
		}
	}
}

func TestRowsAsCells(t *testing.T) {
	input, err := ReportInput(rowsOf(t, result("t", "lean", 80, shifted), result("t", "baseline", 100, estimated),
		result("t", "lean", 70, unpriced, failed), result("t", "lean", 60, unmeasured, func(r *Result) { r.Model = "other" })), "x.csv", results.Options{})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, c := range input.Cells {
		tokens, counted := metric.Tokens.Of(&c)
		usd, priced := metric.USD.Of(&c)
		got = append(got, fmt.Sprintf("%s %d %s %d %d", c.Arm, c.Repetition, c.Status, either(counted, tokens, -1), either(priced, usd/int64(money.Cent), -1)))
	}
	want := []string{"lean 0 valid 85 180", "baseline 0 valid 100 100", "lean 1 valid 75 -1", "lean 2 valid -1 -1", "baseline 1 absent -1 -1", "baseline 2 absent -1 -1"}
	if diff := cmp.Diff(want, got); diff != "" || input.Analysis.Metric != metric.Tokens || input.Arms[0].Name != "baseline" || len(input.Notes) != 2 {
		t.Error(diff, input.Analysis, input.Arms, input.Notes)
	}
	if floor := input.Cells[2].Recorded.USD; floor != 70*money.Cent {
		t.Errorf("a cell with unpriced external tokens is known to cost at least %v", floor)
	}
}

func TestViews(t *testing.T) {
	all := []Result{
		result("log", "baseline", 100, shrunk), result("log", "trim|<b>`", 80, shrunk),
		result("parse", "baseline", 300), result("parse", "trim|<b>`", 240),
	}
	golden, _ := os.Getwd()
	t.Chdir(t.TempDir())
	o := Outputs{CSV: "results.csv", Report: "report.json", Dashboard: "dashboard.md"}
	if _, err := o.Append(Add, all...); err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	if err := WriteSummary(&out, o, "baseline", &ReplayedRun{Results: all}); err != nil || !strings.Contains(out.String(), "paircheck's verdict on trim|<b>`: too_few_tasks") {
		t.Fatal(err, out.String())
	}
	for _, name := range []string{o.Report, o.Dashboard} {
		got, _ := os.ReadFile(name)
		path := golden + "/testdata/" + name
		if *update {
			if err := os.WriteFile(path, got, 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if want, err := os.ReadFile(path); err != nil || !bytes.Equal(want, got) {
			t.Error(err, cmp.Diff(string(want), string(got)))
		}
	}
	out.Reset()
	if err := WriteSummary(&out, o, "other", nil); err != nil || !strings.Contains(out.String(), `verdict: none, because no row is of the baseline variant "other"`) {
		t.Error(err, out.String())
	}
}
