package report

import (
	"slices"

	"paircheck/internal/analysis/reconcile"
	"paircheck/internal/analysis/review"
	"paircheck/internal/evidence/history"
)

// applyAddenda adds what reviews and the provider's exports show.
func applyAddenda(run *history.Run, input *Input) {
	if len(run.Addenda) == 0 {
		return
	}
	scored := review.Of(run, input.Cells)
	for i := 1; i < len(input.Arms); i++ {
		input.Arms[i].Review = scored.Outcome(i, input.Look)
		if scored.Rescued(i, input.Look) {
			input.Arms[i].Review.Summary += "; it " + review.Rescue
		}
	}
	standing := reconcile.Judge(run, reconcile.Recorded(run))
	input.Billed = standing.NotBilled == ""
	input.Notes = slices.Concat(input.Notes, scored.Notes(input.Look), standing.Notes())
}
