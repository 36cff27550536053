package claude

import (
	"slices"
	"strings"

	"paircheck/internal/agent"
	"paircheck/internal/agent/jsonl"
	"paircheck/internal/base/label"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/usage"
)

func (Adapter) Reader() agent.Reader {
	return jsonl.NewReader(&dialect{
		called: map[string]string{},
		usage:  usageCounts{messages: map[string]usage.Usage{}},
		hooks:  hookLifecycles{open: map[string]*hookLifecycle{}},
	})
}

// dialect follows stream-json. A result is not the end: a subagent or a background command can start another turn.
type dialect struct {
	version   label.Label
	turnLimit bool
	aborted   bool
	// called maps the id of each call that awaits its result to the tool.
	called map[string]string
	usage  usageCounts
	hooks  hookLifecycles
}

type backgroundTask struct {
	Type string `json:"task_type"`
}

func (d *dialect) Event(e jsonl.Event, run *jsonl.Run) {
	run.Session(e.Text("session_id"))
	switch e.Text("type") {
	case "system":
		d.system(e, run)
	case "assistant":
		d.hooks.agentContinued()
		message, _ := jsonl.Field[jsonl.Event](e, "message")
		d.usage.message(message)
		blocks, _ := jsonl.Field[[]jsonl.Event](message, "content")
		for _, block := range blocks {
			if kind := block.Text("type"); kind == "tool_use" || kind == "server_tool_use" {
				run.Call(message.Text("id")+block.Text("id"), block.Text("name"))
				d.called[block.Text("id")] = block.Text("name")
			}
		}
	case "user":
		d.toolResults(e, run)
	case "result":
		run.Result()
		subtype := e.Text("subtype")
		// An interrupt gives this result too, after cancelling the hooks at work.
		if subtype != "error_during_execution" {
			d.hooks.agentContinued()
		}
		d.turnLimit = subtype == "error_max_turns"
		d.aborted = strings.HasPrefix(e.Text("terminal_reason"), "aborted_")
		d.usage.result(e)
	}
}

// toolResults takes back the calls that Claude Code turned down, which it marks apart from a tool's own errors.
func (d *dialect) toolResults(e jsonl.Event, run *jsonl.Run) {
	message, _ := jsonl.Field[jsonl.Event](e, "message")
	blocks, _ := jsonl.Field[[]jsonl.Event](message, "content")
	for _, block := range blocks {
		failed, _ := jsonl.Field[bool](block, "is_error")
		id := block.Text("tool_use_id")
		if tool, awaited := d.called[id]; awaited && failed && strings.HasPrefix(block.Text("content"), "<tool_use_error>") {
			run.Uncall(tool)
		}
		delete(d.called, id)
	}
}

func (d *dialect) system(e jsonl.Event, run *jsonl.Run) {
	switch e.Text("subtype") {
	case "init":
		run.Start()
		d.version = label.Of(e.Text("claude_code_version"))
	case "background_tasks_changed":
		// A shell command may never end, so it alone does not keep the attempt open.
		tasks, _ := jsonl.Field[[]backgroundTask](e, "tasks")
		run.Busy = slices.ContainsFunc(tasks, func(task backgroundTask) bool { return task.Type != "local_bash" })
	case "hook_started":
		d.hooks.started(e)
	case "hook_progress":
		d.hooks.progressed(e)
	case "hook_response":
		d.hooks.responded(e, run.Ended())
	}
}

func (d *dialect) SelfReport(end agent.End) event.SelfReport {
	return event.SelfReport{Version: d.version, Usage: d.usage.total(), Hooks: d.hooks.count(end), TurnLimit: d.turnLimit, Interrupted: d.aborted}
}
