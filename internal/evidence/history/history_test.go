package history_test

import (
	"strings"
	"testing"

	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/evidence/price"
	"paircheck/internal/evidence/usage"
)

// newRun has one gate, and one block of a metered arm (cell a) and an unmetered one (cell b).
// A token costs a cent, or ten in a prompt of more than 1,000.
func newRun() *history.Run {
	cent, dime := opt.Of(10_000*money.Dollar), opt.Of(100_000*money.Dollar)
	rates := price.Rates{Input: cent, Output: cent, LongContext: []price.Band{{Above: 1000, Input: dime, Output: dime}}}
	return history.New(manifest.Manifest{
		Prices:     manifest.Prices{List: price.Table{"m": rates}},
		Superseded: usage.Spend{Tokens: 5, USD: 5 * money.Cent},
		Arms:       []manifest.Arm{{Name: "a", Canary: &manifest.Canary{ID: "canary"}}, {Name: "b", MeterOff: true}},
		Tasks:      []manifest.Task{{Specs: []manifest.Spec{{Model: "m"}, {Model: "m"}}}},
		Gates:      []manifest.Gate{{Arms: []int{0}}},
		Blocks:     []manifest.Block{{Cells: []manifest.Cell{{Arm: 1, ID: "b"}, {Arm: 0, ID: "a"}}}},
	}, "manifest")
}

var (
	a1, a2, b1 = event.IDOf("a", 1), event.IDOf("a", 2), event.IDOf("b", 1)

	frozen = event.Event{Frozen: &event.Frozen{Manifest: "manifest"}}
	seal   = event.Event{Seal: &event.Seal{}}
)

func reserve(cell string, id event.AttemptID) event.Event {
	return event.Event{Attempt: id, Reserved: &event.Reserved{Cell: cell}}
}

func request(id event.AttemptID, number int) event.Event {
	return event.Event{Attempt: id, Request: &event.Request{Number: number, Model: "m"}}
}

func reply(id event.AttemptID, number int, tokens int64) event.Event {
	return event.Event{Attempt: id, Reply: &event.Reply{Number: number, Usage: []usage.Usage{{Input: tokens}}}}
}

func receipt(id event.AttemptID, reported ...usage.Usage) event.Event {
	return event.Event{Attempt: id, Receipt: &event.Receipt{SelfReport: event.SelfReport{Usage: reported}}}
}

func gateEnds(verdict event.GateVerdict) event.Event {
	return event.Event{Gate: &event.Gate{Result: &event.GateResult{Verdict: verdict}}}
}

