package usage

import (
	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
)

// Spend is what the meter saw. It is a lower bound where usage never came or had no price.
type Spend struct {
	Tokens int64 `json:"tokens"`
	// USD covers the usage that has a price.
	USD money.USD `json:"usd"`
	// Unpriced says that some of the usage has none.
	Unpriced bool `json:"unpriced,omitzero"`
}

func (s Spend) Add(other Spend) Spend {
	return Spend{s.Tokens + other.Tokens, s.USD + other.USD, s.Unpriced || other.Unpriced}
}

// Max returns the larger tokens and the larger dollars.
func (s Spend) Max(other Spend) Spend {
	return Spend{Tokens: max(s.Tokens, other.Tokens), USD: max(s.USD, other.USD)}
}

// Beyond returns by how much s exceeds other, in each of the two.
func (s Spend) Beyond(other Spend) Spend {
	return Spend{Tokens: max(s.Tokens-other.Tokens, 0), USD: max(s.USD-other.USD, 0)}
}

// Dollars returns the whole amount, which is unknown if any usage has no price.
func (s Spend) Dollars() opt.Value[money.USD] {
	if s.Unpriced {
		return opt.Value[money.USD]{}
	}
	return opt.Of(s.USD)
}

// Amount is tokens and dollars, either of which may be unknown.
type Amount struct {
	Tokens opt.Value[int64]     `json:"tokens"`
	USD    opt.Value[money.USD] `json:"usd"`
}

func (a Amount) Add(other Amount) Amount {
	return Amount{opt.Add(a.Tokens, other.Tokens), opt.Add(a.USD, other.USD)}
}
