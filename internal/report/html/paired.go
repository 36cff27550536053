package html

import (
	"cmp"
	"math"
	"slices"

	"paircheck/internal/analysis/verdict"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/report"
)

const (
	// A plot shows this many tasks at once, and folds the next ones away.
	openTasks = 16
	// plottedRows bounds the rows of all the comparisons' plots together.
	plottedRows = 1500
)

// pairedPlot sets each task's spend in the two arms side by side.
type pairedPlot struct {
	Unit, Top        string
	Open, Folded     []pairedTask
	Less, More, Same int
	Unplotted        int
}

type pairedTask struct {
	Name                       string
	ControlAt, CandidateAt     position
	Control, Candidate, Change string
	// SolvedDiffers says that the arms did not solve it equally often, so the spend is not the whole story.
	SolvedDiffers                         bool
	Pairs, ControlSolved, CandidateSolved int
	controlSum, candidateSum              int64
}

func (t pairedTask) mean(sum int64) float64 { return float64(sum) / float64(t.Pairs) }

func (t pairedTask) difference() float64 { return t.mean(t.candidateSum - t.controlSum) }

// pairedTasks sums, for each task, the repetitions in which both arms' spend counts.
func pairedTasks(cells []cell.Cell, c verdict.Comparison) (tasks []pairedTask) {
	type block struct {
		task       string
		repetition int
	}
	controls, indexOf := map[block]*cell.Cell{}, map[string]int{}
	for i := range cells {
		if cells[i].Arm == c.Control {
			controls[block{cells[i].Task, cells[i].Repetition}] = &cells[i]
		}
	}
	for i := range cells {
		candidate := &cells[i]
		control := controls[block{candidate.Task, candidate.Repetition}]
		if candidate.Arm != c.Candidate || control == nil {
			continue
		}
		before, beforeCounts := validSpend(c.Metric, control)
		after, afterCounts := validSpend(c.Metric, candidate)
		if !beforeCounts || !afterCounts {
			continue
		}
		if _, seen := indexOf[candidate.Task]; !seen {
			indexOf[candidate.Task], tasks = len(tasks), append(tasks, pairedTask{Name: candidate.Task})
		}
		task := &tasks[indexOf[candidate.Task]]
		task.Pairs, task.controlSum, task.candidateSum = task.Pairs+1, task.controlSum+before, task.candidateSum+after
		if control.Solved.Or(false) {
			task.ControlSolved++
		}
		if candidate.Solved.Or(false) {
			task.CandidateSolved++
		}
	}
	return tasks
}

func pairedPlotOf(r report.Report, c verdict.Comparison) pairedPlot {
	plot, tasks := pairedPlot{Unit: c.Metric.Info().Unit}, pairedTasks(r.Cells, c)
	for _, task := range tasks {
		switch difference := task.difference(); {
		case difference < 0:
			plot.Less++
		case difference > 0:
			plot.More++
		default:
			plot.Same++
		}
	}
	slices.SortStableFunc(tasks, func(a, b pairedTask) int { return cmp.Compare(math.Abs(b.difference()), math.Abs(a.difference())) })
	plot.Unplotted = max(0, len(tasks)-max(openTasks, plottedRows/len(r.Comparisons)))
	tasks = tasks[:len(tasks)-plot.Unplotted]
	var drawn axis
	for _, task := range tasks {
		drawn.high = max(drawn.high, task.mean(task.controlSum), task.mean(task.candidateSum))
	}
	write := func(amount float64) string { return c.Metric.Info().Format(int64(math.Round(amount))) }
	for i := range tasks {
		task := &tasks[i]
		before, after := task.mean(task.controlSum), task.mean(task.candidateSum)
		task.ControlAt, task.CandidateAt, task.Control, task.Candidate = drawn.at(before), drawn.at(after), write(before), write(after)
		task.SolvedDiffers = task.ControlSolved != task.CandidateSolved
		if before > 0 {
			task.Change = ratioScale.Change(after/before, verdict.Nearest)
		}
	}
	open := min(openTasks, len(tasks))
	plot.Top, plot.Open, plot.Folded = write(drawn.high), tasks[:open], tasks[open:]
	return plot
}
