package calibration

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"paircheck/internal/analysis/verdict"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/manifest"
)

// The most false adoptions, in percent.
const (
	documentedLimit = 3
	realLimit       = 4.5
)

// designs are the ways in which a study can run.
var designs = map[string]func(*study){
	"30x1":             fixed(30, 1),
	"100x1":            fixed(100, 1),
	"100x3":            fixed(100, 3),
	"100x3-looks":      both(fixed(100, 3), func(s *study) { s.analysis.Looks = true }),
	"120":              sequential(120, 1),
	"240":              sequential(240, 1),
	"450":              sequential(450, 1),
	"60x4":             sequential(60, 4),
	"budget":           both(sequential(300, 4), func(s *study) { s.budget = 480 }),
	"suite-12x5":       both(fixed(12, 5), inSuite),
	"suite-12x20":      both(sequential(12, 20), inSuite),
	"suite-budget":     both(sequential(12, 84), inSuite, func(s *study) { s.budget = 400 }),
	"240-lost":         both(sequential(240, 1), func(s *study) { s.hazard = 0.02 }),
	"240-missing":      both(sequential(240, 1), func(s *study) { s.invalid = 0.002 }),
	"race":             both(sequential(240, 1), fourOfAKind),
	"race-budget":      both(sequential(300, 4), fourOfAKind, func(s *study) { s.budget, s.inFlight = 900, 4 }),
	"budget-in-flight": both(sequential(300, 4), func(s *study) { s.budget, s.inFlight = 480, 8 }),
}

func fixed(tasks, repetitions int) func(*study) {
	return func(s *study) {
		s.analysis.Design, s.Size = manifest.Fixed, verdict.Size{Tasks: tasks, Repetitions: repetitions}
	}
}

func sequential(tasks, repetitions int) func(*study) {
	return both(fixed(tasks, repetitions), func(s *study) { s.analysis.Design = manifest.Sequential })
}

func both(settings ...func(*study)) func(*study) {
	return func(s *study) {
		for _, set := range settings {
			set(s)
		}
	}
}

func inSuite(s *study) {
	s.analysis.Scope, s.population = manifest.ScopeSuite, s.population.(world).inSuite()
}

func fourOfAKind(s *study) { s.changes = slices.Repeat(s.changes, 4) }

// null is a candidate that just fails a question's condition.
type null struct {
	question manifest.Question
	change
	spendMargin opt.Value[float64]
}

func (n null) in(p population, design string) study {
	s := study{population: p, changes: []change{n.change}, analysis: manifest.DefaultAnalysis()}
	s.analysis.SpendMargin = n.spendMargin
	s.analysis = s.analysis.Asking(n.question)
	designs[design](&s)
	return s
}

var (
	savesNothing = null{question: manifest.Saving}
	aTenthDearer = null{question: manifest.NoWorse, change: change{saving: -0.1}}
	solvesAsMany = null{question: manifest.Better}
	// betterButDearer solves more, so that only its spend stands in the way.
	betterButDearer = null{manifest.Better, change{saving: -0.1, gain: 0.14}, opt.Of(0.1)}
)

func (n null) with(skew string) null {
	n.sizeLinked, n.blowUp = skew == "size-linked", skew == "blow-up"
	return n
}

func falseAdoptions(t *testing.T, name string, limit float64, of func(*testing.T) study) {
	figure(t, name, 10_000, func(t *testing.T, studies int) {
		atMost(t, "false adoptions", of(t).tally(t.Name(), studies).anyAdopted, limit)
	})
}

func simulated(t *testing.T, world, skew string, n null, limit float64, designs ...string) {
	for _, design := range designs {
		falseAdoptions(t, fmt.Sprint(n.question, "/", world, "/", skew, "/", design), limit, func(*testing.T) study { return n.with(skew).in(worlds[world], design) })
	}
}

var usual = []string{"30x1", "100x1", "100x3", "100x3-looks", "120", "240", "450", "budget"}

