package meter

import (
	"strings"
	"testing"
)

func TestWhatWasSentBefore(t *testing.T) {
	words := func(word string) string { return strings.Repeat(word, 4*pieceBytes) }
	request := func(system string, turns ...string) string {
		return `{"model":"m","metadata":{"user_id":"` + words("u") + `"},"system":"` + system + `","messages":[` + strings.Join(turns, ",") + `]}`
	}
	plain := func(text string) string { return `{"role":"user","content":"` + text + `"}` }
	marked := func(text string) string {
		return `{"role":"user","content":[{"type":"text","text":"` + text + `","cache_control":{"type":"ephemeral"}}]}`
	}
	first := request(words("s"), marked(words("a")))
	// Each answer counts 100 tokens of prompt.
	for name, c := range map[string]struct {
		second string
		want   int64
	}{
		"the next turn":        {request(words("s"), plain(words("a")), marked(words("b"))), 100},
		"a like subagent":      {request(words("s"), marked(words("b"))), 50},
		"another conversation": {request(words("h"), marked(words("b"))), 0},
		"another model":        {strings.Replace(first, `"m"`, `"n"`, 1), 0},
	} {
		onFakeClock(t, name, func(t *testing.T) {
			s := newScripted(t, 0, []turn{says(200, answer)})
			s.ask(t.Context(), messages, first)
			s.ask(t.Context(), messages, c.second)
			if _, replies := s.tape.soFar(); replies[0].SentBefore != 0 || replies[1].SentBefore != c.want {
				t.Errorf("got %d and then %d, want 0 and %d", replies[0].SentBefore, replies[1].SentBefore, c.want)
			}
		})
	}
	onFakeClock(t, "two at once", func(t *testing.T) {
		s := newScripted(t, 0, inASecond)
		burst(t, 2, first, s)
		if _, replies := s.tape.soFar(); replies[0].SentBefore+replies[1].SentBefore != 0 || replies[0].Prompt != replies[1].Prompt {
			t.Errorf("got %+v", replies)
		}
	})
	onFakeClock(t, "a conversation that the provider keeps", func(t *testing.T) {
		s := newScripted(t, 0, []turn{says(200, completed)})
		for _, text := range []string{"one", "two"} {
			s.ask(t.Context(), "/v1/responses", `{"model":"m","stream":true,"previous_response_id":"r","input":"`+text+`"}`)
		}
		// The first can only continue what some other attempt began.
		if _, replies := s.tape.soFar(); replies[0].SentBefore != 0 || replies[1].SentBefore != 100 {
			t.Errorf("got %+v", replies)
		}
	})
}
