package verdict

import (
	"math"

	"github.com/dustin/go-humanize"

	"paircheck/internal/base/phrase"
	"paircheck/internal/evidence/metric"
)

// Rounding is the direction in which a number is shortened. A bound is rounded outwards, so that it stays true.
type Rounding int

// The roundings. All but Exact keep one decimal of a percentage.
const (
	Nearest Rounding = iota
	Down
	Up
	Exact
)

// Percent returns a fraction as a percentage, without a unit: 0.0964 rounded Up is "9.7".
func Percent(fraction float64, rounding Rounding) string {
	// stable removes the error of the multiplication, which would round 0.07 up to 7.1.
	tenths := stable(stable(fraction) * 1000)
	switch rounding {
	case Nearest:
		tenths = math.Round(tenths)
	case Down:
		tenths = math.Floor(tenths)
	case Up:
		tenths = math.Ceil(tenths)
	case Exact:
	}
	return humanize.Commaf(stable(tenths / 10))
}

// change puts a ratio into words, such as "18% less". The rounding applies to the ratio.
func change(m metric.Metric, ratio float64, rounding Rounding) string {
	if ratio >= 1 {
		return Percent(ratio-1, rounding) + "% more"
	}
	switch rounding {
	case Down:
		rounding = Up
	case Up:
		rounding = Down
	case Nearest, Exact:
	}
	return Percent(1-ratio, rounding) + "% " + m.Info().Less
}

func points(fraction float64, rounding Rounding) string {
	return phrase.Plural(Percent(fraction, rounding), "point")
}

// difference puts an estimate of the change in success into words.
func difference(fraction float64) string {
	switch {
	case Percent(math.Abs(fraction), Nearest) == "0":
		return "the same"
	case fraction > 0:
		return points(fraction, Nearest) + " higher"
	}
	return points(-fraction, Nearest) + " lower"
}
