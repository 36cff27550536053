package profile

import (
	"cmp"

	"paircheck/internal/base/label"
	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/metric"
	"paircheck/internal/evidence/part"
	"paircheck/internal/evidence/usage"
)

// Account is what some requests cost, by part.
type Account struct {
	Spend usage.Spend
	// Units counts attempts or sessions.
	Units, Requests int
	// Parts add up to Spend, and so do Classes in dollars.
	Parts   map[part.Path]Amount
	Classes Classes
	// Misses are a surcharge that is already in the parts.
	Misses map[Cause]Missed
	Calls  map[label.Label]int
	// Prompts counts the tokens of all prompts, and Opening those of the parts that every request starts with.
	Prompts, Opening usage.ByClass
	// Unnamed counts the units of which only the first level is known, and Unsplit the requests of which not even that is.
	Unnamed, Unsplit int
}

type Amount struct {
	Tokens int64
	USD    money.USD
}

func (a Amount) Add(other Amount) Amount { return Amount{a.Tokens + other.Tokens, a.USD + other.USD} }

func (a Amount) In(measure metric.Metric) int64 {
	value, _ := measure.OfSpend(usage.Spend{Tokens: a.Tokens, USD: a.USD})
	return value
}

// Classes is dollars by what the provider billed them as. Output includes searches.
type Classes struct {
	Input      money.USD `json:"input"`
	CacheRead  money.USD `json:"cache_read"`
	CacheWrite money.USD `json:"cache_write"`
	Output     money.USD `json:"output"`
}

// Missed is the tokens that were not read from the cache, and how much more they cost for that.
type Missed struct {
	Requests int
	Amount
}

func (m Missed) plus(other Missed) Missed {
	return Missed{m.Requests + other.Requests, m.Add(other.Amount)}
}

func NewAccount() *Account {
	return &Account{Parts: map[part.Path]Amount{}, Misses: map[Cause]Missed{}, Calls: map[label.Label]int{}}
}

func (a *Account) Add(other *Account) {
	a.Spend, a.Units, a.Requests = a.Spend.Add(other.Spend), a.Units+other.Units, a.Requests+other.Requests
	a.Prompts, a.Opening = a.Prompts.Add(other.Prompts), a.Opening.Add(other.Opening)
	a.Unnamed, a.Unsplit = a.Unnamed+other.Unnamed, a.Unsplit+other.Unsplit
	own, more := a.Classes, other.Classes
	a.Classes = Classes{own.Input + more.Input, own.CacheRead + more.CacheRead, own.CacheWrite + more.CacheWrite, own.Output + more.Output}
	for path, amount := range other.Parts {
		a.Parts[path] = a.Parts[path].Add(amount)
	}
	for cause, missed := range other.Misses {
		a.Misses[cause] = a.Misses[cause].plus(missed)
	}
	for tool, calls := range other.Calls {
		a.Calls[tool] += calls
	}
}

// HasParts reports whether any of the requests was recorded with what it was made of.
func (a *Account) HasParts() bool { return a.Unsplit < a.Requests }

// Within adds up the parts at and below a path.
func (a *Account) Within(outer part.Path) (amount Amount) {
	for path, own := range a.Parts {
		if path.Kind == outer.Kind && (outer.Name == "" || path.Name == outer.Name) && (outer.Detail == "" || path.Detail == outer.Detail) {
			amount = amount.Add(own)
		}
	}
	return amount
}

// IsEstimate reports whether sizes have a say in a part's amount, and not only the provider's counts.
func IsEstimate(path part.Path) bool {
	return path.Kind != part.Output && path.Kind != part.Unattributed && path != part.Searches
}

// Dollars returns an amount's, which are unknown if any of the account's usage has no price.
func (a *Account) Dollars(amount Amount) opt.Value[money.USD] {
	return usage.Spend{USD: amount.USD, Unpriced: a.Spend.Unpriced}.Dollars()
}

// KnownClasses returns Classes, unless a price is missing.
func (a *Account) KnownClasses() opt.Value[Classes] {
	if a.Spend.Unpriced {
		return opt.Value[Classes]{}
	}
	return opt.Of(a.Classes)
}

// InDollars reports whether the parts are ranked by dollars. If a price is missing or the model is free, they go by tokens.
func (a *Account) InDollars() bool { return !a.Spend.Unpriced && a.Spend.USD > 0 }

// Weight is the measure by which parts are ranked.
func (a *Account) Weight(amount Amount) int64 {
	if !a.InDollars() {
		return amount.Tokens
	}
	return int64(amount.USD)
}

// HeavierFirst orders two amounts by Weight.
func (a *Account) HeavierFirst(x, y Amount) int { return cmp.Compare(a.Weight(y), a.Weight(x)) }

// Share is an amount's part of the whole, by Weight.
func (a *Account) Share(amount Amount) float64 {
	return float64(a.Weight(amount)) / float64(max(1, a.Weight(Amount{a.Spend.Tokens, a.Spend.USD})))
}
