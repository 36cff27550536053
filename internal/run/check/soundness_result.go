package check

import (
	"fmt"

	"paircheck/internal/base/opt"
)

// Flaw is why a task is not sound.
type Flaw string

// The flaws.
const (
	PassesUntouched    Flaw = "passes_untouched"
	CannotJudge        Flaw = "cannot_judge"
	SolutionFailed     Flaw = "solution_failed"
	FailsAfterSolution Flaw = "fails_after_solution"
	Flaky              Flaw = "flaky"
)

// Soundness is what the trials of one task showed.
type Soundness struct {
	// Flaw is empty if none showed.
	Flaw Flaw
	// Cause says in a sentence what happened, and Fix what to do about it.
	Cause, Fix string
	// Output is the end of what the solution or the checker printed, in the trial that showed the flaw. It is raw text.
	Output string
	// Solvable says that the checker passed after the solution, every time. It is false for a task that has none.
	Solvable bool
	// Slow says that the checker ran out of time on the untouched workspace, which counts as failing there.
	Slow bool
	// UntouchedOutput is the end of what the checker printed on the untouched workspace.
	UntouchedOutput string
}

// Sound reports whether all was proved: the checker always fails before the solution, and always passes after it.
func (r Soundness) Sound() bool { return r.Flaw == "" && r.Solvable }

func ending(status opt.Value[int]) string {
	if code, known := status.Get(); known {
		return fmt.Sprintf("exits %d", code)
	}
	return "runs out of time"
}
