package check

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/go-json-experiment/json"

	"paircheck/internal/base/paths"
	"paircheck/internal/run/attempt"
	"paircheck/internal/run/runner"
	"paircheck/internal/sandbox"
	"paircheck/internal/study"
)

// Loader freezes tasks that are in no study, for one host, so that they share what their setups installed.
// Its methods may be called side by side. Close it after use.
type Loader struct {
	// Sandbox, if empty, is bubblewrap where that works and else the process level.
	Sandbox sandbox.Level

	mutex sync.Mutex
	temp  *runner.TempRun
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

// Load freezes the task in a folder, which it leaves as it is. notice, if set, is told when its setup must be run.
func (l *Loader) Load(ctx context.Context, folder string, notice func(string)) (*attempt.Host, attempt.Spec, error) {
	// A study of its own, so that the task is read and frozen by the very code that a run uses.
	home := paths.NewScratch(paths.Real(folder))
	defer func() { _ = paths.Remove(home) }()
	single, err := l.studyOf(folder, home)
	if err != nil {
		return nil, attempt.Spec{}, err
	}
	temp, err := l.open(ctx, single, notice)
	if err != nil {
		return nil, attempt.Spec{}, err
	}
	spec, err := temp.Add(ctx, single, notice)
	return temp.Host, spec, err
}

func (l *Loader) open(ctx context.Context, first *study.Study, notice func(string)) (_ *runner.TempRun, err error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.temp == nil {
		l.temp, err = runner.NewTempRun(ctx, first, notice)
		if err != nil {
			return nil, err
		}
		l.temp.Host.IdleBytes = 128 << 20 // a task is soon done with
	}
	return l.temp, nil
}

func (l *Loader) Close() {
	if l.temp != nil {
		l.temp.Close()
	}
}

func (l *Loader) studyOf(folder, home string) (*study.Study, error) {
	quoted, err := json.Marshal(paths.Real(folder))
	if err != nil {
		return nil, fmt.Errorf("the path %q is not UTF-8: %w", folder, err)
	}
	if err := os.Mkdir(home, 0o700); err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(home, study.FileName), fmt.Appendf(nil, singleTaskStudy, quoted, cmp.Or(l.Sandbox, "auto")), 0o600); err != nil {
		return nil, err
	}
	single, err := study.Load(home)
	if err == nil && (len(single.Tasks) != 1 || single.Tasks[0].Dir != paths.Real(folder)) {
		err = fmt.Errorf("%s is not a task: it has neither prompt.md nor check", folder)
	}
	return single, err
}
