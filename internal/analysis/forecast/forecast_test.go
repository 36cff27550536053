package forecast_test

import (
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"

	"paircheck/internal/analysis/forecast"
	"paircheck/internal/analysis/method"
	"paircheck/internal/analysis/stats"
	"paircheck/internal/analysis/verdict"
	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/evidence/metric"
)

var update = flag.Bool("update", false, "rewrite the golden files")

type change = func(*forecast.Design)

func design(tasks int, changes ...change) forecast.Design {
	d := forecast.Design{
		Name: "lean-instructions", Arms: []string{"baseline", "lean"}, Repetitions: 3, Canary: true,
		Analysis: manifest.Analysis{Metric: metric.USD, Scope: manifest.ScopeTasks, Margin: 0.1},
		Limits:   slices.Repeat([]manifest.Limits{{USD: manifest.CapOf(2 * money.Dollar)}}, tasks),
		Budget:   event.Budget{USD: opt.Of(100 * money.Dollar)},
	}
	for _, change := range changes {
		change(&d)
	}
	return d
}

func suite(d *forecast.Design)     { d.Analysis.Scope = manifest.ScopeSuite }
func looks(d *forecast.Design)     { d.Analysis.Looks = true }
func threeArms(d *forecast.Design) { d.Arms = append(d.Arms, "terse") }

func sequential(d *forecast.Design) {
	d.Analysis.Design, d.Repetitions, d.OpenEnded = manifest.Sequential, 10, true
}

func total(dollars money.USD) change {
	return func(d *forecast.Design) { d.Budget.USD = opt.Of(dollars * money.Dollar) }
}

func assuming(level forecast.Level, d forecast.Design, saving float64) forecast.Forecast {
	return forecast.Make(d, forecast.Assume(level, d.Analysis.Scope), saving)
}

// pilot solves everything. Over three repetitions the control averages 50 cents, and over three tasks the candidate 40.
func pilot(tasks, repetitions int, evidence verdict.Evidence) verdict.Study {
	s := verdict.Study{Arms: []verdict.Arm{{Name: "baseline"}, {Name: "lean"}}, Complete: true, Evidence: evidence}
	for task := range tasks {
		for repetition := range repetitions {
			for arm, cents := range []int{40 + 10*repetition, 20 + 20*(task%3)} {
				s.Cells = append(s.Cells, cell.Cell{
					Task: fmt.Sprint(task), Arm: s.Arms[arm].Name, Repetition: repetition,
					Status: cell.Valid, Solved: opt.Of(true), USD: opt.Of(money.USD(cents) * money.Cent),
				})
			}
		}
	}
	return s
}

func piloted(t *testing.T, pilot verdict.Study, d forecast.Design) forecast.Forecast {
	t.Helper()
	noise, err := forecast.FromPilot(pilot, d)
	if err != nil {
		t.Fatal(err)
	}
	return forecast.Make(d, noise, 0.15)
}

func golden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", name)
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if diff := cmp.Diff(string(want), got); err != nil || diff != "" {
		t.Errorf("%s: %v\n%s", name, err, diff)
	}
}

func TestViews(t *testing.T) {
	fromPilot := piloted(t, pilot(12, 3, verdict.Metered), design(40))
	for name, f := range map[string]forecast.Forecast{
		"unreachable": assuming(forecast.Typical, design(12), 0.2),
		"enough":      assuming(forecast.Typical, design(150, looks, threeArms, total(9000)), 0.3),
		"suite":       assuming(forecast.Typical, design(12, suite), 0.3),
		"pilot":       fromPilot,
		"budget":      assuming(forecast.Typical, design(400, sequential, total(300)), 0.2),
		"few-tasks":   assuming(forecast.Typical, design(12, sequential), 0.2),
		"rehearsal":   piloted(t, pilot(6, 2, verdict.Rehearsal), design(40, total(3))),
		"hopeless":    assuming(forecast.Noisy, design(3), 0.001),
		"one-arm": assuming(forecast.Typical, design(3, func(d *forecast.Design) {
			d.Name, d.Arms, d.Unmetered, d.Budget = "red\x1b[31m", d.Arms[:1], d.Arms[:1], event.Budget{}
		}), 0.2),
	} {
		golden(t, name+".txt", f.Text())
	}
	encoded, err := json.Marshal(fromPilot, jsontext.WithIndent("  "))
	if err != nil {
		t.Fatal(err)
	}
	golden(t, "pilot.json", string(encoded)+"\n")
}

