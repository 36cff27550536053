package agentlog

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"paircheck/internal/analysis/profile"
	"paircheck/internal/base/label"
	"paircheck/internal/base/skim"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/model"
	"paircheck/internal/evidence/part"
	"paircheck/internal/evidence/price"
	"paircheck/internal/evidence/usage"
)

// Claude Code makes calls that have no line in its logs, such as a prompt hook's. They show only in its running totals.

// totals is usage by model.
type totals map[label.Label]usage.Usage

func (t totals) add(name label.Label, pass usage.Usage) {
	sum := t[name]
	t[name] = usage.Usage{Output: sum.Output + pass.Output, Searches: sum.Searches + pass.Searches}.WithPrompt(sum.ByClass().Add(pass.ByClass()))
}

// familyOf gives a total and its replies the same name for a model.
func familyOf(name label.Label) label.Label {
	plain, _, _ := strings.Cut(string(name), "[") // as in opus[1m]
	return model.Family(label.Label(plain))
}

func (t totals) tokens() (all int64) {
	for _, sum := range t {
		all += sum.Prompt() + sum.Output
	}
	return all
}

// costState is a running total. A resume and a fork go on with it, and keep its start.
type costState struct {
	session uint64
	start   int64
	stated  totals
}

func readCostState(text skim.Value) *costState {
	state := &costState{session: idOf(text.Get("sessionId")), stated: totals{}}
	state.start, _ = text.Get("startTime").Int()
	for name, used := range text.Get("modelUsage").Members() {
		count := func(key string) int64 {
			const most = 1 << 40
			tokens, _ := used.Get(key).Int()
			return min(max(tokens, 0), most)
		}
		written := count("cacheCreationInputTokens")
		long := min(written, count("cacheCreationEphemeral1hInputTokens"))
		state.stated.add(familyOf(label.Of(string(name))), usage.Usage{
			Input: count("inputTokens"), CacheRead: count("cacheReadInputTokens"), CacheWrite1h: long, CacheWrite5m: written - long,
			Output: count("outputTokens"), Searches: count("webSearchRequests"),
		})
	}
	return state
}

// sessionSum is a session's running totals, and what its own replies come to, in whatever files.
type sessionSum struct {
	states    []*costState
	logged    totals
	hasCopies bool
}

func (b *books) sumOf(session uint64) *sessionSum {
	if b.sums[session] == nil {
		b.sums[session] = &sessionSum{logged: totals{}}
	}
	return b.sums[session]
}

func (s *sessionSum) add(r *reply) {
	for _, pass := range r.passes {
		s.logged.add(cmp.Or(pass.Model, r.model), pass)
	}
}

// lineage is the sessions that share a running total.
type lineage struct {
	// stated is the highest total, and logged what their replies come to.
	stated, logged totals
	// hasOriginal says that one of them is no fork, so the total does not cover a session that was not read.
	hasOriginal bool
}

// lineages groups the sessions by when their total began. One that was resumed without its total has several, and is left out.
func (b *books) lineages() map[int64]*lineage {
	all := map[int64]*lineage{}
	for _, sum := range b.sums {
		if len(sum.states) == 0 || slices.ContainsFunc(sum.states, func(state *costState) bool { return state.start != sum.states[0].start }) {
			continue
		}
		own := cmp.Or(all[sum.states[0].start], &lineage{logged: totals{}})
		all[sum.states[0].start] = own
		for _, state := range sum.states {
			if state.stated.tokens() > own.stated.tokens() {
				own.stated = state.stated
			}
		}
		for name, used := range sum.logged {
			own.logged.add(familyOf(name), used)
		}
		own.hasOriginal = own.hasOriginal || !sum.hasCopies
	}
	return all
}

// unseen returns a conversation of which nothing is known.
func unseen(name string) *profile.Context {
	context := &profile.Context{}
	context.Add(part.Block{Path: part.Of(part.Unattributed, name), Unseen: true})
	return context
}

// billEchoes adds the replies that older versions repeat in a session's file, if their subagent's own file is gone.
func (b *books) billEchoes() {
	for seen := range b.seen {
		delete(b.echoes, seen.id)
	}
	for _, r := range b.echoes {
		b.bill(unseen("subagents whose logs are missing"), r, nil)
		b.sumOf(r.session).add(r)
	}
}

// billUnlogged adds what the totals hold beyond the replies.
func (b *books) billUnlogged() {
	for start, own := range b.lineages() {
		began := time.UnixMilli(start)
		if !own.hasOriginal || began.Before(b.options.Since) {
			continue
		}
		for name, rest := range own.unlogged() {
			// A sum of prompts says nothing of their lengths, so the base rates apply.
			rates := b.prices.on(began).RatesOf(name)
			rates.LongContext = nil
			bill := profile.Bill{Asked: name, Time: began, Reply: event.Reply{Usage: []usage.Usage{rest}}, Prices: price.Table{name: rates}}
			b.add(unseen("calls that the logs only total"), bill)
		}
	}
}

// unlogged is empty if the replies exceed the total in anything, as when a fork and its original both went on.
func (l *lineage) unlogged() totals {
	rest := totals{}
	for name := range l.logged {
		if _, stated := l.stated[name]; !stated {
			return nil
		}
	}
	for name, stated := range l.stated {
		logged, prompt := l.logged[name], stated.ByClass()
		for class, tokens := range logged.ByClass() {
			prompt[class] -= tokens
		}
		more := usage.Usage{Output: stated.Output - logged.Output, Searches: stated.Searches - logged.Searches}.WithPrompt(prompt)
		if min(slices.Min(prompt[:]), more.Output, more.Searches) < 0 {
			return nil
		} else if more.Prompt() > 0 {
			rest[name] = more
		}
	}
	return rest
}
