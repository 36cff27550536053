package profile

import (
	"cmp"
	"math"
	"slices"

	"paircheck/internal/evidence/part"
)

const (
	// BytesPerToken is assumed where no count of the provider's says better.
	BytesPerToken = 4
	// Sparsest is the most bytes that a token of real text has, on average over a block.
	Sparsest = 10
	// framing is the most that a provider is taken to add around a block.
	framing = 96
)

// count gives the blocks that have none their tokens, and returns the tokens of those that had.
func (c *Context) count(prompt int64) (known int64) {
	var fresh []*entry
	for i := range c.entries {
		if e := &c.entries[i]; e.counted {
			known += e.tokens
		} else {
			e.counted, fresh = true, append(fresh, e)
		}
	}
	size := bytesOf(fresh)
	if prompt-known < size/Sparsest {
		room := prompt - min(size/BytesPerToken, prompt/2)
		known = c.shrink(known, min(known, room))
	}
	left := prompt - known
	if at := slices.IndexFunc(fresh, func(e *entry) bool { return e.Unseen }); at >= 0 {
		fresh[at].tokens = max(0, left-size/BytesPerToken)
		left -= fresh[at].tokens
		fresh = slices.Delete(fresh, at, at+1)
	}
	fresh, left = c.countLastReply(fresh, left)
	// No text has more tokens than bytes, so the request holds something that the source does not show.
	if excess := left - bytesOf(fresh) - framing*int64(len(fresh)); excess > 0 {
		shareBySize(fresh, left-excess)
		c.entries = append(c.entries, entry{Block: part.Block{Path: part.Of(part.Unattributed)}, tokens: excess, counted: true})
	} else {
		shareBySize(fresh, left)
	}
	return known
}

// countLastReply gives the model's latest words the count that they had as output, if that fits them.
// It returns the other blocks, and the tokens that are left for those.
func (c *Context) countLastReply(fresh []*entry, left int64) ([]*entry, int64) {
	var said, reasoned, others []*entry
	for _, e := range fresh {
		switch {
		case e.Path == part.Reasoning:
			reasoned = append(reasoned, e)
		case e.FromModel():
			said = append(said, e)
		default:
			others = append(others, e)
		}
	}
	output, size := c.last.Usage.Output, bytesOf(said)
	// Output that is far more than its text had reasoning in it, which was not sent back.
	hasHidden := len(reasoned) == 0 && output > size/2+framing
	if len(said) == 0 || len(others) == 0 || output < max(1, size/Sparsest) || hasHidden || left-output < bytesOf(others)/Sparsest {
		return fresh, left
	}
	spoken := output
	if len(reasoned) > 0 {
		spoken = min(output, size/BytesPerToken)
	}
	shareBySize(said, spoken)
	shareBySize(reasoned, output-spoken)
	return others, left - output
}

// shrink lowers the counted blocks to a total, when a prompt holds less than was sent before.
// Providers drop old reasoning first, and they and the agents then clear old tool results.
func (c *Context) shrink(total, to int64) int64 {
	for _, loses := range []func(*entry) bool{
		func(e *entry) bool { return e.Path == part.Reasoning || e.Path.Kind == part.Unattributed },
		func(e *entry) bool { return e.Path.Kind == part.ToolResults },
		func(*entry) bool { return true },
	} {
		var losing []*entry
		var weights []float64
		var held int64
		for i := range c.entries {
			if e := &c.entries[i]; e.tokens > 0 && loses(e) {
				losing, weights, held = append(losing, e), append(weights, float64(e.tokens)), held+e.tokens
			}
		}
		lost := min(held, total-to)
		if lost >= LeastMiss {
			gone := losing[0].Path
			if gone != part.Reasoning {
				gone = part.Of(gone.Kind)
			}
			c.changed = cmp.Or(c.changed, gone)
		}
		for i, tokens := range share(held-lost, weights) {
			losing[i].tokens = tokens
		}
		total -= lost
		if total == to {
			break
		}
	}
	return total
}

func bytesOf(entries []*entry) (bytes int64) {
	for _, e := range entries {
		bytes += int64(e.Bytes)
	}
	return bytes
}

func shareBySize(entries []*entry, tokens int64) {
	weights := make([]float64, len(entries))
	for i, e := range entries {
		weights[i] = float64(e.Bytes)
	}
	for i, own := range share(tokens, weights) {
		entries[i].tokens = own
	}
}

// share divides a total in proportion to weights, or evenly if all are 0. The shares add up to it exactly.
func share(total int64, weights []float64) []int64 {
	var all, passed float64
	for _, weight := range weights {
		all += weight
	}
	shares, given := make([]int64, len(weights)), int64(0)
	for i, weight := range weights {
		passed += weight
		through := float64(i+1) / float64(len(weights))
		if all > 0 {
			through = passed / all
		}
		due := total
		if through < 1 {
			due = min(total, int64(math.Round(through*float64(total))))
		}
		shares[i], given = due-given, due
	}
	return shares
}
