package price

import (
	"math/bits"

	"paircheck/internal/base/label"
	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/usage"
)

// RatesOf returns a model's rates. A model that is not found has none, so whatever it used is unpriced.
func (t Table) RatesOf(name label.Label) Rates {
	rates, _ := t.find(name, name)
	return rates
}

// Total prices tokens that were summed over many requests. No prompt's length is known, so the base rates apply.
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
