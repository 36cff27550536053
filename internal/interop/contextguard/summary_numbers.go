package contextguard

import (
	"slices"

	"paircheck/internal/base/opt"
)

// number is a figure of the report. Dollars are floats here, because the format's rules compare floats.
type number = opt.Value[float64]

func one(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

func either[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

func when(condition bool, value float64) number { return either(condition, opt.Of(value), number{}) }

func asNumber(n opt.Value[int64]) number { return when(n.Known(), float64(n.Or(0))) }

func ratio(part, whole float64) number { return when(whole != 0, part/whole) }

func minus(a, b number) number { return when(a.Known() && b.Known(), a.Or(0)-b.Or(0)) }

func percentOf(part, whole number) number {
	return when(part.Known() && whole.Or(0) != 0, part.Or(0)/whole.Or(0)*100)
}

// series is one figure of several rows, tasks or pairs.
type series []number

func each[T any](items []T, figure func(T) number) series {
	s := make(series, len(items))
	for i, item := range items {
		s[i] = figure(item)
	}
	return s
}

func (s series) known() (values []float64) {
	for _, n := range s {
		if value, known := n.Get(); known {
			values = append(values, value)
		}
	}
	return values
}

func (s series) count() int { return len(s.known()) }

func (s series) complete() bool { return len(s) > 0 && s.count() == len(s) }

// sum adds up what is known.
func (s series) sum() (sum float64) {
	for _, n := range s {
		sum += n.Or(0)
	}
	return sum
}

// total, per and mean are unknown unless every figure is known.
func (s series) total() number    { return when(s.complete(), s.sum()) }
func (s series) per(n int) number { return when(s.complete(), s.sum()/float64(n)) }
func (s series) mean() number     { return s.per(len(s)) }

func (s series) extreme(pick func([]float64) float64) number {
	if s.count() == 0 {
		return number{}
	}
	return opt.Of(pick(s.known()))
}

// allPositive needs every figure; anyNegative does not.
func (s series) allPositive() bool { return s.complete() && slices.Min(s.known()) > 0 }
func (s series) anyNegative() bool { return s.extreme(slices.Min).Or(0) < 0 }

func (s series) coverage() string {
	return either(s.complete(), "observed", either(s.count() > 0, "partial", "unavailable"))
}

func countOf[T any](items []T, holds func(T) bool) (n int) {
	for _, item := range items {
		n += one(holds(item))
	}
	return n
}

// every is false for no items, so that nothing passes without evidence.
func every[T any](items []T, holds func(T) bool) bool {
	return len(items) > 0 && countOf(items, holds) == len(items)
}

// distinct returns the items' names in order of appearance, without repeats or blanks.
func distinct[T any](items []T, name func(T) string) (names []string) {
	seen := map[string]bool{"": true}
	for _, item := range items {
		if n := name(item); !seen[n] {
			seen[n], names = true, append(names, n)
		}
	}
	return names
}

func sortedDistinct[T any](items []T, name func(T) string) []string {
	return slices.Sorted(slices.Values(distinct(items, name)))
}

// firstTwenty cuts a list to the length that the format shows.
func firstTwenty(names []string) []string { return names[:min(len(names), 20)] }
