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
	Name, Link                 string
	ControlAt, CandidateAt     position
	Control, Candidate, Change string
	// SolvedDiffers says that the arms did not solve it equally often, so the spend is not the whole story.
	SolvedDiffers                         bool
	Pairs, ControlSolved, CandidateSolved int
	controlSum, candidateSum              int64
}

func (t pairedTask) mean(sum int64) float64 { return float64(sum) / float64(t.Pairs) }

func (t pairedTask) difference() float64 { return t.mean(t.candidateSum - t.controlSum) }

// pair is a task and repetition in which both arms' spend counts.
type pair struct {
	control, candidate *cell.Cell
	before, after      int64
	// link opens the two side by side. It is empty if the grid does not have them.
	link string
}

func (p pair) difference() int64 { return p.after - p.before }

// pairsOf returns a candidate's pairs, the largest difference first.
func pairsOf(r report.Report, candidate string, g grid) (pairs []pair) {
	controls := map[place]*cell.Cell{}
	for i := range r.Cells {
		if c := &r.Cells[i]; c.Arm == r.Arms[0].Name {
			controls[place{c.Task, candidate, c.Repetition}] = c
		}
	}
	for i := range r.Cells {
		own := &r.Cells[i]
		control := controls[placeOf(own)]
		if control == nil || own.AfterLook {
			continue
		}
		before, beforeCounts := validSpend(r.Analysis.Metric, control)
		after, afterCounts := validSpend(r.Analysis.Metric, own)
		if beforeCounts && afterCounts {
			pairs = append(pairs, pair{control, own, before, after, g.link(control, own)})
		}
	}
	size := func(p pair) int64 { return max(p.difference(), -p.difference()) }
	slices.SortStableFunc(pairs, func(a, b pair) int { return cmp.Compare(size(b), size(a)) })
	return pairs
}

// pairedTasks sums each task's pairs. Its link is that of the first.
func pairedTasks(pairs []pair) (tasks []pairedTask) {
	indexOf := map[string]int{}
	for _, p := range pairs {
		name := p.control.Task
		if _, seen := indexOf[name]; !seen {
			indexOf[name], tasks = len(tasks), append(tasks, pairedTask{Name: name, Link: p.link})
		}
		task := &tasks[indexOf[name]]
		task.Pairs, task.controlSum, task.candidateSum = task.Pairs+1, task.controlSum+p.before, task.candidateSum+p.after
		if p.control.Solved.Or(false) {
			task.ControlSolved++
		}
		if p.candidate.Solved.Or(false) {
			task.CandidateSolved++
		}
	}
	return tasks
}

func pairedPlotOf(r report.Report, c verdict.Comparison, pairs []pair) pairedPlot {
	plot, tasks := pairedPlot{Unit: c.Metric.Info().Unit}, pairedTasks(pairs)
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
