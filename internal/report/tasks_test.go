package report_test

import (
	"slices"
	"testing"

	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/report"
)

func TestUnsolvedTasksNeedAnOutcome(t *testing.T) {
	in := input(5, 1, 80)
	// Two letters for each task: solved, failed, failed at an unknown cost, invalid or absent.
	for i, letter := range "ff" + "fs" + "ia" + "ci" + "fa" {
		c := &in.Cells[i]
		c.Status = map[rune]cell.Status{'s': cell.Valid, 'f': cell.Valid, 'c': cell.CostInvalid, 'i': cell.Invalid, 'a': cell.Absent}[letter]
		c.Solved = opt.Of(letter == 's')
		if letter == 'i' || letter == 'a' {
			c.Solved = opt.Value[bool]{}
		}
	}
	r := report.Build(in)
	if want := []string{"task-00", "task-03", "task-04"}; !slices.Equal(r.Unsolved, want) {
		t.Errorf("got %v, want %v", r.Unsolved, want)
	}
	if got := r.DescribeUnsolved(2); got != "No arm solved 3 tasks: task-00, task-03 and 1 more. The JSON report lists them all." {
		t.Error(got)
	}
}
