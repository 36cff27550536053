package attempt

import (
	"fmt"
	"testing"

	"paircheck/internal/agent/outline"
	"paircheck/internal/base/label"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/part"
	"paircheck/internal/evidence/trace"
	"paircheck/internal/evidence/usage"
	"paircheck/internal/provider/meter"
	"paircheck/internal/provider/wire"
)

func TestTurnsThatTheProviderKeepsAreStillCarried(t *testing.T) {
	tracer, call := NewTracer(outline.Place{}, false), trace.Call{Name: "sh", Arguments: `{"command":"make all"}`}
	endpoint, _ := wire.Route("POST", "/v1/responses")
	observe := func(number int, body string, prompt int64) event.Reply {
		request, err := endpoint.ReadRequest([]byte(`{"instructions":"You help with software, and say little.",` + body + `}`))
		if err != nil {
			t.Fatal(err)
		}
		reply := event.Reply{Number: number, Outcome: event.Answered, Tools: []label.Label{"sh"}, Usage: []usage.Usage{{Input: prompt, Output: 12}}}
		tracer.Observe(meter.Ended{Request: request, Answer: trace.Answer{Calls: []trace.Call{call, call}}}, &reply)
		return reply
	}
	observe(1, `"input":"Make the build pass on every platform.."`, 20)
	reply := observe(2, `"previous_response_id":"r","input":[{"type":"function_call_output","call_id":"c","output":"It failed again."}]`, 37)
	var got []int64
	for _, kind := range []part.Kind{part.System, part.Prompt, part.History, part.ToolResults} {
		got = append(got, reply.Parts[0][kind].Total())
	}
	if text := fmt.Sprint(got, reply.Repeated); text != "[10 10 12 5] map[sh:2]" {
		t.Error(text)
	}
}