func apply(t *testing.T, run *history.Run, events ...event.Event) *history.Run {
	t.Helper()
	for _, e := range events {
		record, err := history.NextRecord(run, e)
		if err == nil {
			err = run.Apply(e, record.Hash)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return run
}

func TestCellsFollowTheOrderOfLaunch(t *testing.T) {
	run := newRun()
	if len(run.Cells) != 2 || run.Cells[0].Arm.Name != "b" || run.Cells[1].Arm.Name != "a" || run.Cells[0].IsCanary() {
		t.Errorf("cells %+v", run.Cells)
	}
	if len(run.Canaries) != 1 || !run.Canaries[0].IsCanary() || run.Canaries[0].Arm.Name != "a" {
		t.Errorf("canaries %+v", run.Canaries)
	}
}

func TestSpentHoldsEverySource(t *testing.T) {
	run := apply(t, newRun(), frozen,
		event.Event{Gate: &event.Gate{Request: request("", 1).Request}}, event.Event{Gate: &event.Gate{Reply: reply("", 1, 30).Reply}},
		// Replies come in any order, and the third never does. The meter's count stands against the agent's.
		reserve("a", a1), request(a1, 1), request(a1, 2), request(a1, 3), reply(a1, 2, 2000), reply(a1, 1, 100),
		receipt(a1, usage.Usage{Input: 7}),
		// An agent's total is no single prompt, so it is not a long one.
		reserve("b", b1), receipt(b1, usage.Usage{Input: 3000}))
	for name, c := range map[string]struct {
		got           usage.Spend
		tokens, cents int64
	}{
		"the gate":      {run.GateRuns[0].Spend, 30, 30},
		"metered":       {run.Attempts[0].Spend, 2100, 20_100},
		"self-reported": {run.Attempts[1].Spend, 3000, 3000},
		"all":           {run.Spent, 5135, 23_135},
	} {
		if c.got != (usage.Spend{Tokens: c.tokens, USD: money.USD(c.cents) * money.Cent}) {
			t.Errorf("%s: %+v", name, c.got)
		}
	}
	if events := run.Attempts[0].Events(); events != 6 {
		t.Errorf("the attempt has %d events", events)
	}
}

func TestSequencesThatNoRunnerWrites(t *testing.T) {
	begun := []event.Event{frozen, reserve("a", a1)}
	for name, c := range map[string]struct {
		before []event.Event
		next   event.Event
		want   string
	}{
		"no manifest first":        {nil, seal, "must name the manifest"},
		"the manifest twice":       {begun, frozen, "must name the manifest"},
		"another manifest":         {nil, event.Event{Frozen: &event.Frozen{Manifest: "other"}}, "not the one that was frozen"},
		"an unplanned cell":        {begun, reserve("c", event.IDOf("c", 1)), "not the next identity"},
		"an identity twice":        {begun, reserve("a", a1), "not the next identity"},
		"a skipped identity":       {begun, reserve("b", event.IDOf("b", 2)), "not the next identity"},
		"no reservation":           {begun, request(a2, 1), "not running"},
		"a request after the end":  {append(begun, receipt(a1)), request(a1, 1), "not running"},
		"a skipped request":        {begun, request(a1, 2), "out of order"},
		"a reply to nothing":       {begun, reply(a1, 1, 9), "not in flight"},
		"a second reply":           {append(begun, request(a1, 1), reply(a1, 1, 9)), reply(a1, 1, 9), "not in flight"},
		"excusing a running one":   {begun, event.Event{Outage: &event.Outage{Excused: []event.AttemptID{a1}}}, "has not ended"},
		"an addendum too soon":     {begun, event.Event{Attempt: a1, Addendum: &event.Addendum{}}, "no known kind"},
		"work after the seal":      {append(begun, seal), reserve("b", b1), "follows the seal"},
		"an unplanned gate":        {begun, event.Event{Gate: &event.Gate{Index: 1}}, "no gate 1"},
		"an unknown gate verdict":  {begun, gateEnds("fine"), "no known kind"},
		"a gate's second thoughts": {append(begun, gateEnds(event.GateFail)), gateEnds(event.GatePass), "already ended"},
	} {
		run := apply(t, newRun(), c.before...)
		head, spent := run.Head, run.Spent
		if err := run.Apply(c.next, "next"); err == nil || !strings.Contains(err.Error(), c.want) || run.Head != head || run.Spent != spent {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestEachSessionPassesItsOwnGates(t *testing.T) {
	session := event.Event{Session: &event.Session{}}
	run := apply(t, newRun(), frozen, session, gateEnds(event.GatePass), event.Event{Stopped: &event.Stopped{}})
	if !run.GatesPassed() || run.Stopped == nil {
		t.Error("the first session did not pass its gate and stop")
	}
	apply(t, run, session)
	if run.GatesPassed() || run.Stopped != nil {
		t.Error("the second session inherits from the first")
	}
	apply(t, run, gateEnds(event.GateInconclusive))
	if run.GatesPassed() || len(run.GateRuns) != 2 {
		t.Errorf("gates %+v", run.GateRuns)
	}
}

func TestAddendaLeaveThePublishedHead(t *testing.T) {
	run := apply(t, newRun(), frozen, seal)
	published := run.Head
	apply(t, run, event.Event{Addendum: &event.Addendum{}})
	if run.SealHash != published || run.Head == published || len(run.Addenda) != 1 {
		t.Errorf("got %+v", run)
	}
}

func TestACutOffAttemptKeepsItsSpend(t *testing.T) {
	run := apply(t, newRun(), frozen, event.Event{Session: &event.Session{Fleet: "f"}},
		reserve("a", a1), request(a1, 1), reply(a1, 1, 10), request(a1, 2))
	awaited := run.AwaitsFleet()
	got := apply(t, run, run.Attempts[0].CutOff()).Attempts[0].Receipt
	if !awaited || run.AwaitsFleet() || got.Ending != event.Interrupted || got.Requests != 2 || got.Spend.Tokens != 10 {
		t.Errorf("awaited %v, then %+v", awaited, got)
	}
}
