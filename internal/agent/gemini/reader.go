package gemini

import (
	"github.com/tidwall/gjson"

	"paircheck/internal/agent"
	"paircheck/internal/agent/jsonl"
	"paircheck/internal/base/label"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/usage"
)

func (Adapter) Reader() agent.Reader { return jsonl.NewReader(&dialect{}) }

// dialect follows stream-json, whose result counts the whole run.
type dialect struct {
	usage     []usage.Usage
	turnLimit bool
}

type statsCounts struct {
	Total  jsonl.Count            `json:"total_tokens"`
	Prompt jsonl.Count            `json:"input_tokens"`
	Read   opt.Value[jsonl.Count] `json:"cached"`
	Answer jsonl.Count            `json:"output_tokens"`
	Models map[string]statsCounts `json:"models"`
}

func (d *dialect) Event(e jsonl.Event, run *jsonl.Run) {
	run.Session(e.Text("session_id"))
	switch e.Text("type") {
	case "init":
		run.Start()
	case "tool_use":
		run.Call(e.Text("tool_id"), e.Text("tool_name"))
	case "result":
		run.Result()
		failure, _ := jsonl.Field[jsonl.Event](e, "error")
		d.turnLimit = failure.Text("type") == "FatalTurnLimitedError"
		if stats, ok := jsonl.Field[statsCounts](e, "stats"); ok {
			d.usage = stats.byModel()
		}
	}
}

func (c statsCounts) byModel() []usage.Usage {
	if len(c.Models) == 0 {
		return jsonl.ByModel(c.classes(""))
	}
	var parts []usage.Usage
	for model, counts := range c.Models {
		parts = append(parts, counts.classes(model))
	}
	return jsonl.ByModel(parts...)
}

func (c statsCounts) classes(model string) usage.Usage {
	classes := jsonl.Split(c.Prompt, c.Read, 0)
	// Reasoning has no field: it is what the total holds beyond prompt and answer.
	classes.Model, classes.Output = label.Of(model), int64(max(c.Answer, c.Total-c.Prompt))
	return classes
}

func (d *dialect) SelfReport(agent.End) event.SelfReport {
	return event.SelfReport{Usage: d.usage, TurnLimit: d.turnLimit}
}

// readAnswer joins the pieces that the model said after its last tool call.
func readAnswer(answer string, line gjson.Result) string {
	switch {
	case line.Get("type").Str == "tool_use":
		return ""
	case line.Get("role").Str == "assistant":
		return answer + line.Get("content").Str
	}
	return answer
}
