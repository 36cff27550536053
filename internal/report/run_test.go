package report_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"paircheck/internal/analysis/verdict"
	"paircheck/internal/base/label"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/evidence/metric"
	"paircheck/internal/evidence/usage"
	"paircheck/internal/report"
)

// recording builds a run of the arms old and new. Task z runs before task a, and the cells are named like "z/new".
type recording struct {
	*history.Run
	t *testing.T
}

func record(t *testing.T, adjust func(*manifest.Manifest)) recording {
	m := manifest.Manifest{Analysis: manifest.DefaultAnalysis(), Repetitions: 1, Arms: []manifest.Arm{{Name: "old"}, {Name: "new"}}}
	m.Analysis.Metric = metric.Tokens
	for i, task := range []string{"z", "a"} {
		m.Tasks = append(m.Tasks, manifest.Task{Name: task, Specs: []manifest.Spec{{Model: "m"}, {Model: "m"}}})
		m.Blocks = append(m.Blocks, manifest.Block{Task: i, Cells: []manifest.Cell{{Arm: 1, ID: task + "/new"}, {Arm: 0, ID: task + "/old"}}})
	}
	adjust(&m)
	r := recording{history.New(m, "manifest"), t}
	r.add(event.Event{Frozen: &event.Frozen{Manifest: "manifest"}})
	return r
}

func (r recording) add(events ...event.Event) {
	r.t.Helper()
	for _, e := range events {
		if err := r.Apply(e, "hash"); err != nil {
			r.t.Fatal(err)
		}
	}
}

// attempt records one answered request, and then the receipt. Without one, a second request is in flight.
func (r recording) attempt(cell string, tokens int64, receipt *event.Receipt) {
	r.t.Helper()
	cells := slices.Concat(r.Cells, r.Canaries)
	id := cells[slices.IndexFunc(cells, func(c *history.Cell) bool { return c.ID == cell })].NextID()
	request := func(number int) event.Event {
		return event.Event{Attempt: id, Request: &event.Request{Number: number, Generates: true, Role: event.Main, Model: "m", Bytes: 4 * tokens}}
	}
	reply := event.Reply{Number: 1, Outcome: event.Answered, Status: 200, Model: "m", FinalUsage: true, Usage: []usage.Usage{{Input: tokens}}}
	r.add(event.Event{Attempt: id, Reserved: &event.Reserved{Cell: cell}}, request(1), event.Event{Attempt: id, Reply: &reply})
	if receipt == nil {
		r.add(request(2))
		return
	}
	r.add(event.Event{Attempt: id, Receipt: receipt})
}

func checked(status int, said event.SelfReport) *event.Receipt {
	return &event.Receipt{Ending: event.Exited, Check: &event.Check{ExitCode: opt.Of(status)}, SelfReport: said}
}