func TestCostByHand(t *testing.T) {
	f := assuming(forecast.Typical, design(2, total(63), func(d *forecast.Design) { d.Retries, d.Limits[0].USD = 1, manifest.CapOf(50*money.Cent) }), 0.2)
	// Six cells at $0.50 and six at $2, up to four attempts each, and two canaries at the first task's cap.
	want := forecast.Cost{
		Schedule: 16 * money.Dollar, Most: 61 * money.Dollar, Total: opt.Of(63 * money.Dollar),
		Ceiling: opt.Of(61 * money.Dollar), Binds: forecast.ByCaps, Covers: opt.Of(true),
	}
	if f.Cost != want || f.Attempts != (forecast.Attempts{Cells: 12, Canaries: 2, Most: 50}) {
		t.Errorf("got %+v, %+v", f.Cost, f.Attempts)
	}
	huge := assuming(forecast.Typical, design(2, func(d *forecast.Design) { d.Limits[1].USD = manifest.CapOf(math.MaxInt64 / 5) }), 0.2)
	if huge.Cost.Ceiling != opt.Of(100*money.Dollar) || huge.Cost.Covers != opt.Of(false) {
		t.Errorf("a huge cap gives %+v", huge.Cost)
	}
}

func TestQuietNoiseNeedsOnlyTheSuccessGatesMinimum(t *testing.T) {
	for want, d := range map[int]forecast.Design{35: design(12), 37: design(12, looks), 46: design(12, threeArms)} {
		if needed, _ := assuming(forecast.Quiet, d, 0.5).Power.Needed.Get(); needed.Tasks != want {
			t.Errorf("got %d tasks, want %d", needed.Tasks, want)
		}
	}
}

func TestAPilotPlansAboutAsTheReportDoes(t *testing.T) {
	seen, d := pilot(12, 3, verdict.Metered), design(40)
	seen.Analysis = d.Analysis
	reported := stats.TasksForSaving(verdict.Measure(seen)[0], 0.85, method.Level(d.Analysis, 0, 1)).Or(0)
	got, _ := piloted(t, seen, d).Power.Needed.Get()
	if math.Abs(float64(got.Tasks)/float64(reported)-1) > 0.15 || got.Cells != 6*got.Tasks || got.Expected != opt.Of(money.USD(3*got.Tasks)*90*money.Cent) {
		t.Errorf("got %+v, and the report says %d tasks", got, reported)
	}
}

func TestWhatABudgetBuys(t *testing.T) {
	buy := func(tasks int, dollars money.USD, changes ...change) *forecast.Purchase {
		return assuming(forecast.Typical, design(tasks, append(changes, sequential, total(dollars))...), 0.2).Budget
	}
	// A block costs $1.30, and the last one must leave room for two caps of $2.
	if p := buy(300, 30); p.Pairs != 21 || p.Tasks != 21 || p.Source != forecast.TypicalPrice || p.MoreTasks {
		t.Errorf("$30 buys %+v", p)
	}
	if p := buy(300, 30, func(d *forecast.Design) { d.Price = opt.Of(10 * money.Cent) }); p.Pairs != 131 || p.Source != forecast.GivenPrice {
		t.Errorf("at ten cents, $30 buys %+v", p)
	}
	if p := buy(12, 300); !p.MoreTasks || p.Tasks != 12 || p.Questions[0].Needed.Known() {
		t.Errorf("on 12 tasks, $300 buys %+v", p)
	}
	if p := buy(300, 1); p.Pairs != 0 || p.Questions[0].Detectable.Known() || p.Questions[0].Decision != 0 {
		t.Errorf("$1 buys %+v", p)
	}
	for i, small := range buy(1000, 200).Questions {
		large := buy(1000, 600).Questions[i]
		if large.Adopt <= small.Adopt || large.Detectable.Or(9) >= small.Detectable.Or(9) || small.Expected > 200*money.Dollar || small.Adopt > small.Decision {
			t.Errorf("$200 buys %+v, and $600 %+v", small, large)
		}
	}
}

func TestUselessPilots(t *testing.T) {
	for says, c := range map[string]struct {
		pilot  verdict.Study
		design forecast.Design
	}{
		"one arm":                {verdict.Study{Arms: make([]verdict.Arm, 1)}, design(40)},
		"fewer than 5 tasks":     {pilot(4, 3, verdict.Metered), design(40)},
		"at least 2 repetitions": {pilot(12, 1, verdict.Metered), design(40, suite)},
	} {
		if _, err := forecast.FromPilot(c.pilot, c.design); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}

func TestAPlanCountsUnits(t *testing.T) {
	inPairs := func(d *forecast.Design) { d.Siblings = len(d.Limits) / 2 }
	power := func(tasks int, changes ...change) forecast.Power {
		return *assuming(forecast.Typical, design(tasks, changes...), 0.2).Power
	}
	got, want := power(120, inPairs), power(60)
	if got.Chance != want.Chance || got.Detectable != want.Detectable || got.Needed.Or(forecast.Needed{}).Tasks != 2*want.Needed.Or(forecast.Needed{}).Tasks {
		t.Errorf("120 tasks in 60 units give %+v, and 60 tasks %+v", got, want)
	}
	if few := power(60, inPairs); few.Reachable || !strings.Contains(few.Obstacle.Or(""), "these 60 count as 30") {
		t.Errorf("30 units give %+v", few)
	}
	if got, want := power(60, suite, inPairs), power(60, suite); got != want {
		t.Errorf("a suite gives %+v with units, and %+v without", got, want)
	}
}
