package direct

import (
	"math"
	"slices"
	"strings"
	"testing"

	"paircheck/internal/analysis/forecast"
	"paircheck/internal/base/label"
	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/evidence/metric"
	"paircheck/internal/evidence/part"
	"paircheck/internal/evidence/price"
	"paircheck/internal/evidence/trace"
	"paircheck/internal/evidence/usage"
)

const sonnet = "claude-sonnet-5"

var (
	system = part.Block{ID: 1, Path: part.Of(part.System), Bytes: 40_000}
	job    = part.Block{ID: 2, Path: part.Of(part.Prompt), Bytes: 4000}
	called = part.Block{ID: 3, Path: part.Calls, Bytes: 400}
	noise  = part.Block{ID: 4, Path: part.Of(part.ToolResults, "sh"), Bytes: 20_000}
	words  = part.Block{ID: 5, Path: part.Words, Bytes: 400}
)

func TestThePublicAttemptCostsWhatWasPublished(t *testing.T) {
	// 50 tasks were billed $31.98 at that model's prices.
	if got := Public().Cost(price.Builtin().RatesOf(sonnet), 0, 0).USD.Or(0); math.Abs(50*got.Dollars()-31.98) > 0.01 {
		t.Error(got)
	}
}

func TestRepricing(t *testing.T) {
	// The result has 2 bytes a token. Another attempt had cached the system prompt.
	recorded := [][]part.Block{{system, job}, {system, job, called, noise}, {system, job, called, noise, words}}
	billed := []usage.Usage{
		{CacheRead: 10_000, CacheWrite1h: 997, Input: 3, Output: 100}, {CacheRead: 11_000, CacheWrite1h: 10_097, Input: 3, Output: 100}, {CacheRead: 21_100, Input: 100, Output: 100},
	}
	swap := func(old, now part.Block) func(int, part.Block) part.Block {
		return func(_ int, block part.Block) part.Block {
			if block.ID == old.ID {
				return now
			}
			return block
		}
	}
	sized := func(block part.Block, bytes int) part.Block {
		block.Bytes = bytes
		return block
	}
	for name, test := range map[string]struct {
		change func(request int, block part.Block) part.Block
		model  label.Label
		want   usage.Usage
	}{
		"no change":                {swap(job, job), sonnet, usage.Usage{CacheRead: 42_100, CacheWrite1h: 11_094, Input: 106}},
		"a trimmed result":         {swap(noise, sized(noise, 2000)), sonnet, usage.Usage{CacheRead: 33_100, CacheWrite1h: 2094, Input: 106}},
		"a shorter, cached prompt": {swap(system, sized(system, 36_000)), sonnet, usage.Usage{CacheRead: 39_100, CacheWrite1h: 11_094, Input: 106}},
		"another model":            {swap(job, job), "claude-haiku-4-5", usage.Usage{CacheRead: 42_100, CacheWrite1h: 11_094, Input: 106}},
		"a prompt that changes each time": {func(request int, block part.Block) part.Block {
			if block.ID == job.ID {
				block.ID += uint64(100 * request)
			}
			return block
		}, sonnet, usage.Usage{CacheRead: 20_000, CacheWrite1h: 22_094, Input: 11_206}},
	} {
		var requests []Replayed
		for i, blocks := range recorded {
			exchange := history.Exchange{Request: event.Request{Model: sonnet}, Reply: &event.Reply{Model: sonnet, Usage: billed[i : i+1]}}
			request := Replayed{Recorded: exchange, Before: trace.Outline{Blocks: blocks}, Model: test.model}
			for _, block := range blocks {
				request.Now.Blocks = append(request.Now.Blocks, test.change(i, block))
			}
			requests = append(requests, request)
		}
		test.want.Output = 300
		got, want := Reprice(requests, price.Builtin()).Spend, price.Builtin().Spend(test.model, event.Reply{Usage: []usage.Usage{test.want}})
		if got.Tokens != want.Tokens || math.Abs(got.USD.Dollars()/want.USD.Dollars()-1) > 0.001 {
			t.Errorf("%s: %+v, want %+v", name, got, want)
		}
	}
}

