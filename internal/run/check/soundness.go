package check

import (
	"context"
	"io"

	"paircheck/internal/run/attempt"
	"paircheck/internal/sandbox"
)

// A task is sound if its checker fails on the untouched workspace and passes after the solution, every time.
// Trials run as a run's attempts do, without an agent.

// DefaultRounds is how often a checker runs on each side of the solution.
const DefaultRounds = 3

// Prove tries a frozen task so many times untouched and then solved, each time in a new workspace.
// It stops at the first side that shows a flaw. An error means that a trial could not be run.
func Prove(ctx context.Context, host *attempt.Host, spec attempt.Spec, rounds int) (Soundness, error) {
	trials, err := repeat(ctx, host, spec, false, rounds)
	if err != nil {
		return Soundness{}, err
	}
	before := judgeUntouched(trials)
	if before.Flaw != "" || spec.Task.Solution == "" {
		return before, nil
	}
	trials, err = repeat(ctx, host, spec, true, rounds)
	if err != nil {
		return Soundness{}, err
	}
	after := judgeSolved(trials)
	after.Slow, after.UntouchedOutput = before.Slow, before.UntouchedOutput
	return after, nil
}

func repeat(ctx context.Context, host *attempt.Host, spec attempt.Spec, solve bool, rounds int) ([]trial, error) {
	var trials []trial
	for range max(rounds, 1) {
		var solved, checked sandbox.Tail
		var solving io.Writer
		if solve {
			solving = &solved
		}
		statuses, err := host.Try(ctx, spec, solving, &checked)
		if err != nil {
			return nil, err
		}
		last := trial{statuses, solved.String(), checked.String()}
		trials = append(trials, last)
		// The task is flawed by now, and waiting again would only rename the flaw.
		tooSlow := solve && !last.passed() && (!last.Solution.Known() || !last.Checker.Known())
		if tooSlow || last.passed() != trials[0].passed() {
			break
		}
	}
	return trials, nil
}
