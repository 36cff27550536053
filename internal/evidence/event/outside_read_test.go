package event_test

import (
	"fmt"
	"testing"

	"paircheck/internal/evidence/event"
)

func TestRead(t *testing.T) {
	for text, want := range map[string]string{ // tokens, billionths of a dollar, malformed; -1 is unknown
		"":                       "-1 -1 false",
		`{"tokens":0,"usd":0}`:   "0 0 false",
		`{"bytes_before":9}`:     "-1 -1 false",
		`{"tokens":-5,"usd":1}`:  "-1 -1 true",
		`{"token":5}`:            "-1 -1 true",
		`{"usd":"1"}`:            "-1 -1 true",
		"{\"usd\":1}\n{\"usd\":": "-1 -1 true",
		"{\"tokens\":5,\"usd\":1e-6}\r\n\n{\"quality\":1}\n{\"tokens\":7,\"usd\":0.5}": "12 500001000 false",
		"{\"tokens\":5,\"usd\":1}\n{\"tokens\":7}":                                     "12 -1 false",
	} {
		got := event.ReadOutside([]byte(text))
		if summary := fmt.Sprint(got.Spent.Tokens.Or(-1), int64(got.Spent.USD.Or(-1)), got.Malformed); summary != want {
			t.Errorf("%q: got %s, want %s", text, summary, want)
		}
	}
	got := event.ReadOutside([]byte("{\"latency_ms\":10}\n{\"latency_ms\":30}")).Measures[event.Latency]
	if got != (event.Measure{Count: 2, Sum: 40, Most: 30}) {
		t.Error(got)
	}
}
