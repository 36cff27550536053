package report

import (
	"fmt"

	"paircheck/internal/analysis/verdict"
	"paircheck/internal/base/doc"
)

var inks = map[verdict.Decision]doc.Ink{verdict.Adopt: doc.Green, verdict.Reject: doc.Red, verdict.Drop: doc.Bold, verdict.Undecided: doc.Bold}

func (p page) comparison(r Report, c verdict.Comparison) {
	p.decision(r, c)
	p.Gap()
	lead, text := Publishing(c)
	p.Paragraph(doc.Faint, doc.Indent, lead+": "+text)
	if c.Pairs > 0 {
		p.Gap()
		p.basis(c)
	}
}

// WriteAsIfReal writes the decisions that real runs with a rehearsal's numbers would get, and then its own.
func WriteAsIfReal(document doc.Document, r Report) {
	p, study := page{document}, r.study
	study.Evidence = verdict.Metered
	p.Paragraph(doc.Yellow, "", "REHEARSAL: this is the decision that real runs with these numbers would get.")
	for _, c := range verdict.Compare(study) {
		c.Advice.Headline += " (rehearsal)"
		p.decision(r, c)
	}
	p.arms(r)
	p.Gap()
	for _, c := range r.Comparisons {
		lead, text := Publishing(c)
		p.Paragraph(doc.Yellow, "", fmt.Sprintf("This run's own decision is %s. %s: %s", c.Decision, lead, text))
	}
}

func (p page) decision(r Report, c verdict.Comparison) {
	p.Gap()
	p.Paragraph(inks[c.Decision], "", c.Advice.String())
	p.Gap()
	for _, line := range AdviceLines(c.Advice) {
		p.Paragraph(doc.Plain, fmt.Sprintf("%s%-11s", doc.Indent, line.Label), line.Text)
	}
	if c.Pairs > 0 {
		p.Gap()
		p.intervals(r, c)
	}
}

// AdviceLine is one of the things that follow a decision.
type AdviceLine struct{ Label, Text string }

func AdviceLines(a verdict.Advice) (lines []AdviceLine) {
	for _, line := range []AdviceLine{{"How sure", a.HowSure}, {"Ruled out", a.RuledOut}, {"Next", a.Next}} {
		if line.Text != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

func (p page) intervals(r Report, c verdict.Comparison) {
	unit := c.Metric.Info().Unit
	outcome := func(side string, scale Scale, limit Limit) string {
		value, applies := limit.Value.Get()
		switch text := side + " " + scale.Change(value, verdict.Exact); {
		case !applies:
			return ""
		case limit.Met:
			return text + ": yes"
		default:
			return text + ": no"
		}
	}
	spend, success := r.Limits(c)
	p.Table([]doc.Column{doc.Left(""), doc.Right("Change"), doc.Left("95% interval"), doc.Left("Wholly")}, [][]string{
		{unit + " per solved task", ratioScale.Estimate(c.PerSolved.Ratio), ratioScale.RatioInterval(c.PerSolved), outcome("below", ratioScale, spend)},
		{"Success, in points", pointScale.Estimate(c.Success.Difference), pointScale.Interval(c.Success.Bounds), outcome("above", pointScale, success)},
		{unit + " in total", ratioScale.Estimate(c.Total.Ratio), ratioScale.RatioInterval(c.Total), ""},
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
