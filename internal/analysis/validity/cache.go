package validity

import (
	"slices"

	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/price"
	"paircheck/internal/evidence/usage"
)

// carriedOver returns what an attempt's first main request read from the provider's cache,
// which only other attempts can have filled, and how much more it would have cost cold.
func carriedOver(attempt *history.Attempt, prices price.Table) (reads opt.Value[int64], extra money.USD) {
	at := slices.IndexFunc(attempt.Exchanges, func(e history.Exchange) bool { return e.Request.Role == event.Main && begun(e) })
	if at < 0 || len(attempt.Exchanges[at].Reply.Usage) == 0 {
		return reads, 0
	}
	first := attempt.Exchanges[at]
	writesHourly := slices.ContainsFunc(attempt.Exchanges, func(e history.Exchange) bool {
		return e.Reply != nil && slices.ContainsFunc(e.Reply.Usage, func(pass usage.Usage) bool { return pass.CacheWrite1h > 0 })
	})
	// Cold, those tokens would have been plain input, or written to the cache where writes are billed. The dearer stands.
	for _, class := range []func(*usage.Usage) *int64{
		func(pass *usage.Usage) *int64 { return &pass.Input },
		func(pass *usage.Usage) *int64 {
			if writesHourly {
				return &pass.CacheWrite1h
			}
			return &pass.CacheWrite5m
		},
	} {
		cold := *first.Reply
		cold.Usage = slices.Clone(cold.Usage)
		for i := range cold.Usage {
			*class(&cold.Usage[i]) += cold.Usage[i].CacheRead
			cold.Usage[i].CacheRead = 0
		}
		extra = max(extra, prices.Spend(first.Request.Model, cold).USD-first.Spend.USD)
	}
	return sum(first.Reply.Usage).CacheRead, extra
}
