package calibration

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"

	"paircheck/internal/analysis/forecast"
	"paircheck/internal/analysis/verdict"
	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/manifest"
)

func expectPromisedPower(t *testing.T, planned fmt.Stringer, power float64) {
	t.Helper()
	t.Logf("%s: planned %s, power %.1f", t.Name(), planned, power)
	var chance float64
	if !*full {
		chance = 3 // of so few studies
	}
	if power < 77-chance || power > 85+chance {
		t.Error("the plan does not deliver 77 to 85%")
	}
}

// planOf returns what the planner is told of a study.
func planOf(s study) forecast.Design {
	return forecast.Design{
		Analysis: s.analysis, Arms: make([]string, 1+len(s.changes)), Limits: make([]manifest.Limits, s.Tasks), Repetitions: s.Repetitions,
	}
}

func hoping(question manifest.Question, saving float64) null {
	switch question {
	case manifest.Better:
		return null{question: question, change: change{gain: verdict.HopedGain}}
	case manifest.NoWorse:
		return null{question: question}
	default:
		return null{question: question, change: change{saving: saving}}
	}
}

func TestPlannedSize(t *testing.T) {
	for _, c := range []struct {
		level    forecast.Level
		question manifest.Question
		saving   float64
		// Of the design, the planner keeps the repetitions, or for a suite the tasks.
		design     string
		candidates int
	}{
		{forecast.Quiet, manifest.Saving, 0.1, "100x3", 1},
		{forecast.Quiet, manifest.Saving, 0.1, "240", 1},
		{forecast.Quiet, manifest.Saving, 0.1, "suite-12x5", 1},
		{forecast.Typical, manifest.Saving, 0.2, "100x3", 1},
		{forecast.Typical, manifest.Saving, 0.3, "100x1", 1},
		{forecast.Typical, manifest.Saving, 0.3, "100x3-looks", 1},
		{forecast.Typical, manifest.Saving, 0.2, "240", 1},
		{forecast.Typical, manifest.Saving, 0.4, "240", 1},
		{forecast.Typical, manifest.Saving, 0.3, "240", 2},
		{forecast.Typical, manifest.Saving, 0.2, "60x4", 1},
		{forecast.Typical, manifest.Saving, 0.2, "suite-12x20", 1},
		{forecast.Typical, manifest.Better, 0.2, "240", 1},
		{forecast.Typical, manifest.Better, 0.2, "100x3", 1},
		{forecast.Typical, manifest.NoWorse, 0.2, "240", 1},
		{forecast.Noisy, manifest.Saving, 0.3, "100x3", 1},
		{forecast.Noisy, manifest.Saving, 0.3, "240", 1},
	} {
		figure(t, fmt.Sprint(c.question, "/", c.level, "/", c.saving, "/", c.design, "/", c.candidates), 6000, func(t *testing.T, studies int) {
			s := hoping(c.question, c.saving).in(worlds[string(c.level)], c.design)
			s.changes = slices.Repeat(s.changes, c.candidates)
			needed, _ := forecast.PowerOf(planOf(s), forecast.Assume(c.level, s.analysis.Scope), c.saving).Needed.Get()
			s.Size = needed.Size
			expectPromisedPower(t, s.Size, s.tally(t.Name(), studies).adopted())
		})
	}
}

func TestPlannedBudget(t *testing.T) {
	figure(t, "typical", 3000, func(t *testing.T, studies int) {
		s := studyOf(worlds["typical"], manifest.Sequential, verdict.Size{Tasks: 1000, Repetitions: 1}, savesAFifth)
		d, attempt := planOf(s), dollars(s.meanSpend())
		d.Price, d.Budget.USD = opt.Of(attempt), opt.Of(30*money.Dollar)
		plan := func() forecast.Answer {
			return forecast.Make(d, forecast.Assume(forecast.Typical, manifest.ScopeTasks), 0.2).Budget.Questions[0]
		}
		d.Budget.USD = plan().Needed
		s.budget = float64(d.Budget.USD.Or(0)) / float64(attempt)
		got := s.tally(t.Name(), studies)
		expectPromisedPower(t, d.Budget.USD.Or(0), got.adopted())
		atMost(t, "error of the expected spend, in percent", math.Abs(100*float64(plan().Expected)/(got.spent*float64(attempt))-100), 10)
	})
}

// A pilot is a sample, so each study has its own pilot and its own plan.
func TestPlannedFromAPilot(t *testing.T) {
	const saving = 0.3
	// A plan supposes that the arms solve equally many tasks, which is true of only one real set.
	sets := map[string]func(*testing.T) population{
		"typical":       func(*testing.T) population { return worlds["typical"] },
		"gemini-itself": func(t *testing.T) population { return withRepeats["gemini-itself"].load(t) },
	}
	for _, name := range slices.Sorted(maps.Keys(sets)) {
		figure(t, name, 4000, func(t *testing.T, studies int) {
			const perPilot = 5
			pilots, random := studyOf(sets[name](t), manifest.Fixed, verdict.Size{Tasks: 30, Repetitions: 2}, change{saving: saving}), seeded(t.Name())
			s := studyOf(pilots.population, manifest.Sequential, verdict.Size{Tasks: 30, Repetitions: 1}, pilots.changes...)
			d := planOf(s)
			var power float64
			for i := range studies / perPilot {
				pilot, _ := pilots.run(random, nil)
				noise, err := forecast.FromPilot(pilot, d)
				if err != nil {
					t.Fatal(err)
				}
				needed, _ := forecast.PowerOf(d, noise, saving).Needed.Get()
				s.Size = needed.Size
				power += s.tally(fmt.Sprint(t.Name(), i), perPilot).adopted() * perPilot / float64(studies)
			}
			expectPromisedPower(t, pilots.Size, power)
		})
	}
}
