package event

import (
	"paircheck/internal/evidence/part"
	"paircheck/internal/evidence/usage"
)

// Split is one pass's prompt by the first level of its parts. In each class it adds up to the pass's count.
type Split map[part.Kind]usage.ByClass

// Fits reports whether a split has only a prompt's kinds, and adds up to the pass.
func (s Split) Fits(pass usage.Usage) bool {
	left, kinds := pass.ByClass(), 0
	for _, kind := range part.Kinds() {
		tokens, has := s[kind]
		if !has || kind == part.Output {
			continue
		}
		kinds++
		for class, count := range tokens {
			if count < 0 || count > left[class] {
				return false
			}
			left[class] -= count
		}
	}
	return kinds == len(s) && left == usage.ByClass{}
}

// Miss is what a conversation had sent before, and paid for again because it was not read from the cache.
type Miss struct {
	Tokens int64     `json:"tokens"`
	Cause  MissCause `json:"cause"`
	// Changed is the first part that differs, if that is the cause.
	Changed part.Kind `json:"changed,omitzero"`
}

// MissCause is what broke the cache.
type MissCause string

const (
	ModelChanged   MissCause = "model_changed"
	ContextChanged MissCause = "context_changed"
	// Expired is a pause longer than the cache's lifetime.
	Expired MissCause = "expired"
	// NotCached is a conversation that has neither read nor written a cache.
	NotCached   MissCause = "not_cached"
	Unexplained MissCause = "unexplained"
)
