package html

import (
	"slices"

	"paircheck/internal/analysis/movement"
)

// moved is a difference in spend, split by cause and by task, on one scale.
type moved struct {
	Candidate, Control, Unit string
	Pairs                    int
	Causes, Tasks            []shift
}

type shift struct {
	Name, Amount string
	Total        bool
	Zero         position
	span
}

func movedOf(control string, m movement.Movement) moved {
	total := float64(m.Total.Value)
	drawn := axis{min(0, total), max(0, total)}
	for _, part := range slices.Concat(m.Parts, m.Tasks) {
		drawn = axis{min(drawn.low, float64(part.Amount.Value)), max(drawn.high, float64(part.Amount.Value))}
	}
	shiftOf := func(name string, amount movement.Amount) shift {
		return shift{Name: name, Amount: signedSpend(amount.Metric, amount.Value), Zero: drawn.at(0), span: drawn.span(0, float64(amount.Value))}
	}
	view := moved{Candidate: m.Candidate, Control: control, Unit: m.Total.Metric.Info().Unit, Pairs: m.Pairs}
	for _, part := range m.Parts {
		view.Causes = append(view.Causes, shiftOf(movement.Titles[part.Name], part.Amount))
	}
	sum := shiftOf("In all", m.Total)
	sum.Total = true
	view.Causes = append(view.Causes, sum)
	for _, task := range m.Tasks {
		view.Tasks = append(view.Tasks, shiftOf(task.Name, task.Amount))
	}
	return view
}
