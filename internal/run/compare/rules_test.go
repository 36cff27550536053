package compare

import (
	"strings"
	"testing"

	"paircheck/internal/analysis/verdict"
	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/report"
)

func TestTotalWithin(t *testing.T) {
	// Amounts are in cents, and a total of 0 is a refusal.
	for _, c := range []struct{ budget, attemptCap, want money.USD }{
		{5000, 200, 4800}, {1120, 200, 920}, {1119, 200, 0}, {110, 10, 100}, {109, 10, 0},
	} {
		got, err := totalWithin(c.budget*money.Cent, c.attemptCap*money.Cent)
		if got != c.want*money.Cent || (err != nil) != (c.want == 0) {
			t.Errorf("%+v: got %s (%v)", c, got, err)
		}
	}
}

func TestScopeFor(t *testing.T) {
	for _, c := range []struct {
		tasks, units, repetitions int
		dollars                   money.USD
		want                      manifest.Scope
	}{
		{10, 10, 100, 26, manifest.ScopeSuite},
		{10, 10, 100, 25, manifest.ScopeTasks},
		{10, 10, 1, 1000, manifest.ScopeTasks},
		{50, 45, 20, 1000, manifest.ScopeSuite},
		{50, 46, 20, 1000, manifest.ScopeTasks},
	} {
		if got := scopeFor(verdict.Size{Tasks: c.tasks, Repetitions: c.repetitions}, c.units, c.dollars*money.Dollar); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestObjection(t *testing.T) {
	missing := func(pairs int) func(*report.Report, *verdict.Comparison) {
		return func(_ *report.Report, c *verdict.Comparison) { c.Missing = opt.Of(verdict.Missing{Pairs: pairs}) }
	}
	for name, test := range map[string]struct {
		spoil func(*report.Report, *verdict.Comparison)
		want  string
	}{
		"a fifth missing": {missing(5), ""},
		"more missing":    {missing(6), "missing in 6 pairs"},
		"unfinished":      {func(r *report.Report, _ *verdict.Comparison) { r.Complete = false }, "did not finish"},
		"rejected":        {func(_ *report.Report, c *verdict.Comparison) { c.Decision = verdict.Reject }, "no-harm is not met"},
		"few tasks":       {func(_ *report.Report, c *verdict.Comparison) { c.Verdict, c.Tasks = verdict.TooFewTasks, 4 }, "only 4 tasks"},
		"no bounds":       {func(_ *report.Report, c *verdict.Comparison) { c.PerSolved = verdict.Ratio{} }, "has no bounds"},
	} {
		r := report.Report{Complete: true, Comparisons: []verdict.Comparison{{Decision: verdict.Undecided}}}
		c := &r.Comparisons[0]
		c.Tasks, c.Pairs, c.PerSolved.Lower = 20, 20, opt.Of(0.8)
		test.spoil(&r, c)
		if got := objection(r, report.RequireNoHarm); !strings.Contains(got, test.want) || (got == "") != (test.want == "") {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
