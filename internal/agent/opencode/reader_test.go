package opencode_test

import (
	"testing"

	"paircheck/internal/agent/jsonl/jsonltest"
	"paircheck/internal/agent/opencode"
	"paircheck/internal/base/label"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/usage"
)

func TestReader(t *testing.T) {
	const start = `{"type":"step_start"}`
	finish := func(id, reason string) string {
		return `{"type":"step_finish","part":{"id":"` + id + `","reason":"` + reason +
			`","tokens":{"input":1,"output":10,"reasoning":5,"cache":{"read":100,"write":20}}}}`
	}
	steps := func(n int64) event.SelfReport {
		return event.SelfReport{Usage: []usage.Usage{{Input: n, CacheRead: 100 * n, CacheWrite5m: 20 * n, Output: 15 * n}}}
	}
	call := func(id string) string {
		return `{"type":"tool_use","part":{"id":"` + id + `","callID":"call_0","tool":"bash"}}`
	}
	jsonltest.Run(t, opencode.Adapter{}.Reader, map[string]jsonltest.Case{
		"steps add up, each once": {
			Lines: []string{start, finish("a", "tool-calls"), start, finish("b", "stop"), finish("b", "stop")}, Resting: true, Want: steps(2),
		},
		"exit after a refused call": {Lines: []string{start, finish("a", "tool-calls")}, End: jsonltest.Clean, Want: steps(1)},
		"a cut stream goes on":      {Lines: []string{start, finish("a", "unknown")}, Want: steps(1)},
		"an error keeps the steps":  {Lines: []string{start, finish("a", "tool-calls"), `{"type":"error"}`}, Resting: true, Want: steps(1)},
		"an error before any step":  {Lines: []string{`{"type":"error"}`}, Resting: true},
		"each call once": {
			Lines: []string{start, call("a"), call("a"), call("b")}, Want: event.SelfReport{Tools: map[label.Label]int{"bash": 2}},
		},
	})
}
