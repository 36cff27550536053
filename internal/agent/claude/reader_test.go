package claude_test

import (
	"fmt"
	"testing"

	"paircheck/internal/agent/claude"
	"paircheck/internal/agent/jsonl/jsonltest"
	"paircheck/internal/base/label"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/usage"
)

const (
	initLine   = `{"type":"system","subtype":"init"}`
	resultLine = `{"type":"result","subtype":"success"}`
)

func TestReaderUsage(t *testing.T) {
	message := func(id string, output int) string {
		return fmt.Sprintf(`{"type":"assistant","message":{"id":%q,"model":"m","usage":{"input_tokens":9,"cache_read_input_tokens":17102,"output_tokens":%d}}}`, id, output)
	}
	result := func(input int) string {
		return fmt.Sprintf(`{"type":"result","usage":{"input_tokens":1},"modelUsage":{"m":{"inputTokens":%d,"outputTokens":20,"thinkingTokens":5}}}`, input)
	}
	used := func(parts ...usage.Usage) event.SelfReport { return event.SelfReport{Usage: parts} }
	jsonltest.Run(t, claude.Adapter{}.Reader, map[string]jsonltest.Case{
		"a message counts once, at its last output, without a request id": {
			Lines: []string{initLine, message("a", 9), message("a", 9), message("a", 159)},
			Want:  used(usage.Usage{Model: "m", Input: 9, CacheRead: 17102, Output: 159}),
		},
		"different messages add up": {
			Lines: []string{initLine, message("a", 1), message("b", 2), message("a", 1)},
			Want:  used(usage.Usage{Model: "m", Input: 18, CacheRead: 34204, Output: 3}),
		},
		"the summary is not added to the stream": {
			Lines: []string{initLine, message("a", 9), result(10)}, Resting: true,
			Want: used(usage.Usage{Model: "m", Input: 10, Output: 20}),
		},
		"the last of several results": {
			Lines: []string{initLine, initLine, result(10), result(30)}, Resting: true,
			Want: used(usage.Usage{Model: "m", Input: 30, Output: 20}),
		},
		"results without modelUsage cover a turn each": {
			Lines:   []string{initLine, message("a", 9), `{"type":"result","usage":{"input_tokens":4}}`, initLine, `{"type":"result","usage":{"input_tokens":2}}`},
			Resting: true, Want: used(usage.Usage{Input: 6}),
		},
		"every class and model": {
			Lines: []string{
				initLine,
				`{"type":"assistant","message":{"id":"a","model":"m","usage":{"cache_creation_input_tokens":30,"cache_creation":{"ephemeral_1h_input_tokens":30}}}}`,
				`{"type":"result","modelUsage":{"small":{"inputTokens":1},"m":{"inputTokens":6,"cacheReadInputTokens":412000,"cacheCreationInputTokens":50,"webSearchRequests":2}}}`,
			},
			Resting: true,
			Want:    used(usage.Usage{Model: "m", Input: 6, CacheRead: 412000, CacheWrite5m: 20, CacheWrite1h: 30, Searches: 2}, usage.Usage{Model: "small", Input: 1}),
		},
	})
}

func TestReaderTurns(t *testing.T) {
	tasks := func(list string) string {
		return `{"type":"system","subtype":"background_tasks_changed","tasks":[` + list + `]}`
	}
	call := func(id, name string) string {
		return fmt.Sprintf(`{"type":"assistant","message":{"id":"m","content":[{"type":"text"},{"type":"tool_use","id":%q,"name":%q}]}}`, id, name)
	}
	const limit, subagent = `{"type":"result","subtype":"error_max_turns"}`, `{"task_type":"local_agent"}`
	jsonltest.Run(t, claude.Adapter{}.Reader, map[string]jsonltest.Case{
		"a subagent at work":       {Lines: []string{initLine, tasks(subagent), resultLine}},
		"a subagent that is done":  {Lines: []string{initLine, tasks(subagent), resultLine, tasks("")}, Resting: true},
		"a background command":     {Lines: []string{initLine, tasks(`{"task_type":"local_bash"}`), resultLine}},
		"a background turn":        {Lines: []string{initLine, resultLine, initLine}},
		"the turn limit":           {Lines: []string{initLine, limit}, Resting: true, Want: event.SelfReport{TurnLimit: true}},
		"finished after the limit": {Lines: []string{initLine, limit, initLine, resultLine}, Resting: true},
		"each call once": {
			Lines: []string{initLine, call("1", "Bash"), call("1", "Bash"), call("2", "Bash"), call("3", "mcp__s__t")},
			Want:  event.SelfReport{Tools: map[label.Label]int{"Bash": 2, "mcp__s__t": 1}},
		},
	})
}

