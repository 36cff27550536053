// Package metric describes each measure of spend that a study can compare.
// A new metric needs its entry here, its value in cell.Cell, and its name in the study's JSON Schema.
package metric

import (
	"math"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
	"paircheck/internal/base/phrase"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/evidence/usage"
)

// Metric names a measure of spend. Its amounts are integers.
type Metric string

const (
	USD    Metric = "usd" // in billionths of a dollar
	Tokens Metric = "tokens"
	Time   Metric = "time" // in milliseconds
)

// Info is all that the analysis and the views know of a metric.
type Info struct {
	Name Metric
	// Unit heads a column. Noun follows an amount, unless the amount has its own sign.
	Unit, Noun string
	// Less and Much are "less" and "much", or "fewer" and "many".
	Less, Much string
	// Column holds the metric in a results CSV.
	Column string
	// Priced says that the amounts need a price for every model.
	Priced bool
	// StandsForDollars says that a saving counts only between arms of one model, and only if dollars did not rise.
	StandsForDollars bool

	// Grain is the smallest amount that an estimate shows.
	Grain int64

	// Format writes an amount for people, Tick a round one for an axis, and Decimal an exact one for programs.
	Format, Tick, Decimal func(int64) string
	// Measured returns what paircheck itself measured of a cell.
	Measured func(*cell.Cell) opt.Value[int64]
	// Reported picks the metric from what an arm reports having spent outside the meter. It may be nil.
	Reported func(usage.Amount) opt.Value[int64]
	// Metered picks the metric from what requests cost, and says whether that is all. It may be nil.
	Metered func(usage.Spend) (amount int64, whole bool)
}

// table is in order of preference.
var table = []Info{
	{
		Name: USD, Unit: "Dollars", Less: "less", Much: "much", Column: "cost_usd", Priced: true, Grain: int64(money.Cent / 100),
		Format:  func(n int64) string { return money.USD(n).String() },
		Decimal: func(n int64) string { return money.USD(n).Decimal() },
		Tick: func(n int64) string {
			if money.USD(n)%money.Cent == 0 {
				return money.USD(n).String()
			}
			return "$" + money.USD(n).Decimal()
		},
		Measured: func(c *cell.Cell) opt.Value[int64] { return billionths(c.USD) },
		Reported: func(a usage.Amount) opt.Value[int64] { return billionths(a.USD) },
		Metered:  func(s usage.Spend) (int64, bool) { return int64(s.USD), !s.Unpriced },
	},
	{
		Name: Tokens, Unit: "Tokens", Noun: "tokens", Less: "fewer", Much: "many", Column: "tokens", StandsForDollars: true, Grain: 1,
		Format:  humanize.Comma,
		Decimal: func(n int64) string { return strconv.FormatInt(n, 10) },
		Tick: func(n int64) string {
			value, prefix := humanize.ComputeSI(float64(n))
			return humanize.Ftoa(value) + prefix
		},
		Measured: func(c *cell.Cell) opt.Value[int64] { return c.Tokens.Total },
		Reported: func(a usage.Amount) opt.Value[int64] { return a.Tokens },
		Metered:  func(s usage.Spend) (int64, bool) { return s.Tokens, true },
	},
	{
		Name: Time, Unit: "Time", Noun: "time", Less: "less", Much: "much", Column: "seconds", Grain: 1,
		Format: duration, Tick: duration,
		Decimal:  func(n int64) string { return strconv.FormatFloat(float64(n)/1000, 'f', 3, 64) },
		Measured: func(c *cell.Cell) opt.Value[int64] { return c.Millis },
	},
}

// duration writes milliseconds with about three digits.
func duration(millis int64) string {
	seconds := float64(millis) / 1000
	switch {
	case math.Abs(seconds) < 1:
		return humanize.Ftoa(seconds) + " s"
	case math.Abs(seconds) < 100:
		return humanize.Ftoa(math.Round(seconds*10)/10) + " s"
	case math.Abs(seconds) < 100*60:
		return humanize.Ftoa(math.Round(seconds/6)/10) + " min"
	}
	return humanize.Commaf(math.Round(seconds/360)/10) + " h"
}

func billionths(amount opt.Value[money.USD]) opt.Value[int64] {
	if usd, known := amount.Get(); known {
		return opt.Of(int64(usd))
	}
	return opt.Value[int64]{}
}

// All lists the metrics, in order of preference.
func All() (all []Metric) {
	for i := range table {
		all = append(all, table[i].Name)
	}
	return all
}

// Choices lists the metrics for a flag's help.
func Choices() string { return phrase.Join(All(), ", ") }

// Info describes the metric, which must be one of All.
func (m Metric) Info() *Info {
	for i := range table {
		if table[i].Name == m {
			return &table[i]
		}
	}
	panic("unknown metric " + string(m))
}

// Of returns a cell's spend, with what its arm reports having spent outside the meter.
func (m Metric) Of(c *cell.Cell) (spend int64, known bool) {
	spend, known = m.Info().Measured(c).Get()
	return spend + m.Outside(c).Or(0), known
}

// Outside returns what a cell's arm reports having spent outside the meter.
func (m Metric) Outside(c *cell.Cell) opt.Value[int64] {
	if reported := m.Info().Reported; reported != nil {
		return reported(c.Outside)
	}
	return opt.Of[int64](0)
}

// OfSpend returns the metric's part of what requests cost, and whether that is all that they cost in it.
func (m Metric) OfSpend(spend usage.Spend) (amount int64, whole bool) {
	if metered := m.Info().Metered; metered != nil {
		return metered(spend)
	}
	return 0, spend == usage.Spend{}
}

// Rough rounds an estimate to the metric's grain.
func (m Metric) Rough(amount int64) int64 {
	grain := float64(m.Info().Grain)
	return int64(math.Round(float64(amount)/grain) * grain)
}

// Amount writes an amount with its unit.
func (m Metric) Amount(n int64) string {
	if m == Time {
		return duration(n)
	}
	return m.WithNoun(m.Info().Format(n))
}

// WithNoun adds the metric's noun, if it has one, to words about an amount.
func (m Metric) WithNoun(words string) string { return strings.TrimSpace(words + " " + m.Info().Noun) }
