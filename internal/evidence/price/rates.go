// Package price turns usage into money.
package price

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/shopspring/decimal"

	"paircheck/internal/base/label"
	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/usage"
)

// Rates are one model's prices per million tokens. The JSON names are the keys of a study's prices.
type Rates struct {
	Input         opt.Value[money.USD] `json:"input,omitzero"`
	Output        opt.Value[money.USD] `json:"output,omitzero"`
	CacheRead     opt.Value[money.USD] `json:"cache_read,omitzero"`
	CacheWrite5m  opt.Value[money.USD] `json:"cache_write_5m,omitzero"`
	CacheWrite1h  opt.Value[money.USD] `json:"cache_write_1h,omitzero"`
	CacheWrite12h opt.Value[money.USD] `json:"cache_write_12h,omitzero"`

	LongContext []Band `json:"long_context,omitempty"`
	// Search is the price of one web search.
	Search opt.Value[money.USD] `json:"search,omitzero"`
	// Multipliers scale the token rates for a service tier, speed or region, by the name that the reply gives it.
	Multipliers map[label.Label]float64 `json:"multipliers,omitempty"`
}

// Band holds the rates for every token of a pass whose prompt is longer than Above.
type Band struct {
	Above         int64                `json:"above"`
	Input         opt.Value[money.USD] `json:"input,omitzero"`
	Output        opt.Value[money.USD] `json:"output,omitzero"`
	CacheRead     opt.Value[money.USD] `json:"cache_read,omitzero"`
	CacheWrite5m  opt.Value[money.USD] `json:"cache_write_5m,omitzero"`
	CacheWrite1h  opt.Value[money.USD] `json:"cache_write_1h,omitzero"`
	CacheWrite12h opt.Value[money.USD] `json:"cache_write_12h,omitzero"`
}

// Validate names the first key that is missing or out of range.
func (r Rates) Validate() error {
	if err := r.band(0).validate(); err != nil {
		return err
	}
	seen := map[int64]bool{}
	for _, band := range r.LongContext {
		if band.Above <= 0 {
			return errors.New("long_context: above must be a positive number of tokens")
		}
		if seen[band.Above] {
			return fmt.Errorf("long_context: above %d is given twice", band.Above)
		}
		seen[band.Above] = true
		if err := band.validate(); err != nil {
			return fmt.Errorf("long_context above %d: %w", band.Above, err)
		}
	}
	if r.Search.Or(0) < 0 {
		return errors.New("search must not be negative")
	}
	for _, service := range slices.Sorted(maps.Keys(r.Multipliers)) {
		if !validMultiplier(r.Multipliers[service]) {
			return fmt.Errorf("multipliers: %q must be a number above 0", service)
		}
	}
	return nil
}

func validMultiplier(factor float64) bool { return factor > 0 && !math.IsInf(factor, 0) }

func (b Band) validate() error {
	for _, line := range b.lines(usage.Usage{}) {
		rate, known := line.rate.Get()
		if line.required && !known {
			return fmt.Errorf("%s is required, in dollars per million tokens", line.key)
		}
		if rate < 0 {
			return fmt.Errorf("%s must not be negative", line.key)
		}
	}
	return nil
}

// line is one token class on a bill.
type line struct {
	key      string
	required bool
	rate     opt.Value[money.USD]
	tokens   int64
}

func (b Band) lines(pass usage.Usage) []line {
	return []line{
		{"input", true, b.Input, pass.Input},
		{"output", true, b.Output, pass.Output},
		{"cache_read", false, b.CacheRead, pass.CacheRead},
		{"cache_write_5m", false, b.CacheWrite5m, pass.CacheWrite5m},
		{"cache_write_1h", false, b.CacheWrite1h, pass.CacheWrite1h},
		{"cache_write_12h", false, b.CacheWrite12h, pass.CacheWrite12h},
	}
}

// band returns the rates for a prompt of this many tokens.
func (r Rates) band(prompt int64) Band {
	chosen := Band{0, r.Input, r.Output, r.CacheRead, r.CacheWrite5m, r.CacheWrite1h, r.CacheWrite12h}
	for _, band := range r.LongContext {
		if prompt > band.Above && band.Above > chosen.Above {
			chosen = band
		}
	}
	return chosen
}

// multiplier returns the product for the pass's tier, speed and region, if each has one.
func (r Rates) multiplier(pass usage.Usage) (product decimal.Decimal, known bool) {
	product = decimal.NewFromInt(1)
	for _, service := range []label.Label{pass.Tier, pass.Speed, pass.Region} {
		if service == "" {
			continue
		}
		factor := r.Multipliers[service]
		if !validMultiplier(factor) {
			return decimal.Zero, false
		}
		product = product.Mul(decimal.NewFromFloat(factor))
	}
	return product, true
}

// cost returns the exact price, in units of money.USD, of the part of a pass that has rates, and whether that is all of it.
func (r Rates) cost(pass usage.Usage) (amount decimal.Decimal, whole bool) {
	multiplier, whole := r.multiplier(pass)
	charge := func(count int64, rate opt.Value[money.USD]) decimal.Decimal {
		whole = whole && (count == 0 || rate.Known())
		return decimal.NewFromInt(count).Mul(decimal.NewFromInt(int64(rate.Or(0))))
	}
	for _, line := range r.band(pass.Prompt()).lines(pass) {
		amount = amount.Add(charge(line.tokens, line.rate))
	}
	const perMillion = -6
	amount = amount.Mul(multiplier).Shift(perMillion).Add(charge(pass.Searches, r.Search))
	return amount, whole
}
