package codex_test

import (
	"testing"

	"paircheck/internal/agent/codex"
	"paircheck/internal/agent/jsonl/jsonltest"
	"paircheck/internal/base/label"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/usage"
)

func TestReader(t *testing.T) {
	const start = `{"type":"thread.started","thread_id":"a"}` + "\n" + `{"type":"turn.started"}`
	completed := func(cache string) string {
		return `{"type":"turn.completed","usage":{"input_tokens":17111,"output_tokens":8,"reasoning_output_tokens":3` + cache + `}}`
	}
	counts := func(cache string, want usage.Usage) jsonltest.Case {
		want.Output = 8
		// The count is cumulative, so an earlier turn adds nothing.
		lines := []string{start, completed(""), start, completed(cache)}
		return jsonltest.Case{Lines: lines, Resting: true, Want: event.SelfReport{Usage: []usage.Usage{want}}}
	}
	jsonltest.Run(t, codex.Adapter{}.Reader, map[string]jsonltest.Case{
		"reads are inside input":   counts(`,"cached_input_tokens":17102`, usage.Usage{Input: 9, CacheRead: 17102}),
		"writes are inside input":  counts(`,"cached_input_tokens":17102,"cache_write_input_tokens":4`, usage.Usage{Input: 5, CacheRead: 17102, CacheWrite5m: 4}),
		"zero cached":              counts(`,"cached_input_tokens":0`, usage.Usage{Input: 17111}),
		"null cached":              counts(`,"cached_input_tokens":null`, usage.Usage{Input: 17111, Unsplit: true}),
		"absent cached":            counts(``, usage.Usage{Input: 17111, Unsplit: true}),
		"more cached than input":   counts(`,"cached_input_tokens":20000`, usage.Usage{Input: 17111, Unsplit: true}),
		"an error is not the end":  {Lines: []string{start, `{"type":"error","message":"Reconnecting"}`}},
		"a failed turn is the end": {Lines: []string{start, `{"type":"turn.failed"}`}, End: jsonltest.Clean, Resting: true},
		"a signal that it caught":  {Lines: []string{start}, End: jsonltest.Exits(1), Want: event.SelfReport{Interrupted: true}},
		"one that it did not":      {Lines: []string{start}, End: jsonltest.Exits(129), Want: event.SelfReport{Interrupted: true}},
		"one after its turn":       {Lines: []string{start, `{"type":"turn.completed"}`}, End: jsonltest.Exits(143), Resting: true},
		"an error of its own":      {Lines: []string{start, `{"type":"turn.failed"}`}, End: jsonltest.Exits(1), Resting: true},
		"a crash":                  {Lines: []string{start}, End: jsonltest.Exits(101)},
		"each call once": {
			Lines: []string{
				start,
				`{"type":"item.started","item":{"id":"1","type":"command_execution"}}`,
				`{"type":"item.completed","item":{"id":"1","type":"command_execution"}}`,
				`{"type":"item.completed","item":{"id":"2","type":"file_change"}}`,
				`{"type":"item.started","item":{"id":"3","type":"mcp_tool_call","server":"s","tool":"t"}}`,
				`{"type":"item.started","item":{"id":"4","type":"collab_tool_call","tool":"spawn_agent"}}`,
				`{"type":"item.completed","item":{"id":"5","type":"agent_message"}}`,
			},
			Want: event.SelfReport{Tools: map[label.Label]int{"exec_command": 1, "apply_patch": 1, "mcp__s__t": 1, "spawn_agent": 1}},
		},
	})
}
