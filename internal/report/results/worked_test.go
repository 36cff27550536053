package results_test

import (
	"bytes"
	"math"
	"os"
	"testing"

	"github.com/tidwall/gjson"

	"paircheck/internal/base/doc"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/evidence/metric"
	"paircheck/internal/report"
	"paircheck/internal/report/results"
	"paircheck/test/testenv"
)

// TestWorkedExamples follows examples of method 1 that were computed independently from the CSV to the JSON report.
func TestWorkedExamples(t *testing.T) {
	data, err := os.ReadFile(testenv.Shared(t, "stats", "recommended.json"))
	if err != nil {
		t.Fatal(err)
	}
	examples := gjson.GetBytes(data, "cases").Array()
	if len(examples) == 0 {
		t.Fatal("no examples")
	}
	for i, example := range examples {
		for column, measure := range map[string]metric.Metric{"cost_usd": metric.USD, "tokens": metric.Tokens} {
			tasks, saving := comparison(t, example.Get("csv").Str, measure, manifest.ScopeTasks)
			suite, _ := comparison(t, example.Get("csv").Str, measure, manifest.ScopeSuite)
			spend, success := example.Get("result."+column), example.Get("result.success")
			check := func(got gjson.Result, wantIn gjson.Result, path string) {
				want := wantIn.Get(path)
				if !want.Exists() || got.Type != want.Type || got.Str != want.Str || math.Abs(got.Num-want.Num) > 1e-6*math.Abs(want.Num) {
					t.Errorf("example %d, %s, %s: got %s, want %s", i, column, path, got.Raw, want.Raw)
				}
			}
			for _, ratio := range []string{"per_solved.", "total."} {
				for _, field := range []string{"ratio", "lower", "upper", "se_log"} {
					check(tasks.Get(ratio+field), spend, ratio+field)
				}
				check(tasks.Get("effective_tasks"), spend, ratio+"effective_tasks")
			}
			for _, field := range []string{"difference", "lower", "upper"} {
				check(tasks.Get("success."+field), success, field)
			}
			check(suite.Get("success.lower"), success, "fixed_suite_lower")
			check(suite.Get("per_solved.lower"), spend, "fixed_suite_per_solved.lower")
			check(suite.Get("per_solved.upper"), spend, "fixed_suite_per_solved.upper")
			if measure == metric.Tokens {
				check(tasks.Get("most_influential.task"), spend, "most_influential.task")
				check(tasks.Get("most_influential.ratio_without_it"), spend, "most_influential.ratio_without_it")
			}
			if saving != spend.Get("claim").Bool() {
				t.Errorf("example %d, %s: saving is %v", i, column, saving)
			}
		}
	}
}

func comparison(t *testing.T, text string, measure metric.Metric, scope manifest.Scope) (asJSON gjson.Result, saving bool) {
	t.Helper()
	r := report.Build(mustRead(t, text, results.Options{Metric: measure, Scope: scope, Method: manifest.FirstMethod}))
	var out bytes.Buffer
	if err := report.Write(&out, r, doc.JSON, doc.Style{}); err != nil {
		t.Fatal(err)
	}
	saving, _ = r.Meets(report.RequireSaving)
	return gjson.GetBytes(out.Bytes(), "comparisons.0"), saving
}
