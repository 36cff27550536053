package report

import (
	"fmt"

	"github.com/dustin/go-humanize"

	"paircheck/internal/analysis/movement"
	"paircheck/internal/base/doc"
)

func (p page) movement(m movement.Movement) {
	var rows [][]string
	for _, part := range m.Parts {
		rows = append(rows, []string{movement.Titles[part.Name], part.Amount.String()})
	}
	p.Section(fmt.Sprintf("Why the spend of %s moved", m.Candidate))
	p.shifts(m)
	p.Table([]doc.Column{doc.Left("Cause"), doc.Right(m.Total.Metric.Info().Unit)}, append(rows, []string{"In all", m.Total.String()}))
}

// diagnostics shows only what the arms' own tools reported. JSON has the rest.
func (p page) diagnostics(all []Diagnostic) {
	var rows [][]string
	for _, d := range all {
		if d.Reported {
			rows = append(rows, []string{d.Arm, d.Name, Whole(d.Count), humanize.CommafWithDigits(d.Mean, 2), humanize.CommafWithDigits(d.Most, 2)})
		}
	}
	if len(rows) > 0 {
		p.Section("Diagnostics that the arms report, which are no measure of a saving")
		p.Table([]doc.Column{doc.Left("Arm"), doc.Left("Figure"), doc.Right("Count"), doc.Right("Mean"), doc.Right("Most")}, rows)
	}
}