func TestEveryAttemptIsSpentButOnlySomeCount(t *testing.T) {
	r := record(t, func(m *manifest.Manifest) {
		m.Retries, m.Arms[0].Canary = 1, &manifest.Canary{ID: "canary", Spec: manifest.Spec{Model: "m"}}
	})
	r.attempt("canary", 1, &event.Receipt{Ending: event.Exited})
	r.attempt("z/new", 10, &event.Receipt{Ending: event.Interrupted})
	r.attempt("z/new", 100, checked(0, event.SelfReport{}))
	r.attempt("z/old", 1000, checked(1, event.SelfReport{TurnLimit: true}))
	r.attempt("z/old", 2000, checked(0, event.SelfReport{}))
	r.attempt("a/new", 10_000, nil)
	in := report.FromRun(r.Run)

	var cells []string
	for _, c := range in.Cells {
		cells = append(cells, fmt.Sprint(c.Task, "/", c.Arm, " ", c.Status, " ", c.Attempts, c.Tokens.Total.Or(-1), c.Lost.Tokens))
	}
	if want := []string{"a/old absent 0 -1 0", "a/new absent 1 -1 0", "z/old valid 2 3000 0", "z/new valid 2 100 10"}; !slices.Equal(cells, want) {
		t.Errorf("cells %q", cells)
	}
	if in.Spent.Tokens != opt.Of[int64](13_111) || in.Spent.USD.Known() || in.InFlight != opt.Of(1) || in.Complete {
		t.Errorf("spent %+v with %v in flight, complete %v", in.Spent, in.InFlight, in.Complete)
	}
	for _, phrase := range []string{"1 tokens for canaries", "interrupted in new (1)", "the max_turns limit in old (1)", "or still in flight"} {
		if !strings.Contains(strings.Join(in.Notes, " "), phrase) {
			t.Errorf("no %q in %q", phrase, in.Notes)
		}
	}
	for _, want := range []report.Diagnostic{
		{Arm: "old", Name: "request_bytes", Count: 2, Mean: 6000, Most: 8000},
		{Arm: "new", Name: "request_bytes", Count: 1, Mean: 400, Most: 400},
	} {
		if !slices.Contains(in.Diagnostics, want) {
			t.Errorf("no %+v in %+v", want, in.Diagnostics)
		}
	}
}

func TestEvidenceIsOnlyAsGoodAsItsWeakestArm(t *testing.T) {
	for want, adjust := range map[verdict.Evidence]func(*manifest.Manifest){
		verdict.Metered:      func(*manifest.Manifest) {},
		verdict.SelfReported: func(m *manifest.Manifest) { m.Arms[1].MeterOff = true },
		verdict.Rehearsal:    func(m *manifest.Manifest) { m.Arms[1].MeterOff, m.Rehearsal = true, true },
	} {
		if got := report.FromRun(record(t, adjust).Run).Evidence; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestDeliveryNeedsAnExpectationThatTellsTheArmsApart(t *testing.T) {
	some := manifest.Expect{Present: []label.Label{"probe"}}
	for name, c := range map[string]struct {
		key                string
		control, candidate manifest.Expect
		unproven           bool
	}{
		"none":            {key: "files", unproven: true},
		"the same":        {"files", some, some, true},
		"the candidate's": {key: "files", candidate: some},
		"the control's":   {key: "files", control: some},
		"another model":   {key: "model"},
	} {
		r := record(t, func(m *manifest.Manifest) {
			m.Arms[0].Expect, m.Arms[1].Expect, m.Arms[1].Differences = c.control, c.candidate, []manifest.Difference{{Key: c.key}}
		})
		if got := report.FromRun(r.Run).Arms[1].DeliveryUnproven; got != c.unproven {
			t.Errorf("%s: unproven is %v", name, got)
		}
	}
}

func TestHookUseAndVersionsComeFromTheReceipts(t *testing.T) {
	r := record(t, func(m *manifest.Manifest) { m.Arms[1].Expect.Hooks = []label.Label{"Stop"} })
	fired := map[label.Label]event.HookRuns{"Stop": {Passed: 1}}
	r.attempt("z/new", 1, checked(0, event.SelfReport{Version: "1", Hooks: fired}))
	r.attempt("a/new", 1, checked(0, event.SelfReport{Version: "2"}))
	r.attempt("z/old", 1, checked(0, event.SelfReport{Version: "1"}))
	arms, want := report.FromRun(r.Run).Arms, verdict.Use{Kind: "hook", Name: "Stop", Cells: 1, Of: 2}
	if !slices.Equal(arms[1].Uses, []verdict.Use{want}) || !arms[1].MixedVersions || arms[0].MixedVersions {
		t.Errorf("arms %+v", arms)
	}
	r.attempt("a/old", 1, checked(0, event.SelfReport{Hooks: fired}))
	if !report.FromRun(r.Run).Arms[1].Uses[0].Shared {
		t.Error("a hook that fires in the control too passes for proof")
	}
}
