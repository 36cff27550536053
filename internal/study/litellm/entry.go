package litellm

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/shopspring/decimal"

	"paircheck/internal/base/label"
	"paircheck/internal/base/lazy"
	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/price"
)

// entry is one model. Its keys are an open set, since they hold thresholds and tiers.
type entry map[string]jsontext.Value

const (
	inputKey  = "input_cost_per_token"
	outputKey = "output_cost_per_token"
	// maxRate is per million tokens. It is above every list price, and below a per-thousand price written as per-token.
	maxRate = 1000 * money.Dollar
)

// class is a kind of token, and the multiples of the input rate between which its rate is plausible.
type class struct {
	key         string
	least, most float64
	in          func(*price.Band) *opt.Value[money.USD]
}

var classes = []class{
	{inputKey, 1, 1, func(b *price.Band) *opt.Value[money.USD] { return &b.Input }},
	{outputKey, 0.1, 100, func(b *price.Band) *opt.Value[money.USD] { return &b.Output }},
	{"cache_read_input_token_cost", 0, 1, func(b *price.Band) *opt.Value[money.USD] { return &b.CacheRead }},
	{"cache_creation_input_token_cost", 0, 4, func(b *price.Band) *opt.Value[money.USD] { return &b.CacheWrite5m }},
	{"cache_creation_input_token_cost_above_1hr", 1, 4, func(b *price.Band) *opt.Value[money.USD] { return &b.CacheWrite1h }},
	{"cache_creation_input_token_cost_above_12hr", 1, 4, func(b *price.Band) *opt.Value[money.USD] { return &b.CacheWrite12h }},
}

var bandKey = lazy.Regexp(`^` + inputKey + `(_above_([1-9]\d{0,5})k_tokens)$`)

func (e entry) has(key string) bool { return e[key] != nil && e[key].Kind() != 'n' }

func (e entry) pricesText() bool {
	isChat := !e.has("mode") || slices.Contains([]string{`"chat"`, `"responses"`}, string(e["mode"]))
	return isChat && (e.has(inputKey) || e.has("tiered_pricing"))
}

func (e entry) rates() (price.Rates, error) {
	bands, err := e.bands()
	if err != nil {
		return price.Rates{}, err
	}
	if err := e.checkExpressible(); err != nil {
		return price.Rates{}, err
	}
	base := bands[0]
	rates := price.Rates{
		Input: base.Input, Output: base.Output, CacheRead: base.CacheRead,
		CacheWrite5m: base.CacheWrite5m, CacheWrite1h: base.CacheWrite1h, CacheWrite12h: base.CacheWrite12h,
		LongContext: append([]price.Band(nil), bands[1:]...), Multipliers: e.multipliers(),
	}
	rates.Search, err = e.search()
	if err != nil {
		return price.Rates{}, err
	}
	return rates, rates.Validate()
}

// checkExpressible refuses a charge that rates cannot hold, since leaving it out would give a wrong price.
func (e entry) checkExpressible() error {
	const reasoningKey, requestKey = "output_cost_per_reasoning_token", "input_cost_per_request"
	if e.has(reasoningKey) && e.has(outputKey) && e.number(reasoningKey) != e.number(outputKey) {
		return fmt.Errorf("%s is %s, and paircheck prices reasoning as output, at %s", reasoningKey, e[reasoningKey], e[outputKey])
	}
	if e.number(requestKey) != 0 {
		return fmt.Errorf("%s is %s, and paircheck has no price per request", requestKey, e[requestKey])
	}
	return nil
}

// number is for comparing rates, never for money. It is 0 for anything but a number.
func (e entry) number(key string) float64 {
	value, _ := strconv.ParseFloat(string(e[key]), 64)
	return value
}

// bands returns the base rates, and then those for long prompts in order.
func (e entry) bands() ([]price.Band, error) {
	if e.has("tiered_pricing") {
		return e.rangedBands()
	}
	base, err := e.band(0, "")
	if err != nil {
		return nil, err
	}
	bands := []price.Band{base}
	for _, key := range slices.Sorted(maps.Keys(e)) {
		if match := bandKey().FindStringSubmatch(key); match != nil && e.has(key) {
			thousands, _ := strconv.ParseInt(match[2], 10, 64)
			band, err := e.band(thousands*1000, match[1])
			if err != nil {
				return nil, err
			}
			bands = append(bands, band)
		}
	}
	slices.SortFunc(bands, func(a, b price.Band) int { return cmp.Compare(a.Above, b.Above) })
	return bands, nil
}

