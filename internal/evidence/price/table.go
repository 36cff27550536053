package price

import (
	"cmp"
	"maps"

	"github.com/shopspring/decimal"

	"paircheck/internal/base/label"
	"paircheck/internal/base/money"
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

// Spend prices each pass of a reply as the model that served it, and rounds once, to a billionth of a dollar.
func (t Table) Spend(asked label.Label, reply event.Reply) usage.Spend {
	var spend usage.Spend
	var amount decimal.Decimal
	for _, pass := range reply.Usage {
		// A model that is not found has no rates, so whatever it used is unpriced.
		rates, _ := t.find(asked, cmp.Or(pass.Model, reply.Model, asked))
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
