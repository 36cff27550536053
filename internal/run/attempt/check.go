package attempt

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json"

	"paircheck/internal/base/opt"
	"paircheck/internal/base/paths"
	"paircheck/internal/evidence/event"
	"paircheck/internal/files/tree"
	"paircheck/internal/files/workspace"
	"paircheck/internal/sandbox"
)

// StrictFile lies beside a check whose only outcomes are 0 and 1. Any other ending is then a fault.
const StrictFile = "check.strict"

// judge records what the agent changed and runs the checker. The agent's processes are gone by now.
func (a *attempt) judge(ctx context.Context, box *sandbox.Box) error {
	// Writing the empty tree makes the workspace a readable folder again, whatever the agent left there.
	if err := a.write("", a.workspace()); err != nil {
		return err
	}
	if a.contained.inImage() {
		a.keepChanges(nil)
		a.keepImageDiff(ctx, box)
	} else {
		changes := a.dir.Changes()
		a.keepChanges(changes)
		if diff := workspace.Diff(a.workspace(), changes, a.Inputs); len(diff) > 0 {
			a.receipt.Diff = a.keepText(bytes.NewReader(diff))
		}
	}
	if err := a.handOver(ctx, box); err != nil {
		return err
	}
	printed, err := a.newOutput()
	if err != nil {
		return err
	}
	defer printed.close()

	var check event.Check
	begun := time.Now()
	check.ExitCode, err = a.runChecker(ctx, a.workspace(), printed.piped())
	if err != nil {
		return err
	}
	check.Millis, check.Output = time.Since(begun).Milliseconds(), a.keepText(printed.content())
	check.NoOutcome = event.CannotJudge(check.ExitCode) && a.contained != nil && a.contained.PlainFaults
	if code := check.ExitCode.Or(-1); code != 0 && code != 1 && !check.NoOutcome {
		files, err := tree.Load(a.Inputs, a.Task.Checker)
		if err != nil {
			return err
		}
		_, check.NoOutcome = files[StrictFile]
	}
	// An agent can make a sound checker exit 127, by deleting a script, say. That is a failure, not a fault.
	if event.CannotJudge(check.ExitCode) && !check.NoOutcome {
		if a.contained != nil {
			a.contained.snapshot = ""
		}
		untouched := a.dir
		untouched.Path = paths.NewScratchIn(a.folder)
		untouched.Repository = "" // an image's workspace has none to copy
		if err := untouched.Create(ctx, a.Inputs, a.Git); err != nil {
			return err
		}
		check.Untouched, err = a.runChecker(ctx, untouched.Path, io.Discard)
		if err != nil {
			return err
		}
	}
	a.receipt.Check = &check
	return nil
}

// placeTests undoes the agent's changes to what the task restores, and lays the hidden files over the workspace.
func (a *attempt) placeTests(folder string) error {
	dir := a.dir
	dir.Path = folder
	hidden, err := tree.Load(a.Inputs, a.Task.Hidden)
	if err != nil {
		return err
	}
	if a.Task.Restore != "" {
		var patterns paths.Patterns
		encoded, err := a.Inputs.Read(a.Task.Restore)
		if err := errors.Join(err, json.Unmarshal(encoded, &patterns)); err != nil {
			return err
		}
		if err := dir.Restore(patterns, a.Inputs); err != nil {
			return err
		}
	}
	return dir.Replace(hidden, a.Inputs)
}

// runChecker returns the checker's status, which is unknown if it ran out of time.
// Its files are written only now, to a new folder, so nothing that the agent left can stand in for them.
func (a *attempt) runChecker(ctx context.Context, workspace string, printed io.Writer) (opt.Value[int], error) {
	folder := paths.NewScratchIn(a.folder)
	files := filepath.Join(folder, "task")
	box := a.box(folder, workspace)
	a.containChecker(box)
	defer box.Close()
	if err := errors.Join(a.placeTests(workspace), a.write(a.Task.Checker, files), a.copySetupHome(box.HostHome())); err != nil {
		return opt.Value[int]{}, err
	}
	argv := []string{box.Mount(files, sandbox.Inputs+"/task") + "/check"}
	exit, err := box.Run(ctx, sandbox.Command{Argv: argv, Stdout: printed, Stderr: printed, Timeout: time.Duration(a.Task.CheckTimeout)})
	if _, unstarted := errors.AsType[*sandbox.StartError](err); unstarted {
		const notFound = 127 // as a shell would say
		_, err = fmt.Fprintln(printed, "paircheck:", err)
		return opt.Of(notFound), err
	}
	if err != nil || exit.Stopped {
		return opt.Value[int]{}, errors.Join(err, ctx.Err())
	}
	return opt.Of(exit.Code), nil
}
