package calibration

import (
	"fmt"
	"testing"

	"paircheck/internal/analysis/forecast"
	"paircheck/internal/analysis/verdict"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/evidence/metric"
)

// A plan promises 80%. It may err towards too many tasks, but not so far that nearly every study passes.
func expectPromisedPower(t *testing.T, power float64) {
	t.Helper()
	if power < 80-powerTolerance || power > 95 {
		t.Error("the planned size does not give about 80%")
	}
}

func design(analysis manifest.Analysis, candidates int) forecast.Design {
	return forecast.Design{Analysis: analysis, Arms: make([]string, 1+candidates), Limits: make([]manifest.Limits, 12), Repetitions: 3}
}

func TestPlannedSize(t *testing.T) {
	for _, c := range []struct {
		level  forecast.Level
		scope  manifest.Scope
		saving float64
		design string
	}{
		{forecast.Quiet, manifest.ScopeTasks, 0.1, "plain"},
		{forecast.Quiet, manifest.ScopeSuite, 0.1, "plain"},
		{forecast.Typical, manifest.ScopeTasks, 0.2, "plain"},
		{forecast.Typical, manifest.ScopeTasks, 0.3, "plain"},
		{forecast.Typical, manifest.ScopeTasks, 0.5, "plain"},
		{forecast.Typical, manifest.ScopeTasks, 0.3, "looks"},
		{forecast.Typical, manifest.ScopeTasks, 0.3, "two-candidates"},
		{forecast.Typical, manifest.ScopeSuite, 0.3, "plain"},
		{forecast.Noisy, manifest.ScopeTasks, 0.3, "plain"},
	} {
		figure(t, fmt.Sprintf("%s/%s/%v/%s", c.level, c.scope, c.saving, c.design), 1000, func(t *testing.T, studies int) {
			analysis := manifest.Analysis{Metric: metric.USD, Scope: c.scope, Margin: margin, Looks: c.design == "looks"}
			w, candidates := worlds[string(c.level)].saves(c.saving), 1
			if c.design == "two-candidates" {
				candidates = 2
			}
			if c.scope == manifest.ScopeSuite {
				w.effect = 0 // so that the saving is true of each suite, and not just of their average
			}
			needed, _ := forecast.Make(design(analysis, candidates), forecast.Assume(c.level, c.scope), c.saving).Power.Needed.Get()
			s := simulate(t.Name(), w, needed.Size, candidates)
			s.study.Analysis = analysis
			var power float64
			for range studies {
				if study, _ := s.run(); verdict.Compare(study)[0].Verdict == verdict.Saving {
					power += 100 / float64(studies)
				}
			}
			t.Logf("%s: planned %s, power %.1f", t.Name(), needed.Size, power)
			expectPromisedPower(t, power)
		})
	}
}

func TestPlannedFromAPilot(t *testing.T) {
	const saving = 0.3
	figure(t, "typical", 1000, func(t *testing.T, studies int) {
		w := worlds["typical"].saves(saving)
		pilots := simulate(t.Name(), w, verdict.Size{Tasks: 12, Repetitions: 3}, 1)
		d := design(pilots.study.Analysis, 1)
		var power float64
		for i := range studies {
			noise, err := forecast.FromPilot(pilots.draw(0, pilots.Tasks), d)
			if err != nil {
				t.Fatal(err)
			}
			needed, _ := forecast.Make(d, noise, saving).Power.Needed.Get()
			claims, _ := simulate(fmt.Sprint(t.Name(), i), w, needed.Size, 1).rates(1)
			power += claims / float64(studies)
		}
		t.Logf("%s: power %.1f", t.Name(), power)
		expectPromisedPower(t, power)
	})
}
