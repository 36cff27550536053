package report

import (
	"fmt"
	"maps"
	"slices"

	"paircheck/internal/analysis/verdict"
	"paircheck/internal/base/opt"
	"paircheck/internal/base/phrase"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/evidence/manifest"
)

// unsolvedIn passes over a task without any outcome, of which nothing is known.
func unsolvedIn(cells []cell.Cell) []string {
	ended := func(c *cell.Cell, solved bool) bool {
		return c.Solved == opt.Of(solved) && (c.Status == cell.Valid || c.Status == cell.CostInvalid)
	}
	// Two passes, so that the set holds only tasks that failed once.
	unsolved := map[string]bool{}
	for i := range cells {
		if ended(&cells[i], false) {
			unsolved[cells[i].Task] = true
		}
	}
	for i := range cells {
		if ended(&cells[i], true) {
			delete(unsolved, cells[i].Task)
		}
	}
	return slices.Sorted(maps.Keys(unsolved))
}

// DescribeUnsolved names the first of the tasks that no arm solved. It is empty if there are none.
func (r Report) DescribeUnsolved(shown int) string {
	return phrase.When(len(r.Unsolved) > 0, fmt.Sprintf("No arm solved %s%s: %s.%s",
		phrase.Count(len(r.Unsolved), "task"), phrase.When(!r.Complete, " so far"), phrase.Few(r.Unsolved, shown),
		phrase.When(len(r.Unsolved) > shown, " The JSON report lists them all.")))
}

// ResumeCommand is what resumes the run, in backquotes.
func (r Report) ResumeCommand() string { return r.study.Pick.RunCommand() }

// taskNotes says how the tasks were picked, and what became of their units.
func taskNotes(study verdict.Study) (notes []string) {
	if !study.Pick.IsZero() {
		notes = append(notes, "The tasks were picked from the study's with "+study.Pick.Flags()+".")
	}
	if len(study.Units) == 0 {
		return notes
	}
	seen := map[string]bool{}
	for i := range study.Cells {
		seen[study.Cells[i].Task] = true
	}
	units := len(study.Units.Group(slices.Collect(maps.Keys(seen))))
	if units == len(seen) {
		return notes
	}
	effect := "Estimates and bounds count each unit as one task."
	if study.Analysis.Scope == manifest.ScopeSuite {
		effect = "A verdict on this exact suite counts each task, so that changes no bound."
	}
	return append(notes, "These are "+verdict.CountTasks(len(seen), units)+". "+effect)
}
