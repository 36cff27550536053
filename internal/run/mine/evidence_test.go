package mine

import (
	"slices"
	"strings"
	"testing"
	"time"

	"paircheck/internal/base/opt"
	"paircheck/internal/run/check"
	"paircheck/internal/run/testrun"
)

// runsOf reads runs such as "1 +a -b ~c": a status, and tests that passed, failed or were skipped.
func runsOf(text string) (runs []run) {
	for line := range strings.SplitSeq(text, "|") {
		words := strings.Fields(line)
		r := run{measured: measured{results: testrun.Results{}}}
		r.Solution, r.Checker = opt.Of(0), opt.Of(int(words[0][0]-'0'))
		for _, word := range words[1:] {
			r.results[word[1:]] = map[byte]testrun.Outcome{'+': testrun.Passed, '-': testrun.Failed, '~': testrun.Skipped}[word[0]]
		}
		runs = append(runs, r)
	}
	return runs
}

func TestEvidence(t *testing.T) {
	for name, c := range map[string]struct {
		before, after string
		reason        Reason
		turn, stay    string
		exitZero      bool
	}{
		"plain":                 {"1 -mine +old", "0 +mine +old", "", "mine", "old", true},
		"no results":            {"1", "0", "", "", "", true},
		"skipped before":        {"0 ~mine", "0 +mine", "", "mine", "", true},
		"another always fails":  {"1 -mine -net", "1 +mine -net", "", "mine", "", false},
		"another is flaky":      {"1 -mine -net|1 -mine +net", "0 +mine +net|1 +mine -net", "", "mine", "", false},
		"only another fails":    {"1 +mine -net", "1 +mine -net", Reason(check.PassesUntouched), "", "mine", false},
		"its own fails":         {"1", "1 -mine +old", Reason(check.FailsAfterSolution), "old", "", true},
		"its own is flaky":      {"1", "0 +mine +old|1 -mine +old", Reason(check.Flaky), "old", "", true},
		"it breaks another":     {"1 -mine +old", "1 +mine -old", Reason(check.FailsAfterSolution), "mine", "", true},
		"its own is skipped":    {"1", "0 ~mine +old", Skipped, "old", "", true},
		"it does not even load": {"1", "1", Reason(check.FailsAfterSolution), "", "", true},
	} {
		e := evidence{runsOf(c.before), runsOf(c.after), "+def mine():"}
		reason, _ := e.judge()
		if got := e.required(); reason != c.reason || got.ExitZero != c.exitZero ||
			!slices.Equal(got.TurnGreen, strings.Fields(c.turn)) || !slices.Equal(got.StayGreen, strings.Fields(c.stay)) {
			t.Errorf("%s: got %q and %+v", name, reason, got)
		}
	}
}

func TestAMadeTaskNeedsATestThatFails(t *testing.T) {
	for before, want := range map[string]Reason{"1 -a": "", "1": NoneFails, "1 -file": NoneFails} {
		if got, _ := (evidence{before: runsOf(before), after: runsOf("0 +a")}).judge(); got != want {
			t.Errorf("%s: got %q, want %q", before, got, want)
		}
	}
}

func TestExcuse(t *testing.T) {
	for after, want := range map[string]string{"0 +a ~b": "", "0 +a ~test_cut": "its own are skipped", "1 +a -b": "others fail even after it"} {
		if got := (evidence{after: runsOf(after)}).excuse("a.py:K.Cut"); got != want {
			t.Errorf("%s: got %q, want %q", after, got, want)
		}
	}
}

func TestNamesOfTodayAreNotRequired(t *testing.T) {
	got := lasting(runsOf("0 +t[2020-05-06T07] +t[1588748400] +t[2019-05-06]")[0].results, time.Date(2020, 5, 6, 7, 0, 0, 0, time.UTC))
	if len(got) != 1 || got["t[2019-05-06]"] == "" {
		t.Errorf("got %v", got)
	}
}

func TestPatienceFollowsTheUsualRun(t *testing.T) {
	var p pace
	for _, step := range []struct{ want, run time.Duration }{{time.Minute, time.Minute}, {5 * time.Minute, time.Second}, {30 * time.Second, 0}} {
		if got := p.patience(); got != step.want {
			t.Errorf("after %v: got %v, want %v", p.runs, got, step.want)
		}
		p.note(step.run)
	}
}
