package validity

import (
	"paircheck/internal/analysis/verdict"
	"paircheck/internal/evidence/history"
)

// NextLook is how far a run may go before its next look, or went before it stopped at one.
type NextLook struct {
	// Cells counts from the start of the run's order.
	Cells int
	// Look is 0 in a study without looks.
	Look int
	// Stopped says why the run ends here, short of its last task. It is empty if it does not.
	Stopped string
}

// NextLookOf follows from a run's cells alone, so no one chooses where it stops.
func NextLookOf(run *history.Run) NextLook {
	m := &run.Manifest
	if !m.Analysis.Looks {
		return NextLook{Cells: len(run.Cells)}
	}
	study := verdict.Study{Analysis: m.Analysis, Complete: true}
	for _, arm := range m.Arms {
		study.Arms = append(study.Arms, verdict.Arm{Name: arm.Name})
	}
	var next NextLook
	for i, tasks := range verdict.LookSizes(m.Analysis, len(m.Tasks)) {
		next = NextLook{Cells: min(tasks*m.Repetitions*len(m.Arms), len(run.Cells)), Look: i + 1}
		if next.Cells == len(run.Cells) { // in a tiny study, an earlier look may already cover every task
			continue
		}
		for _, recorded := range run.Cells[len(study.Cells):next.Cells] {
			judged, done := Judge(run, recorded)
			if !done {
				return next
			}
			study.Cells = append(study.Cells, judged)
		}
		study.Look = next.Look
		if why, stops := verdict.Stops(study); stops {
			next.Stopped = why
			return next
		}
	}
	return next
}
