package codex

import (
	"paircheck/internal/agent"
	"paircheck/internal/agent/jsonl"
	"paircheck/internal/base/lazy"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/usage"
)

func (Adapter) Reader() agent.Reader { return jsonl.NewReader(&dialect{}) }

// dialect follows `exec --json`. Error events also appear in runs that succeed, so they end nothing.
type dialect struct {
	// thread is the last count, which is cumulative. It names no model and leaves out subagents.
	thread usage.Usage
	inTurn bool
}

type threadCounts struct {
	Prompt  jsonl.Count            `json:"input_tokens"`
	Read    opt.Value[jsonl.Count] `json:"cached_input_tokens"`
	Written jsonl.Count            `json:"cache_write_input_tokens"`
	Output  jsonl.Count            `json:"output_tokens"`
}

func (d *dialect) Event(e jsonl.Event, run *jsonl.Run) {
	switch e.Text("type") {
	case "thread.started":
		run.Session(e.Text("thread_id"))
		run.Start()
	case "turn.started":
		run.Start()
		d.inTurn = true
	case "item.started", "item.updated", "item.completed":
		item, _ := jsonl.Field[jsonl.Event](e, "item")
		run.Call(item.Text("id"), toolOf(item))
		if e.Text("type") == "item.completed" && item.Text("status") == "completed" {
			for _, read := range skillFile().FindAllStringSubmatch(item.Text("command"), -1) {
				run.UseSkill(read[1])
			}
		}
	case "turn.completed", "turn.failed":
		run.Session(e.Text("thread_id"))
		run.Result()
		d.inTurn = false
		if counts, ok := jsonl.Field[threadCounts](e, "usage"); ok {
			d.thread = jsonl.Split(counts.Prompt, counts.Read, counts.Written)
			d.thread.Output = int64(counts.Output)
		}
	}
}

// skillFile finds a skill in a command. Codex has no tool for them: the model reads the file.
var skillFile = lazy.Regexp(`/([^/\s'"]+)/SKILL\.md`)

// toolOf names the tool that makes an item, since the output tells of effects and not of calls.
func toolOf(item jsonl.Event) string {
	switch item.Text("type") {
	case "command_execution":
		return "exec_command"
	case "file_change":
		return "apply_patch"
	case "todo_list":
		return "update_plan"
	case "web_search":
		return "web_search"
	case "collab_tool_call":
		return item.Text("tool")
	case "mcp_tool_call":
		return "mcp__" + item.Text("server") + "__" + item.Text("tool")
	}
	return ""
}

// SelfReport tells a signal from an error by the turn, which only an error ends. Codex exits with 1 after both.
func (d *dialect) SelfReport(end agent.End, run *jsonl.Run) event.SelfReport {
	denials(end.Stderr, run)
	return event.SelfReport{Usage: jsonl.ByModel(d.thread), Interrupted: d.inTurn && end.Status == opt.Of(1)}
}
