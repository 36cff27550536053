package agentlog

import (
	"maps"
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

// totals is usage by the model's family.
type totals map[label.Label]usage.Usage

func (t totals) add(name label.Label, pass usage.Usage) {
	plain, _, _ := strings.Cut(string(name), "[") // as in opus[1m]
	family := model.Family(label.Label(plain))
	sum := t[family]
	t[family] = usage.Usage{Output: sum.Output + pass.Output, Searches: sum.Searches + pass.Searches}.WithPrompt(sum.ByClass().Add(pass.ByClass()))
}

func (t totals) tokens() (all int64) {
	for _, sum := range t {
		all += sum.Prompt() + sum.Output
	}
	return all
}

// costState is a running total. A resume and a fork go on with it, and keep its start.
type costState struct {
	start  int64
	stated totals
}

func readCostState(text skim.Value) *costState {
	state := &costState{stated: totals{}}
	state.start, _ = text.Get("startTime").Int()
	for name, used := range text.Get("modelUsage").Members() {
		count := func(key string) int64 {
			const most = 1 << 40
			tokens, _ := used.Get(key).Int()
			return min(max(tokens, 0), most)
		}
		written := count("cacheCreationInputTokens")
		long := min(written, count("cacheCreationEphemeral1hInputTokens"))
		state.stated.add(label.Of(string(name)), usage.Usage{
			Input: count("inputTokens"), CacheRead: count("cacheReadInputTokens"), CacheWrite1h: long, CacheWrite5m: written - long,
			Output: count("outputTokens"), Searches: count("webSearchRequests"),
		})
	}
	return state
}

// lineage is the sessions that share a running total.
type lineage struct {
	// stated is the highest total, and logged what their replies come to.
	stated, logged totals
	// hasOriginal says that one of them is no fork, so the total does not cover a session that was not read.
	hasOriginal bool
}

// noteTotals adds a session, once all its files are read. One that was resumed without its total has several, and is left out.
func (b *books) noteTotals(s *claudeSession) {
	if len(s.states) == 0 || slices.ContainsFunc(s.states, func(state *costState) bool { return state.start != s.states[0].start }) {
		return
	}
	own := b.lineages[s.states[0].start]
	if own == nil {
		own = &lineage{logged: totals{}}
		b.lineages[s.states[0].start] = own
	}
	for _, state := range s.states {
		if state.stated.tokens() > own.stated.tokens() {
			own.stated = state.stated
		}
	}
	for name, sum := range s.logged {
		own.logged.add(name, sum)
	}
	own.hasOriginal = own.hasOriginal || !s.hasCopies
}

var unlogged = part.Of(part.Unattributed, "calls that the logs only total")

// billUnlogged adds what the totals hold beyond the replies.
func (b *books) billUnlogged() {
	for _, start := range slices.Sorted(maps.Keys(b.lineages)) {
		own, began := b.lineages[start], time.UnixMilli(start)
		if !own.hasOriginal || began.Before(b.options.Since) {
			continue
		}
		rest := own.unlogged()
		for _, name := range slices.Sorted(maps.Keys(rest)) {
			// A sum of prompts says nothing of their lengths, so the base rates apply.
			rates := b.prices.on(began).RatesOf(name)
			rates.LongContext = nil
			context := &profile.Context{}
			context.Add(part.Block{Path: unlogged, Unseen: true})
			b.add(context, profile.Bill{Asked: name, Time: began, Reply: event.Reply{Usage: []usage.Usage{rest[name]}}, Prices: price.Table{name: rates}})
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
