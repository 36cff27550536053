package validity

import (
	"cmp"
	"slices"

	"paircheck/internal/analysis/method"
	"paircheck/internal/base/label"
	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/price"
	"paircheck/internal/evidence/usage"
)

// addCarryover gives a cell what its attempts read from a cache that only other attempts can have filled,
// and how much more that would have cost cold.
func addCarryover(judged *cell.Cell, completed []*history.Attempt, prices price.Table, rules *method.Rules) {
	judged.FirstCacheRead = opt.Of[int64](0)
	var later int64
	for _, attempt := range completed {
		first := slices.IndexFunc(attempt.Exchanges, func(e history.Exchange) bool { return e.Request.Role == event.Main && begun(e) })
		var firstReads opt.Value[int64]
		earlier := map[label.Label][]usage.Usage{}
		for i, exchange := range attempt.Exchanges {
			if !begun(exchange) || len(exchange.Reply.Usage) == 0 {
				continue
			}
			passes := exchange.Reply.Usage
			reads := make([]int64, len(passes))
			if i == first {
				firstReads = sum(passes).CacheRead
				for i, pass := range passes {
					reads[i] = pass.CacheRead
				}
			} else if rules.AllConversations {
				reads[0] = unexplained(exchange, earlier[exchange.Request.Model])
				later += reads[0]
			}
			judged.ColdExtra += coldExtra(attempt, exchange, reads, prices)
			earlier[exchange.Request.Model] = append(earlier[exchange.Request.Model], passes...)
		}
		judged.FirstCacheRead = opt.Add(judged.FirstCacheRead, firstReads)
	}
	judged.CarriedCacheRead = opt.Add(judged.FirstCacheRead, opt.Of(later))
}

// unexplained returns the cache reads of a reply that the attempt's earlier passes on that model cannot account for.
func unexplained(exchange history.Exchange, earlier []usage.Usage) int64 {
	pass, sentBefore := exchange.Reply.Usage[0], exchange.Reply.SentBefore
	// A prompt with more tokens than bytes holds more than its text shows.
	mayBeOwn := sentBefore > 0 || pass.Prompt() > exchange.Request.Bytes
	if mayBeOwn && slices.ContainsFunc(earlier, func(e usage.Usage) bool { return e.CacheWrite() > 0 && e.CacheRead+e.CacheWrite() == pass.CacheRead }) {
		return 0
	}
	// SentBefore comes from bytes, so it gets a tenth more. Some servers also cache what the model wrote.
	own := sentBefore * 11 / 10
	if own > 0 {
		for _, e := range earlier {
			own += e.Output
		}
	}
	// After each search, the server reads again what the request has put in the cache. Only some say how much that is.
	written := cmp.Or(pass.CacheWrite(), pass.Input)
	return max(pass.CacheRead-own-pass.Searches*(own+written), 0)
}

// coldExtra returns how much more a request would have cost without so many cache reads in each of its passes.
func coldExtra(attempt *history.Attempt, exchange history.Exchange, reads []int64, prices price.Table) (extra money.USD) {
	if slices.Max(reads) == 0 {
		return 0
	}
	writes := func(class func(usage.Usage) int64) bool {
		return slices.ContainsFunc(attempt.Exchanges, func(e history.Exchange) bool {
			return e.Reply != nil && slices.ContainsFunc(e.Reply.Usage, func(pass usage.Usage) bool { return class(pass) > 0 })
		})
	}
	// Without the cache, those tokens would have been plain input or a cache write. Take the higher price.
	for _, class := range []func(*usage.Usage) *int64{
		func(pass *usage.Usage) *int64 { return &pass.Input },
		func(pass *usage.Usage) *int64 {
			switch {
			case writes(func(u usage.Usage) int64 { return u.CacheWrite12h }):
				return &pass.CacheWrite12h
			case writes(func(u usage.Usage) int64 { return u.CacheWrite1h }):
				return &pass.CacheWrite1h
			}
			return &pass.CacheWrite5m
		},
	} {
		cold := *exchange.Reply
		cold.Usage = slices.Clone(cold.Usage)
		for i, read := range reads {
			*class(&cold.Usage[i]) += read
			cold.Usage[i].CacheRead -= read
		}
		extra = max(extra, prices.Spend(exchange.Request.Model, cold).USD-exchange.Spend.USD)
	}
	return extra
}
