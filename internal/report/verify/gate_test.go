package verify

import (
	"slices"
	"strings"
	"testing"

	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/evidence/usage"
)

func TestAttemptsNeedEveryGateOfTheirSession(t *testing.T) {
	result := func(index int, verdict event.GateVerdict) event.Event {
		return event.Event{Gate: &event.Gate{Index: index, Result: &event.GateResult{Verdict: verdict}}}
	}
	first, second, session := result(0, event.GatePass), result(1, event.GatePass), event.Event{Session: &event.Session{}}
	request := event.Event{Gate: &event.Gate{Request: &event.Request{Number: 1, Generates: true}}}
	reply := event.Event{Gate: &event.Gate{Reply: &event.Reply{Number: 1, Usage: []usage.Usage{{Input: 7}}}}}
	const ungated = "before its session had passed every gate"
	fresh := genuine(t)
	for name, c := range map[string]struct {
		events []event.Event
		want   string
	}{
		"both passed":           {[]event.Event{first, second}, ""},
		"passed on resuming":    {[]event.Event{result(0, event.GateFail), session, first, second}, ""},
		"one is missing":        {[]event.Event{first}, ungated},
		"one was cut short":     {[]event.Event{request, second}, ungated},
		"inconclusive":          {[]event.Event{first, result(1, event.GateInconclusive)}, ungated},
		"an earlier session's":  {[]event.Event{first, second, session}, ungated},
		"tried until it passed": {[]event.Event{result(0, event.GateFail), first, second}, "already ended"},
		"not in the manifest":   {[]event.Event{result(2, event.GatePass)}, "no gate 2"},
		"an unknown verdict":    {[]event.Event{result(0, "fine")}, "no known kind"},
		"tokens left out":       {[]event.Event{request, reply, first, second}, "the seal says"},
		"two steps in one":      {[]event.Event{{Gate: &event.Gate{Request: request.Gate.Request, Result: first.Gate.Result}}}, "more than one kind"},
	} {
		f := fresh()
		f.manifest.Gates = []manifest.Gate{{Arms: []int{0}}, {Arms: []int{1}}}
		f.events = slices.Insert(f.events, slices.IndexFunc(f.events, func(e event.Event) bool { return e.Reserved != nil }), c.events...)
		if err := f.audit(); (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}
