package html

import (
	"cmp"
	"fmt"
	"slices"

	"paircheck/internal/base/group"
	"paircheck/internal/base/phrase"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/report"
	"paircheck/internal/report/inspect"
)

// gridCells bounds the grid, since a CSV may have a million cells.
const gridCells = 10_000

// grid has a row for each task and a column for each arm.
type grid struct {
	Rows []gridRow
	// Unlisted counts the tasks beyond the bound.
	Unlisted int
	// cells is in the order of the marks' indexes.
	cells   []cell.Cell
	indexes map[place]int
}

type place struct {
	task, arm  string
	repetition int
}

func placeOf(c *cell.Cell) place { return place{c.Task, c.Arm, c.Repetition} }

// link returns the address of two cells side by side. It is empty unless the grid has both.
func (g grid) link(control, candidate *cell.Cell) string {
	left, hasLeft := g.indexes[placeOf(control)]
	right, hasRight := g.indexes[placeOf(candidate)]
	return phrase.When(hasLeft && hasRight, fmt.Sprintf("#pair-%d-%d", left, right))
}

type gridRow struct {
	// Link opens the task's first pair.
	Task, Link string
	Arms       []gridBox
}

type gridBox struct {
	Marks   []mark
	Reasons []cell.Reason
}

// mark is a cell's link. Its sign says what its colour says.
type mark struct {
	Index, Repetition int
	Kind, Sign, Label string
}

func markOf(c cell.Cell, index int) mark {
	m := mark{Index: index, Repetition: c.Repetition, Kind: "unsolved", Sign: "✗", Label: inspect.Standing(c)}
	if c.Solved.Or(false) {
		m.Kind, m.Sign = "solved", "✓"
	}
	switch c.Status {
	case cell.CostInvalid:
		m.Kind, m.Sign = "costless", m.Sign+"?"
	case cell.Invalid:
		m.Kind, m.Sign = "invalid", "!"
	case cell.Absent:
		m.Kind, m.Sign = "absent", "–"
	case cell.Valid:
	}
	return m
}

func gridOf(r report.Report) grid {
	g, column := grid{indexes: map[place]int{}}, map[string]int{}
	for i, arm := range r.Arms {
		column[arm.Name] = i
	}
	for _, cells := range tasksOf(r.Cells) {
		if g.Unlisted > 0 || len(g.cells)+len(cells) > gridCells {
			g.Unlisted++
			continue
		}
		row := gridRow{Task: cells[0].Task, Arms: make([]gridBox, len(r.Arms))}
		for _, c := range cells {
			box := &row.Arms[column[c.Arm]]
			g.indexes[placeOf(&c)] = len(g.cells)
			box.Marks, g.cells = append(box.Marks, markOf(c, len(g.cells))), append(g.cells, c)
			box.Reasons = report.Codes(append(box.Reasons, c.Reasons...))
		}
		if len(r.Arms) > 1 {
			first := cell.Cell{Task: row.Task, Repetition: cells[0].Repetition}
			control, candidate := first, first
			control.Arm, candidate.Arm = r.Arms[0].Name, r.Arms[1].Name
			row.Link = g.link(&control, &candidate)
		}
		g.Rows = append(g.Rows, row)
	}
	return g
}

// tasksOf groups cells by task. Tasks with an invalid cell come first, so that none is lost in a long list.
func tasksOf(cells []cell.Cell) [][]cell.Cell {
	var withReasons, sound [][]cell.Cell
	for _, task := range group.By(cells, func(c cell.Cell) string { return c.Task }) {
		slices.SortStableFunc(task, func(a, b cell.Cell) int { return cmp.Compare(a.Repetition, b.Repetition) })
		if slices.ContainsFunc(task, func(c cell.Cell) bool { return len(c.Reasons) > 0 }) {
			withReasons = append(withReasons, task)
		} else {
			sound = append(sound, task)
		}
	}
	return append(withReasons, sound...)
}
