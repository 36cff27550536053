package cli

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"paircheck/internal/base/money"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/evidence/usage"
	"paircheck/internal/run/runner"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func TestDisplay(t *testing.T) {
	var out strings.Builder
	for _, width := range []int{0, 80, 20} {
		fmt.Fprintf(&out, "== width %d\n", width)
		var now time.Time
		display := &display{Out: &out, Width: func() int { return width }, Now: func() time.Time { return now }, Rehearsal: width == 80}
		status := runner.Status{Cells: 6, Done: 2, Spent: usage.Spend{Tokens: 12_000, USD: 25 * money.Cent}}
		display.Begin(status)
		for i, result := range []runner.Result{
			{Solved: true, Detail: "no fault"}, {Ending: "timeout"}, {Reasons: []cell.Reason{"zero_work"}, Detail: "bad\x1b[2J\nkey"}, {},
		} {
			now, result.Task, result.Arm = now.Add(time.Minute), "task", "lean"
			status.Done, status.Spent.Unpriced = status.Done+1, i == 3
			display.Finished(result, status)
		}
		display.End()
		display.Begin(status)
	}
	got := strings.ReplaceAll(out.String(), "\r\x1b[K", "<erase>\n")
	const golden = "testdata/display.golden"
	if *update {
		_ = os.WriteFile(golden, []byte(got), 0o644)
	}
	want, _ := os.ReadFile(golden)
	if diff := cmp.Diff(string(want), got); diff != "" {
		t.Error(diff)
	}
}

func TestASleepIsShownAndIsNoPartOfThePace(t *testing.T) {
	var out strings.Builder
	now := time.Date(2027, 1, 4, 12, 0, 0, 0, time.Local)
	display := &display{Out: &out, Width: func() int { return 100 }, Now: func() time.Time { return now }}
	status := runner.Status{Cells: 4}
	display.Begin(status)
	now = now.Add(10 * time.Minute)
	status.Done, status.WakesAt = 2, now.Add(3*time.Hour)
	display.Update(status)
	now, status.WakesAt, status.Slept = status.WakesAt, time.Time{}, 3*time.Hour
	display.Update(status)
	for _, want := range []string{"asleep until Mon 15:10", "about 10m left"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("%q lacks %q", out.String(), want)
		}
	}
}
