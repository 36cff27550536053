// Package check runs checkers and agents without paying: to find what would spoil a paid run, to prove that tasks are
// sound, and to check a stored run's outcomes again.
package check

import (
	"context"
	"fmt"
	"slices"

	"paircheck/internal/base/opt"
	"paircheck/internal/base/phrase"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/run/runner"
	"paircheck/internal/study"
)

// Options are the choices of one `check` command.
type Options struct {
	Parallel, Rounds int
	Pick             manifest.Pick
	// Progress takes a line at a time, from any goroutine.
	Progress func(line string)
}

type checker struct {
	Options
	Report
	// study holds the tasks and arms that can be tried, in the order of the temporary run's manifest.
	study *study.Study
	temp  *runner.TempRun
	// armsValid is false if the study's arms have a problem. The tasks are then tried with an empty arm.
	armsValid bool
	// statuses has one entry for each task of the temporary run.
	statuses []Status
}

// Study checks the study at path. An error means that its file cannot be read as a study, or that ctx ended.
func Study(ctx context.Context, path string, options Options) (Report, error) {
	loaded, err := study.LoadPicked(path, options.Pick)
	if loaded == nil {
		return Report{}, err
	}
	c := &checker{Options: options, Report: Report{Schema: Schema, Study: loaded.Name, Rounds: options.Rounds, Warnings: loaded.Warnings}}
	for _, arm := range loaded.Arms {
		c.Arms = append(c.Arms, Arm{Name: arm.Name, Status: NotTried})
	}
	c.Progress(fmt.Sprintf("Checking %s: %s and %s.", loaded.Name, phrase.Count(len(loaded.Tasks), "task"), phrase.Count(len(loaded.Arms), "arm")))
	c.salvage(ctx, *loaded, err)
	if c.temp != nil {
		defer c.temp.Close()
		c.Sandbox = opt.Of(c.temp.Manifest.Sandbox)
		// Warnings about only a part of the study would mislead.
		if len(c.Problems) == 0 {
			c.Warnings = slices.Clone(c.temp.Warnings)
		}
		if c.temp.Unisolated != nil {
			c.Warnings = append(slices.Clip(c.Warnings), c.temp.Unisolated.String())
		}
		c.proveTasks(ctx)
		if c.armsValid && ctx.Err() == nil {
			c.rehearseArms(ctx)
		}
	}
	for _, task := range loaded.Tasks {
		status := NotTried
		if at := slices.IndexFunc(c.study.Tasks, func(tried study.Task) bool { return tried.Dir == task.Dir }); at >= 0 && c.temp != nil {
			status = c.statuses[at]
		}
		c.Tasks = append(c.Tasks, Task{task.Name, status, doubtsOf(task)})
	}
	c.Warnings = slices.Concat(c.Warnings, doubtWarnings(c.Tasks))
	c.OK = len(c.Problems) == 0
	return c.Report, ctx.Err()
}