func TestReaderHooks(t *testing.T) {
	hook := func(subtype, id, rest string) string {
		return fmt.Sprintf(`{"type":"system","subtype":"hook_%s","hook_id":%q,"hook_name":"Stop","hook_event":"Stop"%s}`, subtype, id, rest)
	}
	ends := func(id, outcome string, status int, stdout string) string {
		return hook("response", id, fmt.Sprintf(`,"outcome":%q,"exit_code":%d,"stdout":%q`, outcome, status, stdout))
	}
	start, passes, cancelled := hook("started", "h", ""), ends("h", "success", 0, ""), ends("h", "cancelled", 1, "")
	const aborted = `{"type":"result","subtype":"error_during_execution","terminal_reason":"aborted_tools"}`
	runs := func(r event.HookRuns) event.SelfReport {
		r.Changed = opt.Of(r.Blocked)
		return event.SelfReport{Hooks: map[label.Label]event.HookRuns{"Stop": r}}
	}
	passed, blocked, broken := runs(event.HookRuns{Passed: 1}), runs(event.HookRuns{Blocked: 1}), runs(event.HookRuns{Broken: 1})
	inVain := event.SelfReport{Hooks: map[label.Label]event.HookRuns{"Stop": {Blocked: 1, Changed: opt.Of(0)}}}
	whole := func(want event.SelfReport, lines ...string) jsonltest.Case {
		return jsonltest.Case{Lines: append(append([]string{initLine}, lines...), resultLine), End: jsonltest.Clean, Want: want, Resting: true}
	}
	says := func(want event.SelfReport, stdout string) jsonltest.Case {
		return whole(want, start, ends("h", "success", 0, stdout))
	}
	jsonltest.Run(t, claude.Adapter{}.Reader, map[string]jsonltest.Case{
		"passes":                  whole(passed, start, hook("progress", "h", ""), passes),
		"interleaved":             whole(runs(event.HookRuns{Passed: 1, Blocked: 1}), start, hook("started", "i", ""), ends("i", "error", 2, ""), passes),
		"exit 1":                  whole(broken, start, ends("h", "error", 1, `{"decision":"block"}`)),
		"unknown outcome":         whole(broken, start, ends("h", "perhaps", 0, "")),
		"timed out":               whole(broken, start, cancelled),
		"never ends":              {Lines: []string{initLine, start, resultLine}, End: jsonltest.Clean, Want: broken},
		"never started":           whole(broken, passes),
		"progress without start":  whole(broken, hook("progress", "h", ""), passes),
		"starts twice":            whole(runs(event.HookRuns{Passed: 1, Broken: 1}), start, start, passes),
		"ends twice":              whole(runs(event.HookRuns{Passed: 1, Broken: 1}), start, passes, passes),
		"ends as another hook":    whole(broken, start, `{"type":"system","subtype":"hook_response","hook_id":"h","hook_event":"Other","outcome":"success"}`),
		"has no id":               whole(broken, hook("started", "", ""), ends("", "success", 0, "")),
		"says block":              says(blocked, `{"decision":"block"}`),
		"says stop":               says(inVain, `{"continue": false}`),
		"says deny":               says(blocked, `{"hookSpecificOutput":{"permissionDecision":"deny"}}`+"\n"),
		"denies a permission":     says(blocked, `{"hookSpecificOutput":{"decision":{"behavior":"deny"}}}`),
		"says allow":              says(passed, `{"continue":true,"hookSpecificOutput":{"permissionDecision":"allow"}}`),
		"killed while it runs":    {Lines: []string{initLine, start}, End: jsonltest.Killed},
		"killed with the agent":   {Lines: []string{initLine, start, ends("h", "error", 143, "")}, End: jsonltest.Killed},
		"interrupted":             {Lines: []string{initLine, start, cancelled, `{"type":"result","subtype":"error_during_execution"}`}, End: jsonltest.Killed, Resting: true},
		"interrupted by another":  {Lines: []string{initLine, aborted}, End: jsonltest.Exits(0), Resting: true, Want: event.SelfReport{Interrupted: true}},
		"interrupted by us":       {Lines: []string{initLine, aborted}, End: jsonltest.Killed, Resting: true},
		"timed out before a kill": {Lines: []string{initLine, start, cancelled, `{"type":"assistant"}`}, End: jsonltest.Killed, Want: broken},
		"async, still running":    {Lines: []string{start, initLine, resultLine, cancelled}, End: jsonltest.Clean, Resting: true},
		"async, fails at the end": {Lines: []string{start, initLine, resultLine, ends("h", "error", 1, "")}, End: jsonltest.Clean, Resting: true, Want: broken},
	})
}
