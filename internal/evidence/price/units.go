package price

import (
	"paircheck/internal/base/label"
	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/usage"
)

// Units is what one token of each class, and one search, cost in a pass, in billionths of a dollar.
// They are for sharing out an exact amount, never for adding one up. What has no rate costs 0.
type Units struct {
	Prompt         [usage.Classes]float64
	Output, Search float64
}

// Units returns the prices at which Spend counts one of a reply's passes.
func (t Table) Units(asked label.Label, reply event.Reply, pass usage.Usage) Units {
	rates, _ := t.find(asked, pricedAs(asked, reply, pass))
	factor := 1e-6
	for _, service := range []label.Label{pass.Tier, pass.Speed, pass.Region} {
		if service != "" {
			factor *= rates.Multipliers[service]
		}
	}
	band := rates.band(pass.Prompt())
	each := func(rate opt.Value[money.USD]) float64 { return float64(rate.Or(0)) * factor }
	return Units{
		Prompt: [...]float64{each(band.CacheRead), each(band.CacheWrite12h), each(band.CacheWrite1h), each(band.CacheWrite5m), each(band.Input)},
		Output: each(band.Output), Search: float64(rates.Search.Or(0)),
	}
}
