package builtin

import (
	"paircheck/internal/agent"
	"paircheck/internal/agent/jsonl"
	"paircheck/internal/evidence/event"
)

func (Adapter) Reader() agent.Reader { return jsonl.NewReader(&dialect{}) }

// dialect follows the loop's transcript, which leaves the counting of tokens to the meter.
type dialect struct{ turnLimit bool }

func (d *dialect) Event(e jsonl.Event, run *jsonl.Run) {
	switch e.Text("type") {
	case "start":
		run.Start()
	case "assistant":
		// Each call is printed once, and its id comes from a server that may use it again.
		calls, _ := jsonl.Field[[]jsonl.Event](e, "calls")
		for _, call := range calls {
			run.Call("", call.Text("name"))
		}
	case "result":
		ending := status(e.Text("status"))
		d.turnLimit = ending == outOfTurns
		// The loop reports bad flags without having started.
		if ending == failed {
			run.Abort()
		} else {
			run.Result()
		}
	}
}

func (d *dialect) SelfReport(agent.End, *jsonl.Run) event.SelfReport {
	return event.SelfReport{TurnLimit: d.turnLimit}
}

func (*dialect) Failures(agent.End) []agent.Failure { return nil }
