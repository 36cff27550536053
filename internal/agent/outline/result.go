package outline

import (
	"bytes"

	"paircheck/internal/base/lazy"
	"paircheck/internal/evidence/trace"
	"paircheck/internal/provider/wire"
)

// edge is how much of a result's start or end holds what the agent says about it.
const edge = 512

// handle finds the name that an agent gives a running command or a subagent, by which the model asks for it later.
var handle = lazy.Regexp(`(?:session ID |cell ID |with ID: |agentId: |agent_id\\":\s*\\"|<task id=\\"|PID: )([\w-]+)`)

// failure finds how Codex, Gemini CLI, OpenCode and a shell report one, where the protocol has no mark for it.
var failure = lazy.Regexp(`(?:Process exited with code |Exit [Cc]ode: |exit_code\\*":\s*)-?[1-9]|blocked by PreToolUse hook|exec_command failed|` +
	`^"Script (?:failed|error)|rule which prevents you from using|: (?:command )?not found(?:\\+n|")`)

func hasFailed(result wire.Item) bool {
	start, end := result.Value[:min(len(result.Value), edge)], result.Value[max(0, len(result.Value)-edge):]
	// That is how a hook of Gemini CLI replaces the output of a call that has run.
	if bytes.Contains(start, []byte("Tool result blocked: ")) {
		return false
	}
	return result.Failed || failure().Match(start) || failure().Match(end)
}

func (p Place) resultsAfter(items []wire.Item, turn int) (results []trace.Result) {
	calls, places := map[string]wire.Item{}, map[string]int{}
	for i, item := range items {
		if item.Kind == wire.Call {
			calls[item.CallID] = item
		}
		if item.Kind != wire.Result || i < turn {
			continue
		}
		if _, seen := places[item.CallID]; !seen {
			call := calls[item.CallID]
			places[item.CallID], results = len(results), append(results, trace.Result{Call: p.Summary(call.Tool, call.Value)})
		}
		own := &results[places[item.CallID]]
		if pieces := Cut(nil, item); len(pieces) > 0 && pieces[0].IsResult() {
			own.Bytes += pieces[0].Bytes
		}
		own.Failed = own.Failed || hasFailed(item)
		for _, match := range handle().FindAllSubmatch(item.Value[:min(len(item.Value), edge)], -1) {
			own.Handles = append(own.Handles, string(match[1]))
		}
	}
	return results
}
