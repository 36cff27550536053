package html

import (
	"math"
	"strconv"

	"paircheck/internal/evidence/metric"
)

func signedSpend(measure metric.Metric, amount int64) string {
	switch {
	case amount < 0:
		return "−" + measure.Info().Format(-amount)
	case amount > 0:
		return "+" + measure.Info().Format(amount)
	}
	return "0"
}

// position is a place in a drawing, as a fraction of its width or height. Drawings stretch, but their text does not.
type position float64

func (p position) String() string { return p.number() + "%" }

func (p position) number() string {
	return strconv.FormatFloat(math.Round(float64(p)*1000)/10, 'f', -1, 64)
}

// axis maps values to positions.
type axis struct{ low, high float64 }

func (a axis) at(value float64) position {
	if a.high == a.low {
		return 0
	}
	return position((value - a.low) / (a.high - a.low))
}

// span is a stretch of an axis.
type span struct{ From, To position }

func (a axis) span(from, to float64) span { return span{a.at(min(from, to)), a.at(max(from, to))} }

func (s span) Width() position { return s.To - s.From }

type tick struct {
	At    position
	Label string
}

// roundTicks returns at most five round values that lie on the axis.
func (a axis) roundTicks() (values []float64) {
	if a.high <= a.low {
		return nil
	}
	least := (a.high - a.low) / 4.9
	power := math.Pow(10, math.Floor(math.Log10(least)))
	step := 10 * power
	for _, factor := range []float64{5, 2, 1} {
		if factor*power >= least {
			step = factor * power
		}
	}
	for n := math.Ceil(a.low / step); n*step <= a.high; n++ {
		values = append(values, n*step)
	}
	return values
}
