package direct

import (
	"math"

	"paircheck/internal/analysis/profile"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/price"
	"paircheck/internal/evidence/trace"
	"paircheck/internal/evidence/usage"
)

// Typical is the attempt against which a change in the requests is measured.
type Typical struct {
	// Source says where the figures come from.
	Source   string  `json:"source"`
	Requests float64 `json:"requests"`
	// prompts is its tokens by class. opening is the share of each class in the part that every request starts with.
	prompts, opening [usage.Classes]float64
	output           float64
}

// Public is the mean of Claude Code's 50 SWE-bench Verified runs that context-guru published as its baseline, under Apache-2.0.
// They give no output, so that is what their bill leaves after the cache.
func Public() Typical {
	const requests = 36.1
	t := Typical{Source: "Claude Code on 50 SWE-bench tasks, as published by context-guru", Requests: requests, output: 13_560}
	t.prompts[usage.CacheRead], t.prompts[usage.CacheWrite5m] = 2_056_690, 37_093
	t.opening[usage.CacheRead], t.opening[usage.CacheWrite5m] = 1-1/requests, 1/requests
	return t
}

// TypicalOf returns the mean attempt or session of a profile's arm.
func TypicalOf(arm profile.Arm, source string) Typical {
	units, opening := float64(max(1, arm.Units)), arm.Opening
	if opening.Total() == 0 {
		opening = arm.Prompts // a run that has no parts
	}
	t := Typical{Source: source, Requests: float64(arm.Requests) / units, output: float64(arm.Spend.Tokens-arm.Prompts.Total()) / units}
	for class := range t.prompts {
		t.prompts[class], t.opening[class] = float64(arm.Prompts[class])/units, float64(opening[class])/float64(max(1, opening.Total()))
	}
	return t
}

// cached returns the attempt as an arm that asks this of the cache would be billed for it.
func (t Typical) cached(caching trace.Caching) Typical {
	var was trace.Caching
	if t.prompts[usage.CacheRead] == 0 {
		was = trace.NoCache
	}
	// The last prompt is all that is ever written. If prompts grow evenly, it is at most twice the mean.
	requests := max(1, t.Requests)
	t.prompts = recached(t.prompts, was, caching, t.prompts[usage.Uncached]*(1-2/(requests+1)))
	t.opening = recached(t.opening, was, caching, t.opening[usage.Uncached]*(1-1/requests))
	return t
}

// Cost returns what the attempt comes to at some rates, with so many tokens more in every request, and after every tool call.
func (t Typical) Cost(rates price.Rates, perRequest, perCall float64) usage.Amount {
	prompts, calls := t.prompts, max(0, t.Requests-1)
	for class := range prompts {
		prompts[class] += perRequest * t.Requests * t.opening[class]
	}
	// What a call adds is new in the next request, and then carried by all the later ones.
	fresh, carried := usage.Uncached, usage.Uncached
	for _, class := range writes {
		if t.prompts[class] > t.prompts[fresh] {
			fresh = class
		}
	}
	if t.prompts[usage.CacheRead] > 0 {
		carried = usage.CacheRead
	}
	prompts[fresh] += perCall * calls
	prompts[carried] += perCall * calls * max(0, calls-1) / 2

	var whole usage.ByClass
	hasRate := [...]bool{rates.CacheRead.Known(), rates.CacheWrite12h.Known(), rates.CacheWrite1h.Known(), rates.CacheWrite5m.Known(), true}
	for class, tokens := range prompts {
		// A provider that has no price for a class bills it as input.
		if !hasRate[class] {
			class = int(usage.Uncached)
		}
		whole[class] += int64(math.Round(max(0, tokens)))
	}
	used := usage.Usage{Output: int64(math.Round(t.output))}.WithPrompt(whole)
	return usage.Amount{Tokens: opt.Of(used.Prompt() + used.Output), USD: rates.Total(used)}
}
