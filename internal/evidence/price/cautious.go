package price

import (
	"github.com/shopspring/decimal"

	"paircheck/internal/base/label"
	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/usage"
)

// What stands in for a missing rate.
const (
	writeFactor   = 3
	serviceFactor = 2.5
	maxFactor     = 1e6
	dearestSearch = 5 * money.Cent
)

// Cautious returns the price of a reply as Spend does, but with a dear rate wherever there is none.
func (t Table) Cautious(asked label.Label, reply event.Reply) money.USD {
	var amount decimal.Decimal
	for _, pass := range reply.Usage {
		amount = amount.Add(t.orDearest(asked, pricedAs(asked, reply, pass)).cautious(pass))
	}
	return bounded(amount)
}

// Cold returns the most that so many tokens cost at the standard service: none is read from the cache, and all are written to it.
func (t Table) Cold(asked label.Label, prompt, output int64) usage.Spend {
	band := t.orDearest(asked, asked).band(prompt)
	var dearest money.USD
	for _, line := range band.lines(usage.Usage{}) {
		if line.key != "output" {
			dearest = max(dearest, line.rate.Or(0))
		}
	}
	amount, _ := Rates{Input: opt.Of(dearest), Output: band.Output}.cost(usage.Usage{Input: prompt, Output: output})
	return usage.Spend{Tokens: prompt + output, USD: bounded(amount)}
}

// Uncached returns what so many tokens cost at the standard service, without any use of the cache.
func (t Table) Uncached(asked label.Label, prompt, output int64) usage.Spend {
	amount, _ := t.orDearest(asked, asked).cost(usage.Usage{Input: prompt, Output: output})
	return usage.Spend{Tokens: prompt + output, USD: bounded(amount)}
}

// Premium returns the most that something may cost at another tier, speed or region, given its standard price.
func (t Table) Premium(asked label.Label, standard money.USD) money.USD {
	factor := 1.0
	for _, multiplier := range t.RatesOf(asked).Multipliers {
		factor *= max(multiplier, 1)
	}
	return bounded(decimal.NewFromInt(int64(standard)).Mul(decimal.NewFromFloat(min(max(factor, serviceFactor), maxFactor))))
}

func bounded(amount decimal.Decimal) money.USD {
	return money.USD(decimal.Min(amount, decimal.NewFromInt(int64(maxReply))).Round(0).IntPart())
}

// orDearest gives a model that has no price the highest input and output rates in the table.
func (t Table) orDearest(asked, served label.Label) Rates {
	rates, found := t.find(asked, served)
	if found {
		return rates
	}
	for _, other := range t {
		rates.Input, rates.Output = opt.Of(max(rates.Input.Or(0), other.Input.Or(0))), opt.Of(max(rates.Output.Or(0), other.Output.Or(0)))
	}
	return rates
}

func (r Rates) cautious(pass usage.Usage) (amount decimal.Decimal) {
	band := r.band(pass.Prompt())
	for _, line := range band.lines(pass) {
		assumed := band.Input.Or(0)
		if line.key != "cache_read" && !line.required {
			assumed *= writeFactor
		}
		amount = amount.Add(decimal.NewFromInt(line.tokens).Mul(decimal.NewFromInt(int64(line.rate.Or(assumed)))))
	}
	multiplier, known := r.multiplier(pass)
	if !known {
		multiplier = decimal.NewFromFloat(serviceFactor)
	}
	const perMillion = -6
	searches := decimal.NewFromInt(pass.Searches).Mul(decimal.NewFromInt(int64(r.Search.Or(dearestSearch))))
	return amount.Mul(multiplier).Shift(perMillion).Add(searches)
}

// Differ reports whether two prices of one thing are further apart than rounding explains: by 1% and a millionth of a dollar.
func Differ(a, b money.USD) bool {
	gap := max(a, b) - min(a, b)
	return gap > max(a, b)/100 && gap > money.Dollar/1_000_000
}
