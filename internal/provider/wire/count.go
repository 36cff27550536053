package wire

import (
	"math"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// maxCount is far beyond any context window, and keeps sums far from overflow.
const maxCount = 1e9

// count is a number in a provider's usage. Null and absent are unknown, which is not zero.
type count struct {
	// n is 0 unless known.
	n     int64
	known bool
	// absurd marks a value that no count can be: negative, fractional, huge or not a number.
	absurd bool
}

func (c *count) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	value, err := decoder.ReadValue()
	*c = count{}
	if err != nil || !present(value) {
		return err
	}
	if n, err := strconv.ParseFloat(string(value), 64); err == nil && n >= 0 && n <= maxCount && n == math.Trunc(n) {
		*c = count{n: int64(n), known: true}
	} else {
		c.absurd = true
	}
	return nil
}

func (c count) below(earlier count) bool { return c.known && c.n < earlier.n }

func anyAbsurd(counts ...count) bool {
	for _, c := range counts {
		if c.absurd {
			return true
		}
	}
	return false
}
