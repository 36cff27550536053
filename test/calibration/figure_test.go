package calibration

import (
	"flag"
	"runtime/debug"
	"testing"

	"paircheck/test/testenv"
)

var full = flag.Bool("full", false, "work out every figure, from the full number of studies")

// quick is what runs without -full, and from how many studies.
var quick = map[string]int{
	"TestFalseOnSpend/saving/typical/none/120":               1000,
	"TestFalseOnSpend/saving/quiet/blow-up/100x1":            2000,
	"TestFalseOnSpend/no_worse/heavy/size-linked/100x1":      2000,
	"TestFalseOnSuccess/better/typical/none/120":             1000,
	"TestFalseInHardDesigns/saving/typical/none/suite-12x5":  1000,
	"TestFalseInHardDesigns/saving/typical/none/240-missing": 500,
	"TestFalseOnRealRuns/saving/terminus-kira/blow-up/100x1": 2000,
	"TestOneRunIsTheBill/100x1":                              1000,
	"TestWrongRefusals/unchanged/30x1":                       1000,
	"TestWrongRefusals/saves-a-fifth/23":                     1000,
	"TestDollars/terminus-kira":                              300,
	"TestRace/terminus-kira":                                 100,
	"TestPlannedSize/saving/quiet/0.1/100x3/1":               2000,
	"TestPlannedBudget/typical":                              1000,
	"TestPlannedFromAPilot/typical":                          500,
}

func TestMain(m *testing.M) {
	debug.SetGCPercent(2000) // the heap is small, and short-lived
	m.Run()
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

func atMost(t *testing.T, what string, got, limit float64) {
	t.Helper()
	t.Logf("%s: %s %.2f (at most %v)", t.Name(), what, got, limit)
	if got > limit {
		t.Errorf("%s is above its target", what)
	}
}