func TestRepricingAnotherUseOfTheCache(t *testing.T) {
	blocks := [][]part.Block{{system}, {system, job}}
	billed := map[trace.Caching][]usage.Usage{
		trace.NoCache:    {{Input: 10_000}, {Input: 11_000}},
		trace.ShortCache: {{CacheWrite5m: 10_000}, {CacheRead: 10_000, CacheWrite5m: 1000}},
		trace.LongCache:  {{CacheWrite1h: 10_000}, {CacheRead: 10_000, CacheWrite1h: 1000}},
	}
	for was, recorded := range billed {
		for now, want := range billed {
			var requests []Replayed
			for i := range blocks {
				exchange := history.Exchange{Request: event.Request{Model: sonnet}, Reply: &event.Reply{Usage: recorded[i : i+1]}}
				requests = append(requests, Replayed{exchange, trace.Outline{Blocks: blocks[i], Caching: was}, trace.Outline{Blocks: blocks[i], Caching: now}, sonnet})
			}
			if got := Reprice(requests, price.Builtin()).Spend; got != price.Builtin().Spend(sonnet, event.Reply{Usage: want}) {
				t.Errorf("from %s to %s: %+v", was, now, got)
			}
		}
	}
}

func design(tasks int, budget money.USD) forecast.Design {
	return forecast.Design{
		Name: "s", Arms: []string{"base", "lean"}, Limits: make([]manifest.Limits, tasks), Repetitions: 1, Budget: event.Budget{USD: opt.Of(budget)},
		Analysis: manifest.Analysis{Metric: metric.USD, Scope: manifest.ScopeTasks, Margin: 0.1, Method: manifest.LatestMethod},
	}
}

func TestWhatAnEstimateSays(t *testing.T) {
	section := part.Block{Path: part.Of(part.Instructions, "CLAUDE.md", "Testing"), Bytes: 2640}
	hooked := part.Block{Path: part.Hooks, Bytes: 800}
	sample := func(model label.Label, first []part.Block, after ...part.Block) []Sample {
		return []Sample{{Model: model, Caching: trace.ShortCache, First: first, Second: slices.Concat(first, []part.Block{called, noise}, after)}}
	}
	plain, control := []part.Block{system, job}, sample(sonnet, []part.Block{system, section, job})
	for _, test := range []struct {
		design    forecast.Design
		candidate []Sample
		want      []string
	}{
		{design(500, 30*money.Dollar), sample(sonnet, plain), []string{
			"lean removes 660 tokens from every request (CLAUDE.md, Testing), about 1.0% of a typical attempt.", "budget buys about 23 pairs at $0.6", "could not detect",
			"behaviour may move the bill more", "never a verdict",
		}},
		{design(900, 9000*money.Dollar), sample("claude-haiku-4-5", control[0].First), []string{
			"asks for claude-haiku-4-5 in place of claude-sonnet-5, so a typical attempt costs about 50% less.", "has 900 pairs", "It could detect",
		}},
		{design(12, money.Cent), sample(sonnet, control[0].First, hooked), []string{"lean adds 200 tokens to each tool call, about 6.5% of a typical attempt.", "0 pairs at $0.6397 an attempt, too few"}},
		{design(12, money.Dollar), []Sample{{Model: sonnet, Caching: trace.NoCache, First: control[0].First}}, []string{
			"lean uses no cache, so a typical attempt costs about 576% more.", "no pause outlasts",
		}},
		{design(12, money.Dollar), sample("unpriced", plain), []string{"and asks for unpriced in place of claude-sonnet-5. Part"}},
	} {
		e := New(test.design, []string{"t"})
		e.CompareRequests(test.design, [][]Sample{control, test.candidate}, Public(), price.Builtin())
		text := strings.Join(strings.Fields(e.Text()), " ")
		for _, want := range test.want {
			if !strings.Contains(text, want) {
				t.Errorf("no %q in %s", want, text)
			}
		}
	}
}

func TestOnlyAttemptsThatBothArmsFollowAreCompared(t *testing.T) {
	cost := func(cents money.USD) Replay {
		return Replay{Cost: Cost{Spend: usage.Spend{Tokens: 100, USD: cents * money.Cent}, Requests: 2, Prompts: int64(10 * cents)}}
	}
	d := design(12, 30*money.Dollar)
	e := New(d, nil)
	e.CompareReplays(d, [][]Replay{{cost(100), cost(900), {Departure: EndedEarly}}, {cost(80), {Departure: Blocked}, cost(1)}})
	c := e.Comparisons[0]
	if c.Direct.Ratio != opt.Of(0.8) || c.TokensPerRequest != opt.Of[int64](-100) || c.Attempts.NotFollowed != 2 || c.Attempts.Reasons[Blocked] != 1 {
		t.Errorf("%+v, %+v", c, c.Attempts)
	}
	e = New(d, nil)
	e.CompareReplays(d, [][]Replay{{cost(100)}, {{Departure: ToolMissing}}})
	if c := e.Comparisons[0]; c.Direct.Ratio.Known() || c.TokensPerRequest.Known() || !strings.Contains(e.Text(), "there is no estimate") {
		t.Error(e.Text())
	}
}
