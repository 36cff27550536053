package attempt

import (
	"io"
	"slices"
	"time"

	"paircheck/internal/agent/outline"
	"paircheck/internal/analysis/profile"
	"paircheck/internal/base/label"
	"paircheck/internal/base/skim"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/part"
	"paircheck/internal/evidence/trace"
	"paircheck/internal/provider/meter"
	"paircheck/internal/provider/wire"
)

// Tracer notes what each of an attempt's requests was made of: the first level in its event, and the rest in a trace.
type Tracer struct {
	place   outline.Place
	tracker profile.Tracker
	writer  *trace.Writer
	steps   int
	// kept is the latest conversation with its answer, for a request that leaves those to the provider.
	kept []part.Block
	// sent is nil unless the agent has hooks.
	sent *sentTexts
}

// NewTracer returns a Tracer. With hooks, it also keeps the texts that the model was given.
func NewTracer(place outline.Place, hooks bool) *Tracer {
	tracer := &Tracer{place: place, writer: trace.NewWriter(place.Workspace)}
	if hooks {
		tracer.sent = newSentTexts()
	}
	return tracer
}

// Observe is meter.Config.Observe.
func (t *Tracer) Observe(ended meter.Ended, reply *event.Reply) {
	items := ended.Request.Items()
	if t.sent != nil {
		t.sent.add(items)
	}
	step := trace.Step{Number: reply.Number, Outline: outline.OfItems(ended.Request, items, t.place), Answer: ended.Answer}
	if ended.Request.Continues {
		step.Blocks = continued(t.kept, step.Blocks)
	}
	t.kept = append(slices.Clip(step.Blocks), answerBlock(step))
	step.Answer.Cut = step.Answer.Cut || reply.Outcome != event.Answered
	called := map[label.Label]bool{}
	for i, call := range step.Answer.Calls {
		tool := label.Of(wire.ToolName(call))
		step.Answer.Calls[i].Summary = t.place.Summary(wire.ToolName(call), skim.Value(call.Arguments))
		if called[tool] && slices.Contains(reply.Tools, tool) {
			reply.Repeat(tool)
		}
		called[tool] = true
	}
	if len(reply.Usage) > 0 {
		t.split(step.Blocks, ended.Model, ended.Sent, reply)
	}
	t.writer.Add(step)
	t.steps++
}

func (t *Tracer) split(blocks []part.Block, model label.Label, sent time.Time, reply *event.Reply) {
	context := t.tracker.Follow(blocks)
	if miss := context.Send(profile.Request{Model: model, Time: sent, Usage: reply.Usage[0]}); miss.Tokens > 0 {
		reply.Miss = &event.Miss{Tokens: miss.Tokens, Cause: miss.Code, Changed: miss.Changed.Kind}
	}
	for _, pass := range reply.Usage {
		reply.Parts = append(reply.Parts, context.Split(pass))
	}
}

// continued puts a request's new turn after what the provider keeps. Tools and instructions are sent each time.
func continued(kept, sent []part.Block) []part.Block {
	return slices.Concat(kept, slices.DeleteFunc(sent, func(block part.Block) bool {
		return block.Path.Kind != part.ToolResults && slices.ContainsFunc(kept, func(old part.Block) bool { return old.ID == block.ID })
	}))
}

func answerBlock(step trace.Step) part.Block {
	block := part.Block{ID: uint64(step.Number), Path: part.Of(part.History), Bytes: len(step.Answer.Text)}
	for _, call := range step.Answer.Calls {
		block.Bytes += len(call.Name) + len(call.Arguments)
	}
	return block
}

// content returns the trace, or nil if no request ran a model.
func (t *Tracer) content() io.Reader {
	if t.steps == 0 {
		return nil
	}
	return t.writer.Reader()
}
