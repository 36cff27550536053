package estimate

import (
	"fmt"
	"strings"
	"testing"

	"paircheck/internal/agent/outline"
	"paircheck/internal/analysis/direct"
	"paircheck/internal/base/label"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/trace"
	"paircheck/internal/evidence/usage"
	"paircheck/internal/provider/wire"
)

// talk writes a request with a prompt, and a call for each result. Without a tool it is a side call.
func talk(tool, prompt string, results ...string) string {
	messages := fmt.Sprintf(`{"role":"user","content":%q}`, prompt)
	for i, result := range results {
		messages += fmt.Sprintf(`,{"role":"assistant","content":[{"type":"tool_use","id":"%d","name":"sh","input":{}}]},`+
			`{"role":"user","content":[{"type":"tool_result","tool_use_id":"%[1]d","content":%q}]}`, i, result)
	}
	if tool != "" {
		tool = `{"name":"` + tool + `"}`
	}
	return `{"tools":[` + tool + `],"messages":[` + messages + `]}`
}

var passing = event.Receipt{Ending: event.Exited, Check: &event.Check{ExitCode: opt.Of(0)}}

// recording takes each request, and then the arguments of the call that it got.
func recording(t *testing.T, receipt event.Receipt, exchanges ...string) *player {
	t.Helper()
	attempt, recorded := &history.Attempt{Receipt: &receipt}, trace.Trace{Workspace: "/then"}
	endpoint, _ := wire.Route("POST", "/v1/messages")
	for i := 0; i < len(exchanges); i += 2 {
		request, err := endpoint.ReadRequest([]byte(exchanges[i]))
		if err != nil {
			t.Fatal(err)
		}
		exchange := history.Exchange{Request: event.Request{Number: i/2 + 1, Generates: true, Role: event.Side}, Reply: &event.Reply{Outcome: event.Answered, Usage: []usage.Usage{{Input: 9}}}}
		if len(request.Tools) > 0 {
			exchange.Request.Role, exchange.Reply.Tools = event.Main, []label.Label{"sh"}
		}
		attempt.Exchanges = append(attempt.Exchanges, exchange)
		step := trace.Step{Number: i/2 + 1, Outline: outline.Of(request, outline.Place{Workspace: "/then"})}
		if exchanges[i+1] != "" {
			step.Answer.Calls = []trace.Call{{Name: "sh", Arguments: exchanges[i+1]}}
		}
		recorded.Steps = append(recorded.Steps, step)
	}
	p := newPlayer(attempt, recorded)
	p.placed(outline.Place{Workspace: "/now"})
	return p
}

func play(p *player, requests ...string) string {
	var got []string
	for _, request := range requests {
		answer, _ := p.answer("/v1/messages", []byte(request))
		for _, call := range answer.Calls {
			got = append(got, call.Arguments)
		}
	}
	return strings.Join(got, " ")
}

func TestRepliesFindTheirConversationsInAnyOrder(t *testing.T) {
	p := recording(t, passing,
		talk("", "Name it."), "title", talk("sh", "Fix it."), "main-1", talk("sh", "Read /then/a."), "a-1", talk("sh", "Read b."), "b-1",
		talk("sh", "Read /then/a.", "x"), "a-2", talk("sh", "Read b.", "x"), "b-2",
		talk("sh", "Fix it.", "Process running with session ID 41234"), "cat /then/f; wait 41234 412345")
	got := play(p, talk("sh", "Be brief. Fix it."), talk("sh", "Read b."), talk("sh", "Read b.", "y"), talk("sh", "Read /now/a."), talk("sh", "Read /now/a.", "y"),
		talk("sh", "Be brief. Fix it.", "Process running with session ID 777"))
	if why := p.verdict(passing, true); got != "main-1 b-1 b-2 a-1 a-2 cat /now/f; wait 777 412345" || why != "" {
		t.Errorf("%s: %q", got, why)
	}
}

func TestWhyAnAttemptIsNotFollowed(t *testing.T) {
	first, second, third := talk("sh", "Fix it."), talk("sh", "Fix it.", "x"), talk("sh", "Fix it.", "x", "y")
	limited, refusing := passing, passing
	limited.Ending, limited.Limit = event.Halted, event.LimitAttemptUSD
	refusing.SelfReport.Hooks = map[label.Label]event.HookRuns{"PreToolUse": {Blocked: 1}}
	for _, test := range []struct {
		recorded, replayed event.Receipt
		requests           []string
		want               direct.Departure
	}{
		{passing, passing, []string{first, second}, ""},
		{passing, passing, []string{first}, direct.EndedEarly},
		{passing, passing, []string{first, second, third}, direct.OtherRequest},
		{limited, passing, []string{first, second, third}, ""},
		{passing, passing, []string{first, first, second}, direct.OtherRequest},
		{passing, passing, []string{first, talk("", "Is this fine?"), second}, direct.OtherRequest},
		{passing, passing, []string{talk("other", "Fix it."), talk("other", "Fix it.", "x")}, direct.ToolMissing},
		{passing, refusing, []string{first, second}, direct.Blocked},
		{passing, passing, []string{first, talk("sh", "Fix it.", "Exit code: 127")}, direct.CallFailed},
		{passing, passing, []string{first, talk("sh", "Fix it.", strings.Repeat("x", 3000))}, direct.OtherOutput},
		{refusing, refusing, []string{first, second}, ""},
		{passing, event.Receipt{Check: &event.Check{ExitCode: opt.Of(1)}}, []string{first, second}, direct.OtherOutcome},
	} {
		p := recording(t, test.recorded, first, "1", second, "2")
		play(p, test.requests...)
		if got := p.verdict(test.replayed, true); got != test.want {
			t.Errorf("%d requests: %q, want %q", len(test.requests), got, test.want)
		}
	}
}

func TestALateNoticeMayComeOrNot(t *testing.T) {
	first := talk("sh", "Fix it.")
	late := strings.TrimSuffix(first, "]}") + `,{"role":"assistant","content":"Done."},{"role":"user","content":"<subagent_notification>x</subagent_notification>"}]}`
	without, with := recording(t, passing, first, "1"), recording(t, passing, first, "1", late, "")
	play(without, first, late)
	play(with, first)
	if extra, missing := without.verdict(passing, true), with.verdict(passing, true); extra != "" || missing != "" {
		t.Errorf("%q, %q", extra, missing)
	}
}

func TestATraceThatWasCutShortIsNotWhole(t *testing.T) {
	p := recording(t, passing, talk("sh", "Fix it."), "1", talk("sh", "Fix it.", "x"), "2")
	if !isWhole(p.attempt, trace.Trace{Steps: p.left}) || isWhole(p.attempt, trace.Trace{Steps: p.left[:1]}) {
		t.Error("only the trace with both replies is whole")
	}
}
