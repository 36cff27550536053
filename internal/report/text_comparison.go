package report

import (
	"fmt"

	"paircheck/internal/analysis/verdict"
	"paircheck/internal/base/doc"
	"paircheck/internal/evidence/manifest"
)

func (p page) comparison(c verdict.Comparison, analysis manifest.Analysis) {
	p.Gap()
	p.Paragraph(inkOf(c.Verdict), "", c.Sentence)
	if c.Pairs > 0 {
		p.Gap()
		p.intervals(c, analysis.Margin)
	}
	p.Gap()
	if c.Claim.Allowed {
		p.Paragraph(doc.Bold, doc.Indent, "You may claim:")
		p.Paragraph(doc.Plain, doc.Indent+doc.Indent, c.Claim.Text)
	} else {
		p.Paragraph(doc.Bold, doc.Indent, "No saving may be claimed:")
		for _, blocker := range c.Claim.BlockedBy {
			p.Item(fmt.Sprintf("%s (%s)", c.Claim.Why[blocker], blocker))
		}
	}
	if text := DescribeNeeded(c); text != "" {
		p.Paragraph(doc.Plain, doc.Indent, text)
	}
	if c.Pairs > 0 {
		p.Gap()
		p.basis(c)
	}
}

func inkOf(v verdict.Verdict) doc.Ink {
	switch v {
	case verdict.Saving:
		return doc.Green
	case verdict.CostsMore, verdict.SuccessWorse:
		return doc.Red
	default:
		return doc.Bold
	}
}

func (p page) intervals(c verdict.Comparison, margin float64) {
	unit := c.Metric.Info().Unit
	outcome := func(blocker verdict.Blocker, threshold string) string {
		if c.Claim.Blocked(blocker) {
			return threshold + ": failed"
		}
		return threshold + ": passed"
	}
	p.Table([]doc.Column{doc.Left(""), doc.Right("Change"), doc.Left("95% interval"), doc.Left("Gate")}, [][]string{
		{
			unit + " per solved task", ratioScale.Estimate(c.PerSolved.Ratio), ratioScale.Interval(c.PerSolved.Bounds),
			outcome(verdict.BlockSpend, "below 0%"),
		},
		{
			"Success, in points", pointScale.Estimate(c.Success.Difference), pointScale.Interval(c.Success.Bounds),
			outcome(verdict.BlockSuccess, "above "+pointScale.Change(-margin, verdict.Exact)),
		},
		{unit + " in total", ratioScale.Estimate(c.Total.Ratio), ratioScale.Interval(c.Total.Bounds), ""},
	})
}

// basis says what the numbers rest on.
func (p page) basis(c verdict.Comparison) {
	p.Paragraph(doc.Faint, doc.Indent, Basis(c))
	if text := DescribeMissing(c); text != "" {
		p.Paragraph(doc.Plain, doc.Indent, text)
	}
	for _, warning := range c.Warnings {
		p.Paragraph(doc.Yellow, doc.Indent, warning)
	}
}
