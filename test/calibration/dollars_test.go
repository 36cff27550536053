package calibration

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"

	"paircheck/internal/analysis/stats"
	"paircheck/internal/analysis/verdict"
	"paircheck/internal/evidence/manifest"
)

var savesAFifth = change{saving: 0.2}

// sized returns the study with as many tasks as give its first candidate 80% power.
func sized(t *testing.T, s study, studies int) study {
	// A test's mean grows with the root of its size, and must pass a bound about this far off.
	const bound = 2.6
	var sum float64
	for round := range 4 {
		power := min(max(s.tally(fmt.Sprint(t.Name(), "sizing", round), studies/2).adopted(), 5), 99) / 100
		wanted := float64(s.Tasks) * math.Pow((bound+stats.Normal(stats.Power))/(bound+stats.Normal(power)), 2)
		s.Tasks = int(math.Round(wanted))
		if round > 0 {
			sum += wanted
			s.Tasks = int(math.Round(sum / float64(round)))
		}
	}
	return s
}

// bothDesigns sizes the first release's usual study, and a sequential one with a new task for each pair.
func bothDesigns(t *testing.T, p population, studies int, changes ...change) (before, now study) {
	before = studyOf(p, manifest.Fixed, verdict.Size{Tasks: 130, Repetitions: 3}, changes...)
	before.analysis.Method = manifest.FirstMethod
	now = studyOf(p, manifest.Sequential, verdict.Size{Tasks: 400, Repetitions: 1}, changes...)
	return sized(t, before, studies), sized(t, now, studies)
}

// share is what the sequential study spends of what the other does. The sizes must give the same power, within the simulation's error.
func share(t *testing.T, before, now study, studies int) float64 {
	old, current := before.tally(t.Name()+"before", studies), now.tally(t.Name()+"now", studies)
	if before.changes[0] == savesAFifth {
		t.Logf("%s: %s gives power %.1f, and at most %d pairs give %.1f", t.Name(), before.Size, old.adopted(), now.Tasks, current.adopted())
		if tolerance := 3.5 * 50 / math.Sqrt(float64(studies)); math.Abs(old.adopted()-80) > tolerance || math.Abs(current.adopted()-80) > tolerance {
			t.Error("the sizes do not give 80% power")
		}
	}
	return current.spent / old.spent
}

func TestDollars(t *testing.T) {
	for _, name := range slices.Sorted(maps.Keys(withRepeats)) {
		figure(t, name, 20_000, func(t *testing.T, studies int) {
			before, now := bothDesigns(t, withRepeats[name].load(t), studies, savesAFifth)
			atMost(t, "share of the dollars at a 20% saving", share(t, before, now, studies), 0.85)
			before.changes, now.changes = []change{{}}, []change{{}}
			atMost(t, "share of the dollars with no saving", share(t, before, now, studies), 0.5)
		})
	}
}

func TestRace(t *testing.T) {
	for _, name := range slices.Sorted(maps.Keys(withRepeats)) {
		figure(t, name, 3000, func(t *testing.T, studies int) {
			before, now := bothDesigns(t, withRepeats[name].load(t), studies, savesAFifth, change{}, change{}, change{})
			atMost(t, "share of the dollars", share(t, before, now, studies), 0.6)
		})
	}
}
