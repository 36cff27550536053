package direct

import (
	"math"

	"paircheck/internal/analysis/profile"
	"paircheck/internal/base/label"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/part"
	"paircheck/internal/evidence/price"
	"paircheck/internal/evidence/trace"
	"paircheck/internal/evidence/usage"
)

// Replayed is a request that got the reply of a recorded one.
type Replayed struct {
	// Recorded has a reply with usage.
	Recorded    history.Exchange
	Before, Now trace.Outline
	Model       label.Label
}

// Cost is what some replayed requests would be billed.
type Cost struct {
	usage.Spend
	Requests int
	// Prompts counts the tokens of all their prompts.
	Prompts int64
	// Parts holds tokens over all of them, by size.
	Parts map[part.Path]float64
}

// leastMeasured is the size from which a block's tokens are its text's, and not those of what frames it.
const leastMeasured = 1000

// shape is a request's size by kind: all of it, and the start that an earlier request had too.
type shape struct {
	bytes, keptBytes map[part.Kind]float64
	keptTokens       int64
	split            event.Split
}

// Reprice bills an attempt's replayed requests. Each starts from the usage that was recorded, and changes by as many tokens as its
// text does. The cache holds what the request shares with an earlier one, as far as it did in the recording.
func Reprice(requests []Replayed, prices price.Table) Cost {
	var recorded, replayed profile.Tracker
	var density densities
	before := make([]shape, len(requests))
	for i, request := range requests {
		pass := request.Recorded.Reply.Usage[0]
		context := recorded.Follow(request.Before.Blocks)
		context.Send(profile.Request{Model: request.Recorded.Request.Model, Usage: pass})
		before[i] = shapeOf(context)
		before[i].split = context.Split(pass)
		context.Each(density.add)
	}
	cost := Cost{Requests: len(requests), Parts: map[part.Path]float64{}}
	for i, request := range requests {
		reply := *request.Recorded.Reply
		if request.Model != request.Recorded.Request.Model {
			reply.Model, reply.AsAsked = "", false
		}
		after := shapeOf(replayed.Follow(request.Now.Blocks))
		reply.Usage = nil
		for _, pass := range request.Recorded.Reply.Usage {
			size := resized(pass.ByClass(), before[i], after, density)
			prompt := classed(pass.ByClass(), size)
			if differ(request.Before.Caching, request.Now.Caching) {
				prompt = recached(prompt, request.Before.Caching, request.Now.Caching, size.kept)
			}
			pass = pass.WithPrompt(prompt)
			reply.Usage, cost.Prompts = append(reply.Usage, pass), cost.Prompts+pass.Prompt()
		}
		cost.Spend = cost.Add(prices.Spend(request.Model, reply))
		for _, block := range request.Now.Blocks {
			cost.Parts[block.Path] += float64(block.Bytes) * density.of(block.Path.Kind)
		}
	}
	return cost
}

func shapeOf(context *profile.Context) shape {
	s := shape{bytes: map[part.Kind]float64{}, keptBytes: map[part.Kind]float64{}}
	context.Each(func(block part.Block, tokens int64, kept bool) {
		size := float64(block.Bytes)
		if block.Path == part.Reasoning {
			size = 0 // it is not replayed, and stays at what it was billed
		}
		s.bytes[block.Path.Kind] += size
		if kept {
			s.keptBytes[block.Path.Kind], s.keptTokens = s.keptBytes[block.Path.Kind]+size, s.keptTokens+tokens
		}
	})
	return s
}

// densities measures tokens for each byte, by kind. The empty kind stands for all.
type densities struct{ tokens, bytes map[part.Kind]float64 }

func (d *densities) add(block part.Block, tokens int64, kept bool) {
	if kept || block.Bytes < leastMeasured || block.Path == part.Reasoning {
		return
	}
	if d.tokens == nil {
		d.tokens, d.bytes = map[part.Kind]float64{}, map[part.Kind]float64{}
	}
	for _, kind := range []part.Kind{block.Path.Kind, ""} {
		d.tokens[kind], d.bytes[kind] = d.tokens[kind]+float64(tokens), d.bytes[kind]+float64(block.Bytes)
	}
}

func (d *densities) of(kind part.Kind) float64 {
	for _, kind := range []part.Kind{kind, ""} {
		if d.bytes[kind] > 0 {
			return d.tokens[kind] / d.bytes[kind]
		}
	}
	return 1.0 / profile.BytesPerToken
}

// promptSize is in tokens: all of a prompt, the start that an earlier request had too, and what is read from the cache.
type promptSize struct{ total, kept, read int64 }

// resized follows a change in a prompt's shape.
func resized(billed usage.ByClass, before, after shape, density densities) promptSize {
	total, kept, read := float64(billed.Total()), float64(before.keptTokens), float64(billed[usage.CacheRead])
	for _, kind := range part.Kinds() {
		grown := (after.bytes[kind] - before.bytes[kind]) * density.of(kind)
		total += grown
		kept += (after.keptBytes[kind] - before.keptBytes[kind]) * density.of(kind)
		// A conversation's first request reads what others wrote, so a change is read as far as its kind was.
		if own := before.split[kind]; before.keptTokens == 0 && own.Total() > 0 {
			read += grown * float64(own[usage.CacheRead]) / float64(own.Total())
		}
	}
	// A provider leaves a prompt's end uncached, whatever its length. A real miss is a share of it.
	if had := float64(before.keptTokens); had-read >= profile.LeastMiss {
		read *= kept / had
	} else if had > 0 {
		read += kept - had
	}
	size := promptSize{total: max(1, int64(math.Round(total)))}
	within := func(tokens float64) int64 { return min(max(0, int64(math.Round(tokens))), size.total) }
	size.kept, size.read = within(kept), within(read)
	return size
}

// classed bills what is not read as the recording did: as much of it uncached, and the rest written in the same shares.
func classed(billed usage.ByClass, size promptSize) (now usage.ByClass) {
	now[usage.CacheRead], now[usage.Uncached] = size.read, size.total-size.read
	written := billed.Total() - billed[usage.CacheRead] - billed[usage.Uncached]
	rest := max(0, now[usage.Uncached]-billed[usage.Uncached])
	for _, class := range writes {
		if billed[class] > 0 {
			now[class] = int64(float64(rest) * (float64(billed[class]) / float64(written)))
			now[usage.Uncached] -= now[class]
		}
	}
	return now
}
