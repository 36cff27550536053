package check

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"paircheck/internal/analysis/validity"
	"paircheck/internal/base/opt"
	"paircheck/internal/base/paths"
	"paircheck/internal/base/phrase"
	"paircheck/internal/base/problem"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/files/blob"
	"paircheck/internal/files/workspace"
	"paircheck/internal/report/verify"
	"paircheck/internal/run/attempt"
	"paircheck/internal/sandbox"
)

// Recheck compares each recorded outcome with the checker's now, and adds what it did to the result of verifying the run.
// The first that differs is a *verify.Failure.
func Recheck(ctx context.Context, result *verify.Result) error {
	run, source := result.Run, result.Path
	if run.Manifest.Transcripts == manifest.Redacted {
		return problem.At(problem.Pos{File: source}, "a redacted run keeps neither checkers nor changes", "leave out --recheck")
	}
	// A folder may come from a stranger too, so it gets the same sandbox as a bundle.
	if err := sandbox.Bwrap.Probe(ctx); err != nil {
		return problem.New("checkers are someone else's code, and run only in isolation: "+err.Error(), sandbox.Fix(err, "Or leave out --recheck."))
	}
	folder := paths.NewScratch(paths.Real(source))
	if err := os.Mkdir(folder, 0o700); err != nil {
		return err
	}
	defer func() { _ = paths.Remove(folder) }()
	if result.Bundle != nil && !result.Bundle.WithText {
		return problem.At(problem.Pos{File: source}, "this bundle withholds the checkers and the changes",
			"ask for one exported with --with-text, or leave out --recheck")
	}
	evidence, inputs, err := result.Stores(filepath.Join(folder, "blobs"))
	if err != nil {
		return err
	}
	var private sandbox.Private
	if paths.IsFolder(source) {
		private.Folders = []string{paths.Real(source)}
	}
	host := &attempt.Host{Sandbox: sandbox.New(sandbox.Bwrap, folder, private), Scratch: folder, Inputs: inputs}
	if err := host.Sandbox.Prepare(); err != nil {
		return err
	}

	agreed, omitted := 0, map[event.Omission]int{}
	for _, recorded := range run.Attempts {
		switch receipt := recorded.Receipt; {
		case receipt == nil || receipt.Check == nil || receipt.Check.Void:
			continue
		case receipt.Changes == "":
			omitted[receipt.NoChanges]++
			continue
		}
		solved, err := recheckAttempt(ctx, host, run, recorded, evidence)
		if err != nil {
			return fmt.Errorf("attempt %s cannot be rechecked: %w", recorded.ID, err)
		}
		if was := validity.Solved(recorded); solved != was {
			return &verify.Failure{Source: source, Cause: fmt.Errorf("attempt %s (task %q, arm %q) is recorded as %s, and its checker now finds it %s",
				recorded.ID, recorded.Cell.Task.Name, recorded.Cell.Arm.Name, describeOutcome(was), describeOutcome(solved))}
		}
		agreed++
	}
	if agreed == 0 && len(omitted) > 0 {
		return problem.At(problem.Pos{File: source}, "no attempt kept its exact changes, so there is nothing to recheck", "leave out --recheck")
	}
	result.Checked = append(result.Checked, "the outcome of "+phrase.Count(agreed, "attempt")+", by running the checkers again")
	for _, why := range slices.Sorted(maps.Keys(omitted)) {
		result.NotChecked = append(result.NotChecked,
			fmt.Sprintf("the outcome of %s whose changes were not kept (%s)", phrase.Count(omitted[why], "attempt"), why))
	}
	return nil
}

func describeOutcome(solved bool) string { return phrase.When(!solved, "not ") + "solved" }

func recheckAttempt(ctx context.Context, host *attempt.Host, run *history.Run, recorded *history.Attempt, evidence blob.Store) (solved bool, err error) {
	if info, err := os.Stat(evidence.Path(recorded.Receipt.Changes)); err == nil && info.Size() > workspace.MaxPacked {
		return false, workspace.ErrTooLarge
	}
	changes, err := evidence.Read(recorded.Receipt.Changes)
	if err != nil {
		return false, err
	}
	cell := recorded.Cell
	status, err := host.Recheck(ctx, attempt.Spec{Spec: *cell.Spec, ID: recorded.ID, Task: cell.Task, Arm: cell.Arm, Git: run.Manifest.Git}, changes)
	return status == opt.Of(0), errors.Join(err, ctx.Err())
}
