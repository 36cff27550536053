package gemini_test

import (
	"testing"

	"paircheck/internal/agent/gemini"
	"paircheck/internal/agent/jsonl/jsonltest"
	"paircheck/internal/base/label"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/usage"
)

func TestReader(t *testing.T) {
	const start, call = `{"type":"init"}`, `{"type":"tool_use","tool_id":"1","tool_name":"write_file"}`
	jsonltest.Run(t, gemini.Adapter{}.Reader, map[string]jsonltest.Case{
		"reasoning is derived, by model": {
			Lines: []string{start, `{"type":"result","stats":{"total_tokens":157,"models":{` +
				`"pro":{"total_tokens":150,"input_tokens":100,"cached":60,"output_tokens":30},"idle":{"total_tokens":0},` +
				`"lite":{"total_tokens":7,"input_tokens":5,"cached":0,"output_tokens":2}}}}`},
			Resting: true,
			Want:    event.SelfReport{Usage: []usage.Usage{{Model: "lite", Input: 5, Output: 2}, {Model: "pro", Input: 40, CacheRead: 60, Output: 50}}},
		},
		"no models and no total": {
			Lines: []string{start, `{"type":"result","stats":{"input_tokens":5,"output_tokens":2}}`}, Resting: true,
			Want: event.SelfReport{Usage: []usage.Usage{{Input: 5, Output: 2, Unsplit: true}}},
		},
		"the turn limit": {
			Lines: []string{start, `{"type":"result","error":{"type":"FatalTurnLimitedError"}}`}, Resting: true,
			Want: event.SelfReport{TurnLimit: true},
		},
		"each call once": {
			Lines: []string{start, call, call, `{"type":"tool_result","tool_id":"1"}`},
			Want:  event.SelfReport{Tools: map[label.Label]int{"write_file": 1}},
		},
	})
}
