package html

import (
	"slices"

	"paircheck/internal/analysis/movement"
)

// movementView is a difference in spend, split by cause and by task, on one scale.
type movementView struct {
	Candidate, Control, Unit string
	Pairs                    int
	Causes, Tasks            []movementBar
}

type movementBar struct {
	Name, Amount string
	Total        bool
	Zero         position
	span
}

func movementViewOf(control string, m movement.Movement) movementView {
	total := float64(m.Total.Value)
	drawn := axis{min(0, total), max(0, total)}
	for _, part := range slices.Concat(m.Parts, m.Tasks) {
		drawn = axis{min(drawn.low, float64(part.Amount.Value)), max(drawn.high, float64(part.Amount.Value))}
	}
	barOf := func(name string, amount movement.Amount) movementBar {
		return movementBar{Name: name, Amount: signedSpend(amount.Metric, amount.Value), Zero: drawn.at(0), span: drawn.span(0, float64(amount.Value))}
	}
	view := movementView{Candidate: m.Candidate, Control: control, Unit: m.Total.Metric.Info().Unit, Pairs: m.Pairs}
	for _, part := range m.Parts {
		view.Causes = append(view.Causes, barOf(movement.Titles[part.Name], part.Amount))
	}
	sum := barOf("In all", m.Total)
	sum.Total = true
	view.Causes = append(view.Causes, sum)
	for _, task := range m.Tasks {
		view.Tasks = append(view.Tasks, barOf(task.Name, task.Amount))
	}
	return view
}
