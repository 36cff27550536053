package profile

import (
	"slices"

	"paircheck/internal/evidence/part"
)

// mostConversations is how many a Tracker follows at once.
const mostConversations = 32

// Tracker tells apart the conversations of one attempt: its main loop, its subagents and its side calls.
type Tracker struct {
	// open has the most recent last.
	open []*Context
}

// Follow returns the conversation that a request goes on with, brought up to the request's blocks.
func (t *Tracker) Follow(blocks []part.Block) *Context {
	context := &Context{}
	if at := t.continued(blocks); at >= 0 {
		context = t.open[at]
		if kept, _ := context.shared(blocks); kept == len(context.entries) {
			t.open = slices.Delete(t.open, at, at+1)
		} else {
			// The earlier form stays open, since a side call can borrow a conversation that then goes on as it was.
			context = context.Branch(len(context.entries))
		}
	}
	context.Rewrite(blocks)
	t.open = append(t.open[max(0, len(t.open)-mostConversations+1):], context)
	return context
}

// continued finds the open conversation that has the most in common with a request, or returns -1.
// Tools and instructions alone are no sign, since every subagent has them.
func (t *Tracker) continued(blocks []part.Block) int {
	has, underway := make(map[uint64]bool, len(blocks)), false
	for _, block := range blocks {
		has[block.ID], underway = true, underway || block.FromModel()
	}
	best, most := -1, 0
	for i, context := range t.open {
		size, related := 0, false
		for _, e := range context.entries {
			if has[e.ID] && e.Path.Kind != part.Unattributed {
				size, related = size+e.Bytes, related || e.Path.Kind == part.Prompt || e.Path.Kind == part.History
			}
		}
		kept, _ := context.shared(blocks)
		if (underway && related || kept == len(context.entries)) && size >= most {
			best, most = i, size
		}
	}
	return best
}
