package agentlog

import (
	"cmp"
	"slices"
	"time"

	"paircheck/internal/agent/outline"
	"paircheck/internal/analysis/profile"
	"paircheck/internal/base/label"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/price"
)

// books are one agent's replies so far.
type books struct {
	options Options
	prices  *dailyPrices
	// Replies without a price are kept apart, so that they leave the others' dollars known.
	priced, unpriced *profile.Tally
	seen             map[key]bool
	unpricedModels   map[label.Label]bool
	// sums holds what is known of each session's running total, and echoes the replies that only a parent's file may show.
	sums        map[uint64]*sessionSum
	echoes      map[uint64]*reply
	first, last time.Time
	sessions    int
	// earlier counts the replies that Since leaves out, and unfinished those logged before their output was counted.
	earlier, unfinished, unloggedCompactions int
}

// key tells a reply from its copies. Some gateways give every reply the same id.
type key struct {
	id     uint64
	prompt int64
}

func newBooks(options Options, prices *dailyPrices) *books {
	return &books{
		options: options, prices: prices, priced: profile.NewTally(), unpriced: profile.NewTally(),
		seen: map[key]bool{}, sums: map[uint64]*sessionSum{}, echoes: map[uint64]*reply{}, unpricedModels: map[label.Label]bool{},
	}
}

func (b *books) isNew(k key) bool {
	seen := b.seen[k]
	b.seen[k] = true
	return !seen || k.id == 0
}

// standing is how a reply counts.
type standing int

const (
	counted standing = iota
	// tooEarly is one that Since leaves out.
	tooEarly
	// copied is one that was counted before, or whose usage a fork has blanked.
	copied
)

// bill sends a conversation as the request that got a reply.
func (b *books) bill(context *profile.Context, r *reply, said []outline.Piece) standing {
	if !hasPrompt(r.passes) {
		return copied
	}
	bill := profile.Bill{Asked: cmp.Or(r.model, "unknown"), Time: r.time, Reply: event.Reply{Usage: r.passes}}
	if !b.isNew(key{r.id, promptOf(r)}) {
		context.Send(bill.Request())
		return copied
	} else if r.time.Before(b.options.Since) {
		b.earlier++
		context.Send(bill.Request())
		return tooEarly
	}
	b.noteCalls(&bill.Reply, r, said)
	bill.Prices = b.prices.on(r.time)
	b.add(context, bill)
	if !r.time.IsZero() && (b.first.IsZero() || r.time.Before(b.first)) {
		b.first = r.time
	}
	if r.time.After(b.last) {
		b.last = r.time
	}
	return counted
}

func (b *books) add(context *profile.Context, bill profile.Bill) {
	bill.Spend = bill.Prices.Spend(bill.Asked, bill.Reply)
	if bill.Spend.Unpriced {
		b.unpricedModels[bill.Asked] = true
		b.unpriced.Add(context, bill)
	} else {
		b.priced.Add(context, bill)
	}
}

func (b *books) noteCalls(recorded *event.Reply, r *reply, said []outline.Piece) {
	size := 0
	for _, piece := range said {
		size += piece.Bytes
		name, isCall := piece.Tool()
		if !isCall {
			continue
		}
		if tool := label.Of(name); slices.Contains(recorded.Tools, tool) {
			recorded.Repeat(tool)
		} else {
			recorded.Tools = append(recorded.Tools, tool)
		}
	}
	if !r.closed && outputOf(r) < int64(size)/profile.Sparsest {
		b.unfinished++
	}
}

// dailyPrices are the list prices in force on each day, with the user's own over them.
type dailyPrices struct {
	list   price.List
	own    price.Table
	tables map[int64]price.Table
	// sources keeps one table for all the days on which the list is the same.
	sources map[string]price.Table
}

func (p *dailyPrices) on(when time.Time) price.Table {
	day := when.Unix() / (24 * 60 * 60)
	if p.tables[day] == nil {
		table, source := p.list.On(when)
		if p.sources[source] == nil {
			p.sources[source] = p.list.Former.With(table).With(p.own)
		}
		p.tables[day] = p.sources[source]
	}
	return p.tables[day]
}
