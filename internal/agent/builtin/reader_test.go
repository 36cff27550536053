package builtin_test

import (
	"testing"

	"paircheck/internal/agent/builtin"
	"paircheck/internal/agent/jsonl/jsonltest"
	"paircheck/internal/base/label"
	"paircheck/internal/evidence/event"
)

func TestReader(t *testing.T) {
	const start, calls = `{"type":"start"}`, `{"type":"assistant","calls":[{"id":"0","name":"shell"},{"id":"1","name":"shell"}]}`
	jsonltest.Run(t, builtin.Adapter{}.Reader, map[string]jsonltest.Case{
		"calls":          {Lines: []string{start, calls, `{"type":"tool","id":"0"}`, calls}, Want: event.SelfReport{Tools: map[label.Label]int{"shell": 4}}},
		"the turn limit": {Lines: []string{start, `{"type":"result","status":"max_turns"}`}, Resting: true, Want: event.SelfReport{TurnLimit: true}},
		"bad flags":      {Lines: []string{`{"type":"result","status":"error"}`}, Resting: true},
	})
}
