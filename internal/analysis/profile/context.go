// Package profile puts every billed token and dollar down to the part of a conversation that caused it.
package profile

import (
	"slices"
	"time"

	"paircheck/internal/base/label"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/part"
	"paircheck/internal/evidence/usage"
)

// Context is what one conversation holds, and how many tokens each block of it is.
// A block is counted once, by the first request that carries it.
type Context struct {
	entries []entry
	// last is the latest request. Its model is empty before the first.
	last Request
	// kept counts the entries at its start that the latest Rewrite left as they were.
	kept int
	// changed is the first part that has been rewritten since.
	changed part.Path
	// lifetime is how long the cache keeps what was last written, and 0 while it has not been used.
	lifetime time.Duration
}

type entry struct {
	part.Block
	tokens  int64
	counted bool
	// sum is where a Tally adds the entry up, which saves looking its path up for every request.
	sum *sum
}

// Request is a billed request's first pass.
type Request struct {
	Model label.Label
	Time  time.Time
	Usage usage.Usage
}

// Miss is event.Miss with the whole path of the part that changed. Its Tokens is 0 if there was no miss.
type Miss struct {
	Tokens int64
	Cause
}

// Cause is what broke the cache.
type Cause struct {
	Code    event.MissCause
	Changed part.Path
}

func (c *Context) Add(blocks ...part.Block) {
	for _, block := range blocks {
		c.entries = append(c.entries, entry{Block: block})
	}
}

// Branch returns a conversation that goes on from the first so many blocks, or from all if there are fewer.
func (c *Context) Branch(blocks int) *Context {
	branch, end := *c, 0
	for ; end < len(c.entries) && (blocks > 0 || c.entries[end].Path.Kind == part.Unattributed); end++ {
		if c.entries[end].Path.Kind != part.Unattributed {
			blocks--
		}
	}
	branch.entries = slices.Clone(c.entries[:end])
	if end < len(c.entries) {
		branch.last.Usage.Output = 0 // that reply is not in the branch
	}
	return &branch
}

// Blocks returns the conversation, to be changed and given to Rewrite.
func (c *Context) Blocks() []part.Block {
	blocks := make([]part.Block, 0, len(c.entries))
	for _, e := range c.entries {
		if e.Path.Kind != part.Unattributed {
			blocks = append(blocks, e.Block)
		}
	}
	return blocks
}

// shared returns how many entries, and how many of the blocks, the two have in common at their start.
func (c *Context) shared(blocks []part.Block) (entries, common int) {
	for ; entries < len(c.entries); entries++ {
		if e := &c.entries[entries]; e.Path.Kind == part.Unattributed {
			continue
		} else if common == len(blocks) || e.ID != blocks[common].ID {
			break
		}
		common++
	}
	return entries, common
}

// Rewrite makes the conversation these blocks. Those that it already held keep their counts, even if they moved.
func (c *Context) Rewrite(blocks []part.Block) {
	kept, common := c.shared(blocks)
	blocks = blocks[common:]
	dropped := map[uint64]entry{}
	for _, e := range c.entries[kept:] {
		dropped[e.ID] = e
	}
	if kept < len(c.entries) && c.changed.Kind == "" {
		c.changed = c.entries[kept].Path
		stays := slices.ContainsFunc(blocks, func(block part.Block) bool { return block.ID == c.entries[kept].ID })
		if stays {
			c.changed = blocks[0].Path // it was put in before that
		}
	}
	c.entries, c.kept = c.entries[:kept], kept
	for _, block := range blocks {
		earlier := dropped[block.ID]
		c.entries = append(c.entries, entry{Block: block, tokens: earlier.tokens, counted: earlier.counted})
	}
}

// Each passes on the blocks with their tokens, and whether a cache could hold them, being unchanged since the last Rewrite.
func (c *Context) Each(visit func(block part.Block, tokens int64, kept bool)) {
	for i, e := range c.entries {
		visit(e.Block, e.tokens, i < c.kept)
	}
}

// LeastMiss is above what providers leave uncached as a matter of course: a short prompt, or the end of a long one.
const LeastMiss = 1024

// Send counts the new blocks, so that the conversation adds up to the request's prompt.
func (c *Context) Send(request Request) Miss {
	used := request.Usage
	miss := Miss{Tokens: c.count(used.Prompt()) - used.CacheRead}
	switch {
	case miss.Tokens < LeastMiss || used.Unsplit:
		miss = Miss{}
	case request.Model != c.last.Model:
		miss.Code = event.ModelChanged
	case c.lifetime > 0 && request.Time.Sub(c.last.Time) > c.lifetime:
		miss.Code = event.Expired
	case c.changed.Kind != "":
		miss.Cause = Cause{event.ContextChanged, c.changed}
	case c.lifetime == 0 && used.CacheRead+used.CacheWrite() == 0:
		miss.Code = event.NotCached
	default:
		miss.Code = event.Unexplained
	}
	switch {
	case used.CacheWrite5m > 0, used.CacheRead > 0 && c.lifetime == 0:
		c.lifetime = 5 * time.Minute
	case used.CacheWrite1h > 0:
		c.lifetime = time.Hour
	case used.CacheWrite12h > 0:
		c.lifetime = 12 * time.Hour
	}
	c.last, c.changed = request, part.Path{}
	return miss
}

// spread lays a pass's classes over the conversation, from its start. It returns what lies beyond the conversation's end:
// a later pass within a reply also reads what the provider's own tools returned.
func (c *Context) spread(pass usage.Usage, visit func(e *entry, class usage.Class, tokens int64)) (beyond usage.ByClass) {
	left, class := pass.ByClass(), usage.Class(0)
	for i := range c.entries {
		e := &c.entries[i]
		for tokens := e.tokens; tokens > 0; {
			for class < usage.Classes && left[class] <= 0 {
				class++
			}
			if class == usage.Classes {
				return beyond
			}
			taken := min(tokens, left[class])
			visit(e, class, taken)
			tokens, left[class] = tokens-taken, left[class]-taken
		}
	}
	return left
}

// Split returns a pass's prompt by the first level of its parts.
func (c *Context) Split(pass usage.Usage) event.Split {
	split := event.Split{}
	beyond := c.spread(pass, func(e *entry, class usage.Class, tokens int64) {
		byClass := split[e.Path.Kind]
		byClass[class] += tokens
		split[e.Path.Kind] = byClass
	})
	if beyond.Total() > 0 {
		split[part.ServerTools.Kind] = split[part.ServerTools.Kind].Add(beyond)
	}
	return split
}
