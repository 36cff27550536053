package validity

import (
	"slices"

	"paircheck/internal/analysis/method"
	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/price"
	"paircheck/internal/evidence/usage"
)

// Lost reports whether an outside event cost the attempt, so that it is replaced rather than counted.
func Lost(reasons []cell.Reason) bool {
	return slices.ContainsFunc(reasons, func(reason cell.Reason) bool {
		return slices.Contains([]cell.Reason{
			cell.Interrupted, cell.LaunchFailed, cell.Stall, cell.ProviderUnavailable, cell.ProviderRefused,
		}, reason.Code())
	})
}

// replacedFreely reports whether a loss uses up no replacement. One that hit the whole run, or came before any request,
// cannot depend on how the attempt was going.
func replacedFreely(attempt *history.Attempt, reasons []cell.Reason) bool {
	beforeAnyRequest := attempt.Receipt.Ending == event.Interrupted && len(attempt.Exchanges) == 0
	return attempt.Excused || beforeAnyRequest || cutByBudget(attempt.Receipt) || slices.Contains(reasons, cell.ProviderRefused)
}

// Judge returns what a cell's attempts come to, and whether it needs no further one.
func Judge(run *history.Run, recorded *history.Cell) (judged cell.Cell, done bool) {
	m := &run.Manifest
	judged = cell.Cell{
		Task: recorded.Task.Name, Arm: recorded.Arm.Name, Repetition: recorded.Repetition,
		Status: cell.Absent, Reasons: []cell.Reason{}, Attempts: len(recorded.Attempts),
	}
	var completed []*history.Attempt
	var kept, lostTo []cell.Reason
	replaced := 0
	for _, attempt := range recorded.Attempts {
		if attempt.Receipt == nil {
			return judged, false
		}
		reasons := Reasons(m, attempt)
		if Lost(reasons) {
			lostTo, judged.Lost = appendNew(lostTo, reasons...), judged.Lost.Add(withOutside(attempt))
			if !replacedFreely(attempt, reasons) {
				replaced++
			}
			done = replaced > method.Of(m.Analysis).Replacements
			continue
		}
		completed, kept, lostTo = append(completed, attempt), appendNew(kept, reasons...), nil
		judged.Recorded = judged.Recorded.Add(withOutside(attempt))
		done = Solved(attempt) || len(completed) > m.Retries || cell.StatusOf(reasons) == cell.Invalid
	}
	if !done && lostTo == nil {
		return judged, false
	}
	judged.Reasons = appendNew(appendNew(judged.Reasons, lostTo...), kept...)
	judged.Status, judged.Pending = cell.StatusOf(judged.Reasons), !done
	if judged.Status != cell.Invalid {
		judged.Solved = opt.Of(Solved(completed[len(completed)-1]))
	}
	if lostTo == nil {
		addSpend(&judged, completed, run.Prices())
	}
	return judged, done
}

func withOutside(attempt *history.Attempt) usage.Spend {
	reported := attempt.Receipt.Outside.Spent
	return attempt.Spend.Add(usage.Spend{Tokens: reported.Tokens.Or(0), USD: reported.USD.Or(0)})
}

// addSpend gives a cell what its completed attempts spent, as far as that is known.
func addSpend(judged *cell.Cell, completed []*history.Attempt, prices price.Table) {
	tokens, metered := usage.None(), usage.Spend{}
	judged.FirstCacheRead, judged.SelfReported = opt.Of[int64](0), opt.Of[int64](0)
	judged.Outside = completed[0].Receipt.Outside.Spent
	for i, attempt := range completed {
		if i > 0 {
			judged.Outside = judged.Outside.Add(attempt.Receipt.Outside.Spent)
		}
		metered = metered.Add(attempt.Spend)
		reads, extra := carriedOver(attempt, prices)
		judged.FirstCacheRead, judged.ColdExtra = opt.Add(judged.FirstCacheRead, reads), judged.ColdExtra+extra
		judged.SelfReported = opt.Add(judged.SelfReported, selfReported(attempt))
		if attempt.Cell.Arm.MeterOff {
			tokens = tokens.Add(sum(attempt.Receipt.SelfReport.Usage))
		}
		for _, exchange := range attempt.Exchanges {
			if exchange.Reply != nil {
				tokens = tokens.Add(sum(exchange.Reply.Usage))
			}
		}
	}
	if !slices.ContainsFunc(judged.Reasons, func(r cell.Reason) bool { return r.OnCostAxis() && r.Code() != cell.Unpriced }) {
		judged.Tokens, judged.USD = tokens, metered.Dollars()
	}
}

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
	// Without the cache, those tokens would have been plain input or a cache write. Take the higher price.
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