func (e entry) rangedBands() ([]price.Band, error) {
	var tiers []entry
	if err := json.Unmarshal(e["tiered_pricing"], &tiers); err != nil || len(tiers) == 0 {
		return nil, fmt.Errorf("tiered_pricing is %.40s, not a list of rates", string(e["tiered_pricing"]))
	}
	var bands []price.Band
	for i, tier := range tiers {
		var span [2]float64
		if err := json.Unmarshal(tier["range"], &span); err != nil || (i == 0) != (span[0] == 0) {
			return nil, fmt.Errorf("tiered_pricing has the range %.40s, where ranges must rise from 0", string(tier["range"]))
		}
		band, err := tier.band(int64(span[0]), "")
		if err == nil {
			err = tier.checkExpressible()
		}
		if err != nil {
			return nil, fmt.Errorf("tiered_pricing: %w", err)
		}
		bands = append(bands, band)
	}
	return bands, nil
}

// band leaves a cache rate that the entry lacks unknown, so that such tokens are unpriced and not free.
func (e entry) band(above int64, suffix string) (price.Band, error) {
	band := price.Band{Above: above}
	for _, c := range classes {
		key := c.key + suffix
		if !e.has(key) {
			if c.key == inputKey || c.key == outputKey {
				return band, fmt.Errorf("%s is missing", key)
			}
			continue
		}
		rate, err := e.perMillion(key)
		if err != nil {
			return band, err
		}
		*c.in(&band) = opt.Of(rate)
		if multiple := float64(rate) / float64(band.Input.Or(0)); multiple < c.least || multiple > c.most {
			return band, fmt.Errorf("%s is %s, which is %.3g times the input rate; plausible is %g to %g times", key, e[key], multiple, c.least, c.most)
		}
	}
	return band, nil
}

func (e entry) perMillion(key string) (money.USD, error) {
	// Parse bounds the digits and the exponent before any arithmetic.
	if _, err := money.Parse(string(e[key])); err != nil {
		return 0, fmt.Errorf("%s is %.40s, which is not a price", key, string(e[key]))
	}
	const million = 6
	rate, err := money.Parse(decimal.RequireFromString(string(e[key])).Shift(million).String())
	switch {
	case err != nil || rate < 0 || rate > maxRate:
		return 0, fmt.Errorf("%s is %s; plausible is up to %s per million tokens", key, e[key], maxRate)
	case rate == 0 && key == inputKey:
		return 0, fmt.Errorf("%s is %s, which the file also writes for an unknown price", key, e[key])
	}
	return rate, nil
}

// search is unknown where the price depends on a context size, which replies do not state.
func (e entry) search() (opt.Value[money.USD], error) {
	const key = "search_context_cost_per_query"
	var bySize map[string]money.USD
	if e.has(key) && json.Unmarshal(e[key], &bySize) != nil {
		return opt.Value[money.USD]{}, fmt.Errorf("%s is %.40s, not prices by context size", key, string(e[key]))
	}
	prices := slices.Compact(slices.Sorted(maps.Values(bySize)))
	if len(prices) != 1 {
		return opt.Value[money.USD]{}, nil
	}
	if prices[0] < 0 || prices[0] > money.Dollar {
		return opt.Value[money.USD]{}, fmt.Errorf("%s is %s; plausible is up to $1 a search", key, prices[0].Decimal())
	}
	return opt.Of(prices[0]), nil
}

// multipliers leaves out a service whose factor is implausible or differs by class, so that its replies are unpriced.
func (e entry) multipliers() map[label.Label]float64 {
	factors := map[label.Label]float64{}
	var specific entry
	if json.Unmarshal(e["provider_specific_entry"], &specific) == nil {
		for name := range specific {
			factors[label.Of(name)] = specific.number(name)
		}
	}
	for _, tier := range []string{"priority", "flex", "ultrafast"} {
		factors[label.Label(tier)] = e.tierFactor("_" + tier)
	}
	maps.DeleteFunc(factors, func(_ label.Label, factor float64) bool { return !(factor >= 0.1 && factor <= 20) })
	if len(factors) == 0 {
		return nil
	}
	return factors
}

// tierFactor is 0 unless one factor gives all of a tier's rates, to within the rounding of a price list.
func (e entry) tierFactor(suffix string) float64 {
	const rounding = 0.05
	factor := math.Round(1e4*e.number(inputKey+suffix)/e.number(inputKey)) / 1e4
	for key := range e {
		ofTokens := slices.ContainsFunc(classes, func(c class) bool { return strings.HasPrefix(key, c.key) })
		if ofTokens && e.has(key+suffix) && math.Abs(e.number(key+suffix)-factor*e.number(key)) > rounding*e.number(key+suffix) {
			return 0
		}
	}
	return factor
}
