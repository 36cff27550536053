package usage

import (
	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
)

// Amount is tokens and dollars, either of which may be unknown.
type Amount struct {
	Tokens opt.Value[int64]     `json:"tokens"`
	USD    opt.Value[money.USD] `json:"usd"`
}

// Add returns the sum.
func (a Amount) Add(other Amount) Amount {
	return Amount{opt.Add(a.Tokens, other.Tokens), opt.Add(a.USD, other.USD)}
}
