package movement

import (
	"math"
	"slices"

	"paircheck/internal/base/label"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/metric"
	"paircheck/internal/evidence/price"
	"paircheck/internal/evidence/usage"
)

// conversation is the requests that extend one another, as far as the wire shows.
type conversation struct {
	role  event.Role
	model label.Label
}

type promptSizes struct{ first, latest int64 }

// UsesCache reports whether any request of these attempts read or wrote the provider's cache.
func UsesCache(attempts []*history.Attempt) bool {
	for _, attempt := range attempts {
		for _, exchange := range attempt.Exchanges {
			if exchange.Reply != nil && slices.ContainsFunc(exchange.Reply.Usage, func(pass usage.Usage) bool {
				return pass.CacheRead+pass.CacheWrite() > 0
			}) {
				return true
			}
		}
	}
	return false
}

// ShapeOf splits what an attempt spent. The parts add up to it exactly.
// In a run that uses no cache nothing is a miss: otherwise a shorter prompt or fewer requests would pass for better caching.
func ShapeOf(attempt *history.Attempt, prices price.Table, measure metric.Metric, runUsesCache bool) (shape cell.Shape) {
	seen := map[conversation]promptSizes{}
	for _, exchange := range attempt.Exchanges {
		if exchange.Reply == nil || len(exchange.Reply.Usage) == 0 {
			continue
		}
		key, prompt := conversation{exchange.Request.Role, exchange.Request.Model}, int64(0)
		for _, pass := range exchange.Reply.Usage {
			prompt += pass.Prompt()
		}
		earlier, continued := seen[key]
		whole, input, unmissed, cached := costs(exchange, earlier.latest, prices, measure)
		if !runUsesCache {
			unmissed, cached = input, input
		}
		shape.Output, shape.Misses = shape.Output+whole-input, shape.Misses+input-unmissed
		switch {
		case !continued && len(seen) == 0:
			shape.Opening += unmissed
		case !continued: // a subagent's or a side call's own fixed prompt
			shape.Repeated, shape.Repeats = shape.Repeated+unmissed, shape.Repeats+1
		default:
			fixed := int64(math.Round(float64(cached) * float64(min(earlier.first, prompt)) / float64(max(prompt, 1))))
			shape.Repeated, shape.Repeats, shape.Growth = shape.Repeated+fixed, shape.Repeats+1, shape.Growth+unmissed-fixed
		}
		if !continued {
			earlier.first = prompt
		}
		seen[key] = promptSizes{earlier.first, prompt}
	}
	return shape
}

// costs returns four prices of a request: all of it; its input; its input if all that was sent before had been cached; and
// its input if all of it had been cached. Without a cache, the last three are equal.
func costs(exchange history.Exchange, sentBefore int64, prices price.Table, measure metric.Metric) (whole, input, unmissed, cached int64) {
	costWith := func(reads int64) (int64, bool) {
		reply := *exchange.Reply
		reply.Usage = make([]usage.Usage, len(reply.Usage))
		for i, pass := range exchange.Reply.Usage {
			pass.Output, pass.Searches = 0, 0
			for _, class := range []*int64{&pass.Input, &pass.CacheWrite5m, &pass.CacheWrite1h, &pass.CacheWrite12h} {
				if moved := min(*class, reads-pass.CacheRead); moved > 0 && !pass.Unsplit {
					*class, pass.CacheRead = *class-moved, pass.CacheRead+moved
				}
			}
			reply.Usage[i] = pass
		}
		spend := prices.Spend(exchange.Request.Model, reply)
		amount, _ := measure.OfSpend(spend)
		return amount, !spend.Unpriced
	}
	input, _ = costWith(0)
	unmissed, _ = costWith(sentBefore)
	cached, priced := costWith(math.MaxInt64)
	if !priced {
		unmissed, cached = input, input
	}
	whole, _ = measure.OfSpend(exchange.Spend)
	return whole, input, unmissed, cached
}
