package html

import (
	"cmp"
	"fmt"
	"slices"

	"paircheck/internal/analysis/movement"
	"paircheck/internal/report"
)

// pairsNamed is how many of the pairs with the largest differences are listed.
const pairsNamed = 5

// movementView is a difference in spend, split by part, by cause and by pair, on one scale.
type movementView struct {
	Candidate, Control, Unit string
	Pairs                    int
	Parts, Causes, Widest    []movementBar
}

type movementBar struct {
	Name, Amount string
	// Link opens a pair. It is empty if there is none to open.
	Link string
	// Within says that it is some of the bar above.
	Total, Within bool
	Zero          position
	span
	value int64
}

func movementViewOf(r report.Report, m movement.Movement, pairs []pair) movementView {
	view := movementView{Candidate: m.Candidate, Control: r.Arms[0].Name, Unit: m.Total.Metric.Info().Unit, Pairs: m.Pairs}
	sum := movementBar{Name: "In all", Total: true, value: m.Total.Value}
	for _, line := range m.Lines() {
		view.Parts = append(view.Parts, movementBar{Name: line.Name, Within: line.Within, value: line.Amount.Value})
	}
	if view.Parts != nil {
		view.Parts = append(view.Parts, sum)
	}
	for _, cause := range m.Parts {
		view.Causes = append(view.Causes, movementBar{Name: movement.Titles[cause.Name], value: cause.Amount.Value})
	}
	view.Causes = append(view.Causes, sum)
	// With one repetition the pairs are the tasks.
	if slices.ContainsFunc(pairs, func(p pair) bool { return p.control.Repetition > 0 }) {
		for _, p := range pairs[:min(len(pairs), pairsNamed)] {
			if p.difference() != 0 {
				view.Widest = append(view.Widest, movementBar{Name: fmt.Sprintf("%s, repetition %d", p.control.Task, p.control.Repetition), Link: p.link, value: p.difference()})
			}
		}
	}
	view.scale(m)
	return view
}

func (v *movementView) scale(m movement.Movement) {
	groups := [][]movementBar{v.Parts, v.Causes, v.Widest}
	all := slices.Concat(groups...)
	byValue := func(a, b movementBar) int { return cmp.Compare(a.value, b.value) }
	drawn := axis{float64(min(0, slices.MinFunc(all, byValue).value)), float64(max(0, slices.MaxFunc(all, byValue).value))}
	for _, group := range groups {
		for i := range group {
			bar := &group[i]
			bar.Amount, bar.Zero, bar.span = signedSpend(m.Total.Metric, bar.value), drawn.at(0), drawn.span(0, float64(bar.value))
		}
	}
}
