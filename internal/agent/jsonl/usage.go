package jsonl

import (
	"errors"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"paircheck/internal/base/label"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/usage"
)

// Count is a number of tokens. One that is negative, or large enough to overflow a sum, does not decode.
type Count int64

const largestCount = 1e12

func (c *Count) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if err := json.UnmarshalDecode(dec, (*int64)(c)); err != nil {
		return err
	}
	if *c < 0 || *c > largestCount {
		return errors.New("not a number of tokens")
	}
	return nil
}

// Split returns the input classes of a prompt whose count includes what was cached.
// It is unsplit if the cached part is unknown or does not fit.
func Split(prompt Count, read opt.Value[Count], written Count) usage.Usage {
	cached, known := read.Get()
	if !known || cached+written > prompt {
		return usage.Usage{Input: int64(prompt), Unsplit: true}
	}
	return usage.Usage{Input: int64(prompt - cached - written), CacheRead: int64(cached), CacheWrite5m: int64(written)}
}

// ByModel adds up usage for each model, in the order of their names. It leaves out what counts nothing.
func ByModel(parts ...usage.Usage) []usage.Usage {
	sums := map[label.Label]usage.Usage{}
	for _, part := range parts {
		if part.Prompt()+part.Output+part.Searches == 0 {
			continue
		}
		sum := sums[part.Model]
		sums[part.Model] = usage.Usage{
			Model: part.Model, Unsplit: sum.Unsplit || part.Unsplit,
			Input: sum.Input + part.Input, CacheRead: sum.CacheRead + part.CacheRead,
			CacheWrite5m: sum.CacheWrite5m + part.CacheWrite5m, CacheWrite1h: sum.CacheWrite1h + part.CacheWrite1h,
			CacheWrite12h: sum.CacheWrite12h + part.CacheWrite12h, Output: sum.Output + part.Output, Searches: sum.Searches + part.Searches,
		}
	}
	var sorted []usage.Usage
	for _, model := range slices.Sorted(maps.Keys(sums)) {
		sorted = append(sorted, sums[model])
	}
	return sorted
}
