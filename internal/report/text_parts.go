package report

import (
	"fmt"
	"slices"

	"paircheck/internal/analysis/movement"
	"paircheck/internal/base/doc"
	"paircheck/internal/base/phrase"
	"paircheck/internal/evidence/metric"
	"paircheck/internal/evidence/part"
)

// toolsShown is how many tools a table of calls lists.
const toolsShown = 12

// PartRows returns each first-level part, and what each arm spent on it in a valid cell. It is nil if no arm has parts.
func (r Report) PartRows() (rows [][]string) {
	if !slices.ContainsFunc(r.Arms, ArmTotals.HasParts) {
		return nil
	}
	measure := r.PartMetric()
	for _, kind := range part.Kinds() {
		row, spent := []string{string(kind)}, false
		for _, arm := range r.Arms {
			if !arm.HasParts() {
				row = append(row, Unknown)
				continue
			}
			amount := arm.Account.Within(part.Of(kind)).In(measure)
			row, spent = append(row, measure.Info().Format(measure.Rough(amount/int64(max(1, arm.Cells.Valid))))), spent || amount > 0
		}
		if spent {
			rows = append(rows, row)
		}
	}
	return rows
}

// PartMetric is dollars, unless some arm's are unknown.
func (r Report) PartMetric() metric.Metric {
	if slices.ContainsFunc(r.Arms, func(arm ArmTotals) bool { return arm.Account != nil && arm.Account.Spend.Unpriced }) {
		return metric.Tokens
	}
	return metric.USD
}

// CallRows returns the most called tools and then all of them, with each arm's calls in a valid cell.
func (r Report) CallRows() (rows [][]string) {
	row := func(name string, calls func(ArmTotals) int) {
		fields := []string{name}
		for _, arm := range r.Arms {
			mean := Unknown
			if arm.Account != nil {
				mean = fmt.Sprintf("%.1f", float64(calls(arm))/float64(max(1, arm.Cells.Valid)))
			}
			fields = append(fields, mean)
		}
		rows = append(rows, fields)
	}
	tools := r.toolsCalled()
	for _, tool := range tools[:min(len(tools), toolsShown)] {
		row(string(tool), func(arm ArmTotals) int { return arm.ToolCalls[tool] })
	}
	if len(tools) > 1 {
		row("All tools", func(arm ArmTotals) (all int) {
			for _, calls := range arm.ToolCalls {
				all += calls
			}
			return all
		})
	}
	return rows
}

func (p page) parts(r Report) {
	table := func(title, heading string, rows [][]string) {
		if len(rows) == 0 {
			return
		}
		columns := []doc.Column{doc.Left(heading)}
		for _, arm := range r.Arms {
			columns = append(columns, doc.Right(arm.Name))
		}
		p.Section(title)
		p.Table(columns, rows)
	}
	table(r.PartMetric().Info().Unit+" per cell, by part (estimates, except output)", "Part", r.PartRows())
	table("Tool calls per cell", "Tool", r.CallRows())
}

func (p page) shifts(m movement.Movement) {
	var rows [][]string
	for _, line := range m.Lines() {
		rows = append(rows, []string{phrase.When(line.Within, doc.Indent) + doc.Fit(line.Name, NameWidth), line.Amount.String()})
	}
	if len(rows) == 0 {
		return
	}
	p.Table([]doc.Column{doc.Left("Part"), doc.Right(m.Total.Metric.Info().Unit)}, rows)
	p.Gap()
}

// NameWidth is the most columns that a part's name takes in a table.
const NameWidth = 48
