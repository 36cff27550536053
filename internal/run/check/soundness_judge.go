package check

import (
	"fmt"
	"slices"

	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/event"
	"paircheck/internal/run/attempt"
)

// Trial is one run of the checker, with the ends of what was printed.
type Trial struct {
	attempt.Trial
	solving, checking string
}

// Output is the end of what the checker printed. It is raw text.
func (t Trial) Output() string { return t.checking }

func (t Trial) passed() bool { return t.Checker == opt.Of(0) }

// countPasses counts the passes, and returns the first trial that failed, or else the first.
func countPasses(trials []Trial) (passes int, failed Trial) {
	for _, t := range trials {
		if t.passed() {
			passes++
		}
	}
	return passes, trials[max(0, slices.IndexFunc(trials, func(t Trial) bool { return !t.passed() }))]
}

func flaky(passes, of int, where, output string) Soundness {
	return Soundness{
		Flaw: Flaky, Cause: fmt.Sprintf("the check is flaky: it passed %d of %d times %s", passes, of, where),
		Fix: "make it independent of time, order and chance, or drop the task", Output: output,
	}
}

// Judge says what the trials before the solution show, and those after it if there are any.
func Judge(before, after []Trial) Soundness {
	untouched := judgeUntouched(before)
	if untouched.Flaw != "" || len(after) == 0 {
		return untouched
	}
	solved := judgeSolved(after)
	solved.Slow = untouched.Slow
	return solved
}

func judgeUntouched(trials []Trial) Soundness {
	passes, failed := countPasses(trials)
	switch fault := slices.IndexFunc(trials, func(t Trial) bool { return event.CannotJudge(t.Checker) }); {
	case passes == len(trials):
		return Soundness{
			Flaw: PassesUntouched, Cause: "the check passes on the untouched workspace, so doing nothing solves the task",
			Fix: "make it test what the prompt asks for", Output: failed.checking,
		}
	case passes > 0:
		return flaky(passes, len(trials), "on the untouched workspace", failed.checking)
	// In a run this would void the cells that fail, and keep those that pass.
	case fault >= 0:
		return Soundness{
			Flaw: CannotJudge, Cause: fmt.Sprintf("the check %s on the untouched workspace, which means that it could not judge", ending(trials[fault].Checker)),
			Fix: "install what it needs where the sandbox can see it; if the missing file is the agent's to write, exit 1, or write a reward of 0 where a reward file decides", Output: trials[fault].checking,
		}
	}
	return Soundness{Slow: slices.ContainsFunc(trials, func(t Trial) bool { return !t.Checker.Known() })}
}

// judgeSolved lets the checker alone decide: a solution's own status only explains a failure.
func judgeSolved(trials []Trial) Soundness {
	switch passes, failed := countPasses(trials); {
	case passes == len(trials):
		return Soundness{Solvable: true}
	case failed.Solution != opt.Of(0):
		return Soundness{
			Flaw: SolutionFailed, Cause: fmt.Sprintf("the solution %s, and the check then %s", ending(failed.Solution), ending(failed.Checker)),
			Fix: "correct the solution; like an agent, it sees the workspace and not the task's folder", Output: failed.solving,
		}
	case passes > 0:
		return flaky(passes, len(trials), "after the solution", failed.checking)
	default:
		fix := "correct the check or the solution; a check without the network needs `setup` or the image to bring what it uses"
		if !failed.Checker.Known() {
			fix = "raise check_timeout in task.yaml or task.yml (verifier.timeout_sec in task.toml), or make the check faster"
		}
		return Soundness{Flaw: FailsAfterSolution, Cause: fmt.Sprintf("the check %s after the solution", ending(failed.Checker)), Fix: fix, Output: failed.checking}
	}
}