func TestFalseOnSpend(t *testing.T) {
	for _, c := range [][2]string{
		{"quiet", "none"}, {"typical", "none"}, {"noisy", "none"}, {"heavy", "size-linked"}, {"heavy", "blow-up"}, {"quiet", "blow-up"},
	} {
		simulated(t, c[0], c[1], savesNothing, documentedLimit, usual...)
		simulated(t, c[0], c[1], aTenthDearer, documentedLimit, "100x1", "240")
	}
	simulated(t, "typical", "none", betterButDearer, documentedLimit, "100x1", "240")
	simulated(t, "heavy", "blow-up", betterButDearer, documentedLimit, "100x1", "240")
	// typical is fitted to real runs, and with skew added it is as hard as they are.
	simulated(t, "typical", "size-linked", savesNothing, realLimit, usual...)
	simulated(t, "typical", "blow-up", savesNothing, realLimit, usual...)
}

func TestFalseOnSuccess(t *testing.T) {
	for _, question := range []manifest.Question{manifest.Saving, manifest.NoWorse} {
		lower := null{question: question, change: change{saving: 0.5, gain: -manifest.DefaultMargin}}
		simulated(t, "typical", "evenly", lower, documentedLimit, "100x3", "240", "suite-12x20")
		lower.breaksTasks = true
		simulated(t, "quiet", "broken-tasks", lower, documentedLimit, "100x1", "120", "450", "60x4")
	}
	simulated(t, "typical", "none", solvesAsMany, documentedLimit, "30x1", "100x1", "100x3", "100x3-looks", "120", "450", "60x4", "budget", "suite-12x20", "race")
}

func TestFalseInHardDesigns(t *testing.T) {
	hard := []string{"60x4", "suite-12x5", "suite-12x20", "suite-budget", "240-lost", "240-missing", "budget-in-flight", "race", "race-budget"}
	simulated(t, "typical", "none", savesNothing, documentedLimit, hard...)
	simulated(t, "heavy", "blow-up", savesNothing, documentedLimit, hard...)
}

func TestFalseOnRealRuns(t *testing.T) {
	sets := maps.Clone(withRepeats)
	maps.Copy(sets, runOnce)
	for _, name := range slices.Sorted(maps.Keys(sets)) {
		resample := func(n null, skew string, designs ...string) {
			for _, design := range designs {
				falseAdoptions(t, fmt.Sprint(n.question, "/", name, "/", skew, "/", design), realLimit, func(t *testing.T) study {
					return n.with(skew).in(sets[name].load(t), design)
				})
			}
		}
		resample(savesNothing, "none", "100x1", "240")
		resample(savesNothing, "size-linked", "100x1", "240")
		resample(savesNothing, "blow-up", "100x1", "120", "240", "450")
		resample(aTenthDearer, "blow-up", "240")
		switch name {
		case "gemini-itself": // the only set whose arms truly solve as many
			resample(solvesAsMany, "blow-up", "100x3", "240")
		case "terminus-kira": // and the only one whose candidate truly solves more
			resample(betterButDearer, "blow-up", "100x3", "240")
		}
	}
}

// In this set one run of 89 is a quarter of the candidate's bill. A sample that lacks it shows a saving, and no bound can know.
// It meets no target, so the test holds it to the figure that the manual gives.
func TestOneRunIsTheBill(t *testing.T) {
	for _, design := range []string{"100x1", "240"} {
		figure(t, design, 10_000, func(t *testing.T, studies int) {
			now := savesNothing.in(oneDearRun.load(t), design)
			before := savesNothing.in(now.population, "100x1")
			before.analysis.Method, before.Size = manifest.FirstMethod, now.Size
			t.Logf("%s: method 1, without looks, %.2f", t.Name(), before.tally(t.Name(), studies).adopted())
			atMost(t, "false adoptions", now.tally(t.Name(), studies).adopted(), 13)
		})
	}
}

func TestWrongRefusals(t *testing.T) {
	for _, design := range []string{"30x1", "100x3", "240"} {
		// A gate on a pull request meets this case most often.
		figure(t, "unchanged/"+design, 10_000, func(t *testing.T, studies int) {
			s := null{question: manifest.NoWorse}.in(worlds["typical"], design)
			atMost(t, "rejections", s.tally(t.Name(), studies).decisions[verdict.Reject], documentedLimit)
		})
	}
	for _, pairs := range []int{23, 50, 100, 200, 400} {
		figure(t, fmt.Sprint("saves-a-fifth/", pairs), 10_000, func(t *testing.T, studies int) {
			s := studyOf(worlds["typical"], manifest.Sequential, verdict.Size{Tasks: pairs, Repetitions: 1}, savesAFifth)
			atMost(t, "drops", s.tally(t.Name(), studies).decisions[verdict.Drop], 25)
		})
	}
}
