package gate

import (
	"cmp"
	"context"
	"fmt"

	"paircheck/internal/provider/gate/judge"
)

// replay repeats one conversation. Its history is always the reference's, so that every round sends the
// same prompts, and a reply that is only reworded cannot change a later one.
func (s *session) replay(ctx context.Context) {
	script := cmp.Or(s.Script, new(builtinScript()))
	step := func(turn int) string { return fmt.Sprintf("turn %d", turn+1) }
	var turns []question
	for i, turn := range script.Turns {
		q := question{Prompt: opening(script.Document, turn.Ask), Anchors: judge.Anchors{Texts: turn.Expect}}
		if i > 0 {
			q.Prompt = turns[i-1].Prompt.then(assistant(turns[i-1].Cold.Text), user(turn.Ask))
		}
		if !s.reference(ctx, step(i), &q) {
			return
		}
		turns = append(turns, q)
	}
	// The last turn's cold run has put the whole conversation in the cache, under its nonce.
	for round := 1; round <= s.Rounds; round++ {
		for i, q := range turns {
			q.Prompt.Nonce = turns[len(turns)-1].Prompt.Nonce
			s.warm(ctx, round, step(i), q)
		}
	}
}
