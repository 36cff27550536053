package html

import (
	"fmt"

	"paircheck/internal/analysis/verdict"
	"paircheck/internal/base/opt"
	"paircheck/internal/base/phrase"
	"paircheck/internal/report"
)

// finding is one comparison, ready to draw.
type finding struct {
	verdict.Comparison
	// Reason is the advice's, as a sentence of its own.
	Reason                  string
	Lines                   []report.AdviceLine
	Gauges                  []gauge
	PublishLead, Publishing string
	Basis                   []string
	Paired                  pairedPlot
}

// gauge is an interval against the threshold that it must clear.
type gauge struct {
	Title, Estimate, Interval string
	// Condition is empty if the question sets none.
	Condition string
	Passed    bool
	// Drawn is false if there is no interval.
	Drawn          bool
	Bounds, Good   span
	Point          *position
	Threshold      position
	ThresholdLabel string
	Ticks          []tick
}

func findingOf(r report.Report, c verdict.Comparison, pairs []pair) finding {
	f := finding{Comparison: c, Reason: phrase.Capital(c.Advice.Reason), Lines: report.AdviceLines(c.Advice), Paired: pairedPlotOf(r, c, pairs)}
	f.PublishLead, f.Publishing = report.Publishing(c)
	if c.Pairs > 0 {
		spend, success := r.Limits(c)
		f.Gauges, f.Basis = []gauge{spendGauge(c, spend), successGauge(c, success)}, basisOf(c)
	}
	return f
}

var (
	ratioScale = report.Scale{Unchanged: 1, Unit: "%", Minus: "−"}
	pointScale = report.Scale{Minus: "−"}
)

func describeInterval(s report.Scale, bounds verdict.Bounds) string {
	if _, _, known := bounds.Get(); !known {
		return "no interval"
	}
	return "95% interval " + s.Interval(bounds)
}

func describeRatio(ratio verdict.Ratio) string {
	if ratio.TooWide() {
		return ratioScale.RatioInterval(ratio)
	}
	return describeInterval(ratioScale, ratio.Bounds)
}

func gaugeOf(s report.Scale, estimate opt.Value[float64], bounds verdict.Bounds, threshold float64) gauge {
	g := gauge{Estimate: s.Estimate(estimate), Interval: describeInterval(s, bounds), ThresholdLabel: s.Change(threshold, verdict.Exact)}
	lower, upper, known := bounds.Get()
	if !known {
		return g
	}
	point := estimate.Or(lower)
	low, high := min(lower, point, threshold, s.Unchanged), max(upper, point, threshold, s.Unchanged)
	room := max((high-low)/5, 0.02)
	drawn := axis{low - s.Unchanged - room, high - s.Unchanged + room}
	at := func(value float64) position { return drawn.at(value - s.Unchanged) }
	g.Drawn, g.Bounds, g.Threshold = true, span{at(lower), at(upper)}, at(threshold)
	if estimate.Known() {
		g.Point = new(at(point))
	}
	for _, value := range drawn.roundTicks() {
		// A label at the very edge would be cut off, and a fall cannot exceed 100%.
		if where := drawn.at(value); where > 0.06 && where < 0.94 && value >= -1 {
			g.Ticks = append(g.Ticks, tick{where, s.Signed(value, verdict.Nearest)})
		}
	}
	return g
}

func spendGauge(c verdict.Comparison, limit report.Limit) gauge {
	drawn := c.PerSolved.Bounds
	if c.PerSolved.TooWide() {
		drawn = verdict.Bounds{}
	}
	g := gaugeOf(ratioScale, c.PerSolved.Ratio, drawn, limit.Value.Or(1))
	g.Title, g.Interval, g.Passed = c.Metric.Info().Unit+" per solved task", describeRatio(c.PerSolved), limit.Met
	if limit.Value.Known() {
		g.Condition, g.Good = "the whole interval must be below "+g.ThresholdLabel, span{0, g.Threshold}
	}
	return g
}

func successGauge(c verdict.Comparison, limit report.Limit) gauge {
	g := gaugeOf(pointScale, c.Success.Difference, c.Success.Bounds, limit.Value.Or(0))
	g.Title, g.Passed = "Success, in percentage points", limit.Met
	g.Condition, g.Good = "the whole interval must be above "+g.ThresholdLabel, span{g.Threshold, 1}
	return g
}

// basisOf says what the numbers rest on.
func basisOf(c verdict.Comparison) []string {
	total, interval := ratioScale.Estimate(c.Total.Ratio), describeRatio(c.Total)
	basis := []string{fmt.Sprintf("%s %s in total, solved or not: %s (%s).", report.Basis(c), c.Metric.Info().Unit, total, interval)}
	if missing := report.DescribeMissing(c); missing != "" {
		basis = append(basis, missing)
	}
	return basis
}
