package validity_test

import (
	"testing"

	"paircheck/internal/analysis/validity"
	"paircheck/internal/analysis/verdict"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/evidence/metric"
)

func TestTheBoundsAllowForATryThatWasSetAsideInEveryMetric(t *testing.T) {
	took := func(millis int64) func(*trial) { return func(x *trial) { x.receipt.Millis = millis } }
	again := then(event.Main, "big-1", event.Answered)
	run := runOf(t, newTrial(took(3000), again, again), newTrial(took(1000)))
	run.Attempts[0].SetAside = true
	candidate, _ := validity.Judge(run, run.Cells[0])
	control, _ := judge(t, newTrial(took(1000)))
	candidate.Arm = "b"
	for _, measure := range metric.All() {
		study := verdict.Study{
			Analysis: manifest.Analysis{Metric: measure, Scope: manifest.ScopeTasks}, Arms: []verdict.Arm{{Name: "a"}, {Name: "b"}},
			Cells: []cell.Cell{control, candidate}, Complete: true,
		}
		missing := verdict.Compare(study)[0].Missing.Or(verdict.Missing{})
		if missing.Dropped.PerSolved.Ratio != opt.Of(1.0) || missing.Filled.PerSolved.Ratio != opt.Of(3.0) {
			t.Errorf("%s: got %+v", measure, missing)
		}
	}
}
