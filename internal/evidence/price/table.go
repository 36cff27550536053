package price

import (
	"cmp"
	"maps"
	"math/bits"

	"github.com/shopspring/decimal"

	"paircheck/internal/base/label"
	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/model"
	"paircheck/internal/evidence/usage"
)

// Table holds rates by model name.
type Table map[label.Label]Rates

// maxReply is far beyond any real reply, and leaves room to add up thousands like it.
const maxReply = 1_000_000 * money.Dollar

// With returns a new table in which each override replaces the whole entry for its model and that model's snapshots.
func (t Table) With(overrides Table) Table {
	merged := Table{}
	maps.Copy(merged, t)
	for overridden := range overrides {
		maps.DeleteFunc(merged, func(name label.Label, _ Rates) bool {
			return model.IsSnapshot(name) && model.Matches(overridden, name)
		})
	}
	maps.Copy(merged, overrides)
	return merged
}

// Has reports whether a request for this model has a price.
func (t Table) Has(name label.Label) bool {
	_, found := t.find(name, name)
	return found
}

// find returns the rates for the model that served a request, trying the most specific name first.
func (t Table) find(asked, served label.Label) (Rates, bool) {
	if rates, found := t[served]; found && asked == served {
		return rates, true // without taking the name apart, which slows a profile
	}
	var names []label.Label
	if model.IsSnapshot(served) {
		names = append(names, served)
	}
	if model.Matches(asked, served) {
		names = append(names, asked)
	}
	for _, name := range append(names, served, model.Family(served)) {
		if rates, found := t[name]; found {
			return rates, true
		}
	}
	return Rates{}, false
}

func pricedAs(asked label.Label, reply event.Reply, pass usage.Usage) label.Label {
	if reply.AsAsked {
		return cmp.Or(pass.Model, asked)
	}
	return cmp.Or(pass.Model, reply.Model, asked)
}

// Spend prices each pass of a reply as the model that served it, and rounds once, to a billionth of a dollar.
func (t Table) Spend(asked label.Label, reply event.Reply) usage.Spend {
	var spend usage.Spend
	var amount decimal.Decimal
	for _, pass := range reply.Usage {
		// A model that is not found has no rates, so whatever it used is unpriced.
		rates, _ := t.find(asked, pricedAs(asked, reply, pass))
		cost, whole := rates.cost(pass)
		amount = amount.Add(cost)
		spend = spend.Add(usage.Spend{Tokens: pass.Prompt() + pass.Output, Unpriced: !whole})
	}
	if ceiling := decimal.NewFromInt(int64(maxReply)); amount.GreaterThan(ceiling) {
		amount, spend.Unpriced = ceiling, true
	}
	spend.USD = money.USD(amount.Round(0).IntPart())
	return spend
}

// RatesOf returns a model's rates. A model that is not found has none, so whatever it used is unpriced.
func (t Table) RatesOf(name label.Label) Rates {
	rates, _ := t.find(name, name)
	return rates
}

// Total prices tokens that were summed over many requests. No prompt's length is known, so the base rates apply.
// It avoids the decimal arithmetic of Spend, which makes reading a large leaderboard about a seventh slower.
func (r Rates) Total(sum usage.Usage) opt.Value[money.USD] {
	const million = 1_000_000
	high, low := uint64(0), uint64(million/2)
	for _, line := range r.band(0).lines(sum) {
		rate, known := line.rate.Get()
		if !known && line.tokens > 0 {
			return opt.Value[money.USD]{}
		}
		over, product := bits.Mul64(uint64(line.tokens), uint64(rate))
		var carry uint64
		low, carry = bits.Add64(low, product, 0)
		high += over + carry
		if high >= million {
			return opt.Value[money.USD]{}
		}
	}
	amount, _ := bits.Div64(high, low, million)
	if amount > uint64(maxReply) {
		return opt.Value[money.USD]{}
	}
	return opt.Of(money.USD(amount))
}
