package profile

import (
	"maps"
	"slices"

	"paircheck/internal/base/money"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/part"
	"paircheck/internal/evidence/price"
	"paircheck/internal/evidence/trace"
)

// OfExchanges returns the account of an attempt's or a gate's requests. Their events fix the first level, so that is the same
// with or without the steps of a trace, which name the parts below it.
func OfExchanges(exchanges []history.Exchange, prices price.Table, steps []trace.Step) *Account {
	billOf := func(exchange history.Exchange) (Bill, bool) {
		if exchange.Reply == nil || len(exchange.Reply.Usage) == 0 {
			return Bill{}, false
		}
		return Bill{exchange.Request.Model, exchange.Time, *exchange.Reply, prices, exchange.Spend}, true
	}
	detail, changed := NewTally(), map[int]part.Path{}
	var tracker Tracker
	for _, step := range steps {
		if step.Number < 1 || step.Number > len(exchanges) {
			continue
		}
		if bill, billed := billOf(exchanges[step.Number-1]); billed {
			context := tracker.Follow(step.Blocks)
			changed[step.Number] = context.changed
			detail.Add(context, bill)
		}
	}
	recorded := NewTally()
	for _, exchange := range exchanges {
		bill, billed := billOf(exchange)
		if !billed {
			continue
		}
		var miss Miss
		if missed := bill.Reply.Miss; missed != nil {
			miss = Miss{missed.Tokens, Cause{missed.Cause, part.Of(missed.Changed)}}
			if named := changed[exchange.Request.Number]; named.Kind == missed.Changed {
				miss.Changed = named
			}
		}
		recorded.addRecorded(bill, miss)
	}
	account := recorded.Account(1)
	if len(steps) > 0 {
		account.Parts = nest(account, detail.Account(1).Parts)
	} else if account.HasParts() {
		account.Unnamed = 1
	}
	return account
}

// nest divides each first-level part of an account as the named parts below it are.
func nest(account *Account, named map[part.Path]Amount) map[part.Path]Amount {
	nested, paths := map[part.Path]Amount{}, slices.SortedFunc(maps.Keys(named), part.Compare)
	for _, kind := range part.Kinds() {
		whole := account.Within(part.Of(kind))
		below := slices.DeleteFunc(slices.Clone(paths), func(path part.Path) bool { return path.Kind != kind })
		if whole == (Amount{}) {
			continue
		} else if len(below) == 0 {
			nested[part.Of(kind)] = whole
		}
		tokens, usd := make([]float64, len(below)), make([]float64, len(below))
		for i, path := range below {
			tokens[i], usd[i] = float64(named[path].Tokens), float64(named[path].USD)
		}
		dollars := share(int64(whole.USD), usd)
		for i, own := range share(whole.Tokens, tokens) {
			nested[below[i]] = Amount{own, money.USD(dollars[i])}
		}
	}
	return nested
}
