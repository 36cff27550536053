// Package usage counts tokens in disjoint classes, whatever protocol reported them.
package usage

import (
	"paircheck/internal/base/label"
	"paircheck/internal/base/opt"
)

// Usage is what one model consumed in one pass over a prompt. It is the unit that gets a price.
type Usage struct {
	// Model is set only for a pass that names a model of its own, such as a fallback inside one reply.
	Model label.Label `json:"model,omitzero"`

	// Input is uncached input; or all input, when Unsplit.
	Input         int64 `json:"input"`
	CacheRead     int64 `json:"cache_read,omitzero"`
	CacheWrite5m  int64 `json:"cache_write_5m,omitzero"`
	CacheWrite1h  int64 `json:"cache_write_1h,omitzero"`
	CacheWrite12h int64 `json:"cache_write_12h,omitzero"`
	// Output includes reasoning.
	Output int64 `json:"output"`
	// Unsplit says that the server gave no cache details.
	Unsplit bool `json:"unsplit,omitzero"`

	// The rest changes the price. Each is empty for the provider's standard service.
	Searches int64       `json:"searches,omitzero"`
	Tier     label.Label `json:"tier,omitzero"`
	Speed    label.Label `json:"speed,omitzero"`
	Region   label.Label `json:"region,omitzero"`
}

// CacheWrite returns the tokens written to the cache, for any lifetime.
func (u Usage) CacheWrite() int64 { return u.CacheWrite5m + u.CacheWrite1h + u.CacheWrite12h }

// Prompt returns all input tokens, cached or not.
func (u Usage) Prompt() int64 { return u.Input + u.CacheRead + u.CacheWrite() }

// Tokens returns the counts in the form that reports use.
func (u Usage) Tokens() Tokens {
	tokens := Tokens{Output: opt.Of(u.Output), Total: opt.Of(u.Prompt() + u.Output)}
	if !u.Unsplit {
		tokens.Input = opt.Of(u.Input)
		tokens.CacheRead = opt.Of(u.CacheRead)
		tokens.CacheWrite = opt.Of(u.CacheWrite())
	}
	return tokens
}

// Tokens is a sum of usage. In the zero Tokens every class is unknown; start a sum from None.
type Tokens struct {
	Input      opt.Value[int64] `json:"input"`
	CacheRead  opt.Value[int64] `json:"cache_read"`
	CacheWrite opt.Value[int64] `json:"cache_write"`
	Output     opt.Value[int64] `json:"output"`
	Total      opt.Value[int64] `json:"total"`
}

// None returns tokens that are known to be zero.
func None() Tokens { return Usage{}.Tokens() }

// Add returns the sum. A class that is unknown in either part is unknown in the sum.
func (t Tokens) Add(other Tokens) Tokens {
	return Tokens{
		Input:      opt.Add(t.Input, other.Input),
		CacheRead:  opt.Add(t.CacheRead, other.CacheRead),
		CacheWrite: opt.Add(t.CacheWrite, other.CacheWrite),
		Output:     opt.Add(t.Output, other.Output),
		Total:      opt.Add(t.Total, other.Total),
	}
}
