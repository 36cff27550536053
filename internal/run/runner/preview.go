package runner

import (
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/run/attempt"
)

// Step is one cell of a dry run.
type Step struct {
	attempt.Preview
	ID         event.AttemptID
	Task, Arm  string
	Repetition int
}

// Steps returns each cell's first attempt, in the order of the run. Of an open-ended one, it returns the first round.
func (p *Prepared) Steps() ([]Step, error) {
	run := history.New(p.Manifest, "")
	cells := run.Cells
	if p.Manifest.OpenEnded {
		cells = cells[:len(cells)/p.Manifest.Repetitions]
	}
	steps := make([]Step, len(cells))
	for i, cell := range cells {
		// What setups left is not at hand in a dry run.
		spec, task, arm := SpecOf(run, cell), *cell.Task, *cell.Arm
		task.Setup, spec.Task, spec.Arm = nil, &task, &arm
		if arm.Setup != nil {
			arm.Setup = &manifest.Setup{}
		}
		preview, err := p.host.Preview(spec, p.frozen.Inputs)
		if err != nil {
			return nil, err
		}
		steps[i] = Step{preview, cell.NextID(), cell.Task.Name, cell.Arm.Name, cell.Repetition}
	}
	return steps, nil
}
