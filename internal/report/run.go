package report

import (
	"cmp"
	"slices"
	"sort"

	"paircheck/internal/analysis/movement"
	"paircheck/internal/analysis/reconcile"
	"paircheck/internal/analysis/review"
	"paircheck/internal/analysis/validity"
	"paircheck/internal/analysis/verdict"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/evidence/usage"
)

// FromRun returns all that a run's report depends on.
func FromRun(run *history.Run) Input {
	m := &run.Manifest
	input := Input{
		Study: verdict.Study{
			Analysis: m.Analysis, Cells: make([]cell.Cell, len(run.Cells)), Complete: run.Sealed, Evidence: evidenceOf(m), Manifest: run.ManifestHash,
			Units: m.Units(), Tags: map[string][]string{}, Pick: m.Pick,
		},
		Name: m.Study, Head: run.SealHash, Sandbox: m.Sandbox, Notes: runNotes(run), Diagnostics: diagnosticsOf(run),
		Spent: usage.Amount{Tokens: opt.Of(run.Spent.Tokens), USD: run.Spent.Dollars()}, InFlight: opt.Of(inFlight(run)),
	}
	for _, task := range m.Tasks {
		input.Tags[task.Name] = task.Tags
	}
	for _, recorded := range run.Cells {
		input.AttemptCap = max(input.AttemptCap, recorded.Spec.Limits.USD.Or(0))
	}
	input.Gates = gatesOf(run)
	input.Unknown, input.GatewayCosts = opt.Of(unknownOf(run)), gatewayCostsOf(run)
	input.Notes = slices.Concat(spendNotes(run, input), gateNotes(input.Gates), input.Notes)
	usesCache := movement.UsesCache(run.Attempts)
	for i, recorded := range run.Cells {
		input.Cells[i], _ = validity.Judge(run, recorded)
		if input.Cells[i].Status == cell.Valid {
			input.Cells[i].Shape = shapeOf(run, recorded, usesCache)
		}
	}
	progress := validity.ProgressOf(run)
	markUnjudged(run, progress, input.Cells)
	input.Breakdown = breakdownOf(run, markUnknownSpend(input.Cells, m.Analysis.Metric))
	input.Notes = append(progress.Explain(), input.Notes...)
	position, replayed := map[string]int{}, validity.Replayed(run)
	for i, arm := range m.Arms {
		input.Arms, position[arm.Name] = append(input.Arms, describeArm(run, i, input.Cells)), i
		input.Arms[i].Replayed = replayed[arm.Name]
		input.Arms[i].Look, input.Arms[i].Stopped = progress.Study.Arms[i].Look, progress.Study.Arms[i].Stopped
	}
	if m.OpenEnded {
		input.Cells = input.Cells[:reached(run, progress)]
	}
	applyAddenda(run, &input)
	slices.SortFunc(input.Cells, func(a, b cell.Cell) int {
		return cmp.Or(cmp.Compare(a.Task, b.Task), a.Repetition-b.Repetition, position[a.Arm]-position[b.Arm])
	})
	return input
}

// markUnjudged marks the cells that count against neither arm. It takes them in the run's order.
func markUnjudged(run *history.Run, progress *validity.Progress, cells []cell.Cell) {
	for i, recorded := range run.Cells {
		c := &cells[i]
		c.AfterLook = progress.AfterLook(recorded)
		c.Pending = c.AfterLook || progress.Wants(recorded) && (c.Pending || !progress.Allows(recorded))
	}
}

// reached counts the cells up to the end of the last block that has begun. The rest of a ceiling was never planned.
func reached(run *history.Run, progress *validity.Progress) int {
	blocks := progress.Blocks()
	for _, attempt := range run.Attempts {
		blocks = max(blocks, attempt.Cell.Block+1)
	}
	return sort.Search(len(run.Cells), func(i int) bool { return run.Cells[i].Block >= blocks })
}

func evidenceOf(m *manifest.Manifest) verdict.Evidence {
	switch {
	case m.Rehearsal:
		return verdict.Rehearsal
	case slices.ContainsFunc(m.Arms, func(arm manifest.Arm) bool { return arm.MeterOff }):
		return verdict.SelfReported
	}
	return verdict.Metered
}

// applyAddenda adds what reviews and the provider's exports show.
func applyAddenda(run *history.Run, input *Input) {
	if len(run.Addenda) == 0 {
		return
	}
	scored := review.Of(run, input.Cells)
	for i := 1; i < len(input.Arms); i++ {
		input.Arms[i].Review = scored.Outcome(i, input.Arms[i].Look)
		if scored.Rescued(i, input.Arms[i].Look) {
			input.Arms[i].Review.Summary += "; it " + review.Rescue
		}
	}
	reconciled := reconcile.Judge(run, reconcile.Recorded(run))
	input.Billed = reconciled.NotBilled == ""
	input.Notes = slices.Concat(input.Notes, scored.Notes(input.Arms), reconciled.Notes())
}
