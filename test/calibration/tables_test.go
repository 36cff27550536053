package calibration

import (
	"flag"
	"fmt"
	"math"
	"testing"

	"paircheck/internal/analysis/verdict"
	"paircheck/test/testenv"
)

var full = flag.Bool("full", false, "work out every figure, from the full number of studies")

// The expected figures come from a separate simulation of the same methods. All are percentages.
const (
	falseClaimTolerance = 1
	powerTolerance      = 3
)

// quick is what runs without -full, and from how many studies. The tolerances stay the same.
var quick = map[string]int{
	"TestSpendGate/typical/12x3":            3000,
	"TestSpendGate/blow-up/30x1":            4000,
	"TestLostAttempts/saving/0.02":          800,
	"TestLooks/quiet/100x3/looks/0.3":       100,
	"TestLooks/typical/100x3/looks/0":       800,
	"TestPlannedSize/quiet/tasks/0.1/plain": 500,
	"TestPlannedSize/quiet/suite/0.1/plain": 500,
	"TestPlannedFromAPilot/typical":         300,
	"TestHardestCases/four-typical":         500,
	"TestHardestCases/broken-35":            3000,
}

// measured says of each test whether it has run a case.
var measured = map[*testing.T]bool{}

func figure(t *testing.T, name string, studies int, measure func(t *testing.T, studies int)) {
	testenv.Slow(t)
	if _, seen := measured[t]; !seen {
		measured[t] = false
		t.Cleanup(func() {
			if !measured[t] {
				t.Error("none of this test's cases is in the quick set")
			}
		})
	}
	if !*full {
		studies = quick[t.Name()+"/"+name]
	}
	if studies > 0 {
		measured[t] = true
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			measure(t, studies)
		})
	}
}

func expect(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	t.Logf("%s: %s %.2f, expected %v", t.Name(), what, got, want)
	if math.Abs(got-want) > tolerance {
		t.Errorf("%s is off by more than %v", what, tolerance)
	}
}

func expectClaims(t *testing.T, w world, got, want float64) {
	t.Helper()
	if w.saving == 0 || w.worseEvenly {
		expect(t, "false claims", got, want, falseClaimTolerance)
	} else {
		expect(t, "power", got, want, powerTolerance)
	}
}

func TestSpendGate(t *testing.T) {
	// False claims, and power at a 30% saving, for 5, 12, 30 and 100 tasks with 1, 3 and 5 repetitions each.
	for name, row := range map[string][12][2]float64{
		"quiet":       {{2.3, 43}, {2.4, 75}, {2.5, 85}, {2.6, 89}, {2.8, 99}, {3.0, 100}, {2.7, 100}, {2.8, 100}, {2.9, 100}, {2.7, 100}, {2.8, 100}, {2.7, 100}},
		"typical":     {{1.4, 5}, {1.7, 9}, {1.7, 12}, {2.0, 13}, {2.2, 25}, {2.5, 35}, {2.6, 26}, {2.8, 52}, {2.7, 68}, {2.5, 59}, {2.7, 91}, {2.7, 97}},
		"noisy":       {{1.3, 3}, {1.5, 5}, {1.5, 6}, {2.1, 8}, {2.4, 14}, {2.6, 18}, {2.8, 15}, {2.7, 28}, {3.0, 38}, {2.9, 32}, {3.0, 60}, {3.0, 74}},
		"size-linked": {{2.4, 7}, {3.0, 12}, {3.5, 16}, {3.6, 15}, {4.4, 29}, {5.3, 38}, {3.9, 28}, {5.2, 51}, {5.6, 63}, {4.1, 57}, {4.8, 83}, {5.2, 91}},
		"blow-up":     {{2.5, 7}, {2.7, 11}, {3.0, 13}, {4.4, 17}, {4.7, 26}, {4.2, 32}, {5.4, 29}, {4.9, 44}, {4.4, 56}, {5.1, 51}, {4.7, 77}, {4.3, 88}},
	} {
		for i, want := range row {
			size := verdict.Size{Tasks: []int{5, 12, 30, 100}[i/3], Repetitions: 1 + 2*(i%3)}
			figure(t, fmt.Sprintf("%s/%dx%d", name, size.Tasks, size.Repetitions), 10_000, func(t *testing.T, studies int) {
				s := simulate(t.Name(), worlds[name], size, 1)
				var falseClaims, power float64
				for range studies {
					// A saving scales the bound, so one study gives both figures.
					upper := verdict.Compare(s.draw(0, size.Tasks))[0].PerSolved.Upper.Or(math.Inf(1))
					if upper < 1 {
						falseClaims += 100 / float64(studies)
					}
					if 0.7*upper < 1 {
						power += 100 / float64(studies)
					}
				}
				expect(t, "false claims", falseClaims, want[0], falseClaimTolerance)
				expect(t, "power", power, want[1], powerTolerance)
			})
		}
	}
}

