package report

import (
	"strings"

	"github.com/dustin/go-humanize"

	"paircheck/internal/analysis/verdict"
	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
)

// Unknown is how every view writes a figure that is not known.
const Unknown = "unknown"

// Whole writes a number with thousands separators.
func Whole[T int | int64](n T) string { return humanize.Comma(int64(n)) }

func Tokens(amount opt.Value[int64]) string {
	if n, known := amount.Get(); known {
		return Whole(n)
	}
	return Unknown
}

func Dollars(amount opt.Value[money.USD]) string {
	if usd, known := amount.Get(); known {
		return usd.String()
	}
	return Unknown
}

// Scale shows a number as a signed change from the value that means no change.
type Scale struct {
	Unchanged float64
	// Minus is the sign of a fall.
	Unit, Minus string
}

var ratioScale, pointScale = Scale{1, "%", "-"}, Scale{0, "", "-"}

// Signed writes a fraction as a percentage with its sign.
func (s Scale) Signed(fraction float64, rounding verdict.Rounding) string {
	text := verdict.Percent(fraction, rounding)
	if size, negative := strings.CutPrefix(text, "-"); negative {
		text = s.Minus + size
	} else if text != "0" {
		text = "+" + text
	}
	return text + s.Unit
}

func (s Scale) Change(value float64, rounding verdict.Rounding) string {
	return s.Signed(value-s.Unchanged, rounding)
}

func (s Scale) Estimate(value opt.Value[float64]) string {
	if x, known := value.Get(); known {
		return s.Change(x, verdict.Nearest)
	}
	return Unknown
}

// Interval rounds the bounds outwards.
func (s Scale) Interval(bounds verdict.Bounds) string {
	if lower, upper, known := bounds.Get(); known {
		return s.Change(lower, verdict.Down) + " to " + s.Change(upper, verdict.Up)
	}
	return "none"
}

// RatioInterval is Interval, but without the digits of a bound that is too far off.
func (s Scale) RatioInterval(ratio verdict.Ratio) string {
	switch lower := ratio.Lower.Or(0); {
	case !ratio.TooWide():
		return s.Interval(ratio.Bounds)
	case lower > 1:
		return s.Change(lower, verdict.Down) + " or more"
	}
	return verdict.Unbounded
}
