package check

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json"

	"paircheck/internal/base/paths"
	"paircheck/internal/run/runner"
	"paircheck/internal/sandbox"
	"paircheck/internal/study"
)

// TaskOptions are the choices for a task that is in no study.
type TaskOptions struct {
	// Rounds is DefaultRounds if 0.
	Rounds int
	// Sandbox, if empty, is bubblewrap where that works and else the process level.
	Sandbox sandbox.Level
}

// singleTaskStudy holds one task. Its agent never starts.
const singleTaskStudy = `version: 1
tasks: [%s]
sandbox: %s
canary: false
repetitions: 1
prices: {none: {input: 1, output: 1}}
arms: [{name: none, agent: command, command: [sh], model: none}]
`

// ProveFolder proves the task in a folder, which it leaves as it is. Calls may run side by side.
// An error means that the folder is no valid task, or that a trial could not be run.
func ProveFolder(ctx context.Context, folder string, options TaskOptions) (Soundness, error) {
	quoted, err := json.Marshal(paths.Real(folder))
	if err != nil {
		return Soundness{}, fmt.Errorf("the path %q is not UTF-8: %w", folder, err)
	}
	// A study of its own, so that the task is read and frozen by the very code that a run uses.
	home := paths.NewScratch(paths.Real(folder))
	if err := os.Mkdir(home, 0o700); err != nil {
		return Soundness{}, err
	}
	defer func() { _ = paths.Remove(home) }()
	if err := os.WriteFile(filepath.Join(home, study.FileName), fmt.Appendf(nil, singleTaskStudy, quoted, cmp.Or(options.Sandbox, "auto")), 0o600); err != nil {
		return Soundness{}, err
	}
	single, err := study.Load(home)
	if err != nil {
		return Soundness{}, err
	}
	if len(single.Tasks) != 1 || single.Tasks[0].Dir != paths.Real(folder) {
		return Soundness{}, fmt.Errorf("%s is not a task: it has neither prompt.md nor check", folder)
	}
	temp, err := runner.NewTempRun(ctx, single, nil)
	if err != nil {
		return Soundness{}, err
	}
	defer temp.Close()
	return Prove(ctx, temp.Host, temp.Spec(0, 0), cmp.Or(options.Rounds, DefaultRounds))
}
