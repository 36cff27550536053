// Package metric describes each unit of spend that a study can compare.
package metric

import (
	"paircheck/internal/evidence/cell"
	"paircheck/internal/evidence/usage"
)

// Metric is the unit of spend that a study compares.
type Metric string

// The metrics.
const (
	USD    Metric = "usd"
	Tokens Metric = "tokens"
)

// Of returns a cell's spend in this metric, in tokens or billionths of a dollar, if the cell has one.
// It includes what the arm reports having spent outside the meter.
func (m Metric) Of(c *cell.Cell) (spend int64, known bool) {
	if m == Tokens {
		tokens, known := c.Tokens.Total.Get()
		return tokens + c.Outside.Tokens.Or(0), known
	}
	usd, known := c.USD.Get()
	return int64(usd + c.Outside.USD.Or(0)), known
}

func (m Metric) OfSpend(s usage.Spend) float64 {
	if m == Tokens {
		return float64(s.Tokens)
	}
	return float64(s.USD)
}
