package verdict

import (
	"cmp"
	"slices"

	"paircheck/internal/evidence/cell"
)

// grid arranges cells by task, repetition and arm.
type grid struct {
	arms  int
	tasks []string
	// units holds the indexes of each unit's tasks.
	units [][]int
	// cells holds block after block, each with one entry per arm. A cell that was not given is absent.
	cells []*cell.Cell
	// starts[i] is where task i begins in cells. A last entry marks the end.
	starts []int
}

var absent = cell.Cell{Status: cell.Absent}

func arrange(study Study) *grid {
	cells, arms := study.Cells, study.Arms
	g := &grid{arms: len(arms), cells: make([]*cell.Cell, 0, len(cells))}
	var byTask [][]*cell.Cell
	g.tasks, byTask = groupByTask(cells)
	g.units = study.Units.Group(g.tasks)
	g.starts = make([]int, 1, len(byTask)+1)
	for _, task := range byTask {
		slices.SortFunc(task, func(a, b *cell.Cell) int { return cmp.Compare(a.Repetition, b.Repetition) })
		for i, c := range task {
			if i == 0 || c.Repetition != task[i-1].Repetition {
				for range arms {
					g.cells = append(g.cells, &absent)
				}
			}
			for arm := range arms {
				if arms[arm].Name == c.Arm {
					g.cells[len(g.cells)-len(arms)+arm] = c
				}
			}
		}
		g.starts = append(g.starts, len(g.cells))
	}
	return g
}

// groupByTask is a counting sort. Tasks keep the order in which they first appear.
func groupByTask(cells []cell.Cell) (names []string, groups [][]*cell.Cell) {
	mostTasks := len(cells) / 2 // in a study without gaps
	indexOf := make(map[string]int, mostTasks)
	names = make([]string, 0, mostTasks)
	sizes := make([]int, 0, mostTasks)
	taskOf := make([]int, len(cells))
	task := 0
	for i := range cells {
		if name := cells[i].Task; i == 0 || name != names[task] {
			var seen bool
			task, seen = indexOf[name]
			if !seen {
				task = len(names)
				indexOf[name] = task
				names, sizes = append(names, name), append(sizes, 0)
			}
		}
		taskOf[i] = task
		sizes[task]++
	}
	groups = make([][]*cell.Cell, len(names))
	room := make([]*cell.Cell, len(cells))
	for task, size := range sizes {
		groups[task], room = room[:0:size], room[size:]
	}
	for i, task := range taskOf {
		groups[task] = append(groups[task], &cells[i])
	}
	return names, groups
}

// of returns a task's blocks, end to end.
func (g *grid) of(task int) []*cell.Cell { return g.cells[g.starts[task]:g.starts[task+1]] }
