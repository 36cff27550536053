package bench

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"paircheck/internal/base/clip"
	"paircheck/internal/base/lazy"
	"paircheck/internal/base/problem"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/interop/contextguard"
	"paircheck/internal/run/runner"
	"paircheck/internal/study"
)

// An exit status cannot tell a wrong answer from a check that lacks something in the sandbox, so these match its output.
var (
	noNetwork = lazy.Regexp(`(?i)temporary failure in name resolution|could not resolve host|network is unreachable|EAI_AGAIN|ENETUNREACH|dial tcp: lookup |UnknownHostException`)
	inHome    = lazy.Regexp(`/home/agent/`)
	noFile    = lazy.Regexp(`(?i)no such file|not found|ENOENT|cannot open|can't open|does not exist`)
)

// missingResource says what a failed check's output shows it to have lacked, if anything.
func missingResource(printed []byte) string {
	for line := range bytes.Lines(printed) {
		switch {
		case noNetwork().Match(line):
			return "needs the network: " + contextguard.Note(string(line))
		case inHome().Match(line) && noFile().Match(line):
			return "needs a file from your HOME: " + contextguard.Note(string(line))
		}
	}
	return ""
}

// tryCommands runs each distinct success_command on the untouched project, and refuses those that could never pass.
func tryCommands(ctx context.Context, loaded *study.Study, targets []contextguard.Target) error {
	var tasks []contextguard.Task
	for _, target := range targets {
		task := target.Task
		if task.FixtureTree == "" && !slices.ContainsFunc(tasks, func(other contextguard.Task) bool {
			return other.SuccessCommand == task.SuccessCommand && other.SuccessCwd == task.SuccessCwd
		}) {
			tasks = append(tasks, task)
		}
	}
	if tasks == nil {
		return nil
	}
	temp, err := runner.NewTempRun(ctx, loaded, func(string) {})
	if err != nil {
		return err
	}
	defer temp.Close()
	var problems problem.List
	for _, task := range tasks {
		at := slices.IndexFunc(temp.Manifest.Tasks, func(frozen manifest.Task) bool { return frozen.Name == contextguard.NativeName(task.ID) })
		printed := clip.Writer{Limit: 1 << 20}
		trial, err := temp.Host.Try(ctx, temp.Spec(at, 0), nil, &printed, nil)
		if err != nil {
			return err
		}
		_, tail := printed.Ends()
		if lack := missingResource(tail); lack != "" && trial.Checker.Or(1) != 0 {
			problems.Add(problem.New(fmt.Sprintf("task %s: a check has a fresh HOME and no network, and this success_command %s", task.ID, lack),
				"put what it needs in the project, or convert the suite with `paircheck init --from` and give the task a `setup`; if that line is harmless, add --trust-checks"))
		}
	}
	return problems.Err()
}