var hundredByThree = verdict.Size{Tasks: 100, Repetitions: 3}

func TestLostAttempts(t *testing.T) {
	worse := worlds["typical"].saves(0.5)
	worse.worseEvenly = true
	for name, row := range map[string]struct {
		world  world
		claims [5]float64
	}{
		"none":    {worlds["typical"], [5]float64{3.0, 1.9, 1.3, 0.5, 0.1}},
		"blow-up": {worlds["blow-up"], [5]float64{4.5, 4.2, 3.8, 2.0, 0.8}},
		"worse":   {worse, [5]float64{0.5, 0.6, 0.4, 0.4, 0.3}},
		// The last figure turns on how many cells are lost three times, so it holds only for this model of losses.
		"saving": {worlds["typical"].saves(0.3), [5]float64{87, 86, 85, 80, 60}},
	} {
		for i, hazard := range []float64{0, 0.01, 0.02, 0.05, 0.1} {
			figure(t, fmt.Sprint(name, "/", hazard), 6000, func(t *testing.T, studies int) {
				s := simulate(t.Name(), row.world, hundredByThree, 1)
				s.hazard = hazard
				claims, _ := s.rates(studies)
				t.Logf("%s: attempts lost %.1f", t.Name(), 100*float64(s.lost)/float64(s.attempts))
				expectClaims(t, row.world, claims, row.claims[i])
			})
		}
	}
}

func TestLooks(t *testing.T) {
	for _, row := range []struct {
		world, design string
		tasks         int
		// Claims, and attempts saved.
		want [4][2]float64
	}{
		{"typical", "plain", 100, [4][2]float64{{2.6, 0}, {37, 0}, {87, 0}, {95, 0}}},
		{"typical", "looks", 100, [4][2]float64{{2.4, 34}, {36, 15}, {85, 12}, {94, 14}}},
		{"typical", "looks", 200, [4][2]float64{{2.5, 34}, {61, 17}, {99, 31}, {100, 34}}},
		{"quiet", "looks", 100, [4][2]float64{{2.0, 33}, {100, 25}, {100, 25}, {100, 25}}},
	} {
		for i, saving := range []float64{0, 0.15, 0.3, 0.5} {
			figure(t, fmt.Sprintf("%s/%dx3/%s/%v", row.world, row.tasks, row.design, saving), 6000, func(t *testing.T, studies int) {
				s := simulate(t.Name(), worlds[row.world].saves(saving), verdict.Size{Tasks: row.tasks, Repetitions: 3}, 1)
				s.study.Analysis.Looks = row.design == "looks"
				claims, saved := s.rates(studies)
				expectClaims(t, s.world, claims, row.want[i][0])
				expect(t, "attempts saved", saved, row.want[i][1], powerTolerance)
			})
		}
	}
}

// No candidate deserves a claim here. The limits are the worst rates that the separate simulation found.
func TestHardestCases(t *testing.T) {
	breaking := worlds["quiet"].saves(0.5)
	breaking.breaksTasks = true
	for name, c := range map[string]struct {
		world      world
		size       verdict.Size
		candidates int
		looks      bool
		limit      float64
	}{
		"four-typical":     {worlds["typical"], hundredByThree, 4, true, 2.2},
		"four-size-linked": {worlds["size-linked"], hundredByThree, 4, true, 5.1},
		"four-blow-up":     {worlds["blow-up"], hundredByThree, 4, true, 5.1},
		"broken-35":        {breaking, verdict.Size{Tasks: 35, Repetitions: 1}, 1, false, 2.64},
		"broken-100":       {breaking, verdict.Size{Tasks: 100, Repetitions: 1}, 1, true, 2.64},
	} {
		figure(t, name, 6000, func(t *testing.T, studies int) {
			s := simulate(t.Name(), c.world, c.size, c.candidates)
			s.study.Analysis.Looks = c.looks
			claims, _ := s.rates(studies)
			t.Logf("%s: false claims %.2f, limit %v", t.Name(), claims, c.limit)
			if claims > c.limit+falseClaimTolerance {
				t.Error("too many false claims")
			}
		})
	}
}
