package rehearsal

import (
	"fmt"
	"slices"
	"strings"

	"paircheck/internal/base/lazy"

	"github.com/go-json-experiment/json/jsontext"
)

// This file is what Codex needs beyond a plain call: its tools return before their work is done,
// some models reach the shell only through JavaScript, and some must search for the subagent tool.

const shellScript = `// @exec: {"yield_time_ms": %d}
let run = await tools.exec_command({cmd: %s});
text(run.output);
while (run.session_id != null) {
  run = await tools.write_stdin({session_id: run.session_id, yield_time_ms: %d});
  text(run.output);
}`

// longestPollMillis is the most that write_stdin accepts. It returns as soon as the command ends.
const longestPollMillis = 300_000

// scriptCall returns a call that runs command from JavaScript, or nil if no tool takes that.
func scriptCall(tools []tool, command string) *call {
	at := slices.IndexFunc(tools, func(t tool) bool { return t.kind == freeform && t.name == "exec" })
	if at < 0 {
		return nil
	}
	return &call{tool: tools[at], arguments: encode(fmt.Sprintf(shellScript, longestTimeoutMillis, encode(command), longestPollMillis))}
}

var (
	runningCommand = lazy.Regexp(`(?m)^Process running with session ID (0|[1-9]\d*)$`)
	runningScript  = lazy.Regexp(`(?m)^Script running with cell ID (\S+)$`)
	runningAgent   = lazy.Regexp(`"(task_name|agent_id)":|"timed_out":\s*true`)
	agentID        = lazy.Regexp(`agent_id\\":\s*\\"([\w-]+)`)
)

// commandWait returns a call that waits for the latest command, or nil if that has ended.
func commandWait(talk conversation) *call {
	status, _, _ := strings.Cut(talk.result, "Output:")
	if match := runningCommand().FindStringSubmatch(status); match != nil {
		return callNamed(talk.tools, "write_stdin", arguments{"session_id": jsontext.Value(match[1]), "yield_time_ms": encode(longestPollMillis)})
	}
	if match := runningScript().FindStringSubmatch(status); match != nil {
		return callNamed(talk.tools, "wait", arguments{"cell_id": encode(match[1]), "yield_time_ms": encode(longestPollMillis)})
	}
	return nil
}

// subagentWait returns a call that waits for the subagent, or nil if that has reported or never started.
func subagentWait(talk conversation) *call {
	if !runningAgent().MatchString(talk.result) {
		return nil
	}
	given := arguments{"timeout_ms": encode(longestTimeoutMillis)}
	for _, part := range talk.parts {
		if part.fromModel {
			continue
		}
		if markPattern().Match(part.raw) {
			return nil
		}
		if match := agentID().FindSubmatch(part.raw); match != nil {
			given["targets"] = encode([]string{string(match[1])})
		}
	}
	return callNamed(talk.tools, "wait_agent", given)
}

// subagentSearch returns a call that loads the subagent tool, or nil if tools cannot be searched for.
func subagentSearch(tools []tool) *call {
	return callNamed(tools, "tool_search", arguments{"query": encode("spawn_agent wait_agent")})
}
