package claude

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"paircheck/internal/agent"
	"paircheck/internal/agent/jsonl"
	"paircheck/internal/base/label"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/usage"
)

func (Adapter) Reader() agent.Reader {
	return jsonl.NewReader(&dialect{
		called: map[string]toolCall{},
		usage:  usageCounts{messages: map[string]usage.Usage{}},
		hooks:  hookLifecycles{open: map[string]*hookLifecycle{}},
	})
}

// dialect follows stream-json. A result is not the end: a subagent or a background command can start another turn.
type dialect struct {
	version   label.Label
	turnLimit bool
	aborted   bool
	// called maps the id of each call that awaits its result to the call.
	called map[string]toolCall
	usage  usageCounts
	hooks  hookLifecycles
	loaded *loaded
	// tasks counts what runs in the background.
	tasks int
}

type toolCall struct {
	tool  string
	input []byte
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
				d.called[block.Text("id")] = toolCall{block.Text("name"), block["input"]}
			}
		}
	case "user":
		d.hooks.resulted(e)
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
	run.Waiting = d.tasks > 0 || len(d.hooks.open) > 0
}

// toolResults takes back the calls that Claude Code turned down, which it marks apart from a tool's own errors.
func (d *dialect) toolResults(e jsonl.Event, run *jsonl.Run) {
	message, _ := jsonl.Field[jsonl.Event](e, "message")
	blocks, _ := jsonl.Field[[]jsonl.Event](message, "content")
	notes, _ := jsonl.Field[[]jsonl.Event](e, "tool_result_meta")
	for _, block := range blocks {
		failed, _ := jsonl.Field[bool](block, "is_error")
		id := block.Text("tool_use_id")
		unmade := strings.HasPrefix(block.Text("content"), "<tool_use_error>") ||
			slices.ContainsFunc(notes, func(note jsonl.Event) bool { return note.Text("id") == id && note.Text("non_execution_kind") != "" })
		switch call, awaited := d.called[id]; {
		case awaited && failed && unmade:
			d.hooks.refusedAny = true
			run.Uncall(call.tool)
		case awaited && !failed && call.tool == "Skill":
			run.UseSkill(strings.TrimPrefix(gjson.GetBytes(call.input, "skill").Str, "/"))
		}
		delete(d.called, id)
	}
}

func (d *dialect) system(e jsonl.Event, run *jsonl.Run) {
	switch e.Text("subtype") {
	case "init":
		run.Start()
		d.version = label.Of(e.Text("claude_code_version"))
		if d.loaded == nil {
			d.loaded = loadedOf(e)
		}
	case "permission_denied":
		d.hooks.refusedAny = true
		if call, awaited := d.called[e.Text("tool_use_id")]; awaited {
			run.Uncall(call.tool)
			delete(d.called, e.Text("tool_use_id"))
		}
	case "background_tasks_changed":
		tasks, _ := jsonl.Field[[]jsonl.Event](e, "tasks")
		d.tasks, run.Busy = len(tasks), slices.ContainsFunc(tasks, func(task jsonl.Event) bool { return task.Text("task_type") != "local_bash" })
	case "hook_started":
		d.hooks.started(e)
	case "hook_progress":
		d.hooks.progressed(e)
	case "hook_response":
		var inputs [][]byte
		for _, call := range d.called {
			inputs = append(inputs, call.input)
		}
		d.hooks.responded(e, run.Ended(), inputs)
	}
}

func (d *dialect) SelfReport(end agent.End, _ *jsonl.Run) event.SelfReport {
	return event.SelfReport{Version: d.version, Usage: d.usage.total(), Hooks: d.hooks.count(end), TurnLimit: d.turnLimit, Interrupted: d.aborted}
}
