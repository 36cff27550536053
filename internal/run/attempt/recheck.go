package attempt

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
	"unicode/utf8"

	"paircheck/internal/agent"
	"paircheck/internal/base/opt"
	"paircheck/internal/base/paths"
	"paircheck/internal/evidence/event"
	"paircheck/internal/files/blob"
	"paircheck/internal/files/workspace"
)

// keepChanges stores the changes exactly, or not at all: scrubbed ones are not what the checker saw.
func (a *attempt) keepChanges(changes []workspace.Change) {
	if a.Redacted {
		return
	}
	if a.contained != nil {
		a.receipt.NoChanges = event.InContainer
		return
	}
	packed, err := workspace.Pack(a.workspace(), changes)
	switch {
	case errors.Is(err, workspace.ErrTooLarge):
		a.receipt.NoChanges = event.TooLarge
	case err != nil:
		a.receipt.NoChanges = event.Unreadable
	// Without the meter an agent has the real key, and the scrubber cannot see into an archive.
	case a.Arm.MeterOff && !utf8.Valid(packed), a.scrubber.String(string(packed)) != string(packed):
		a.receipt.NoChanges = event.MayHoldSecret
	default:
		a.packed, a.receipt.Changes = packed, a.kept(a.sink.Store(bytes.NewReader(packed)))
		// Without isolation, another workspace has another path.
		a.receipt.Inexact = workspace.HasMoreThanChanges(a.workspace(), a.began) || bytes.Contains(packed, []byte(a.folder))
	}
}

// Recheck makes an attempt's stored changes in a new workspace and returns the checker's status,
// which is unknown if it ran out of time. No agent runs.
func (h *Host) Recheck(ctx context.Context, spec Spec, changes []byte) (opt.Value[int], error) {
	a := &attempt{Host: h, Spec: spec, folder: paths.NewScratchIn(h.Scratch)}
	defer a.cleanUp()
	if err := a.redo(ctx, changes); err != nil {
		return opt.Value[int]{}, err
	}
	return a.runChecker(ctx, a.workspace(), io.Discard)
}

func (a *attempt) redo(ctx context.Context, changes []byte) error {
	encoded, err := a.Inputs.Read(a.Recipe)
	if err == nil {
		a.recipe, err = agent.DecodeRecipe(encoded)
	}
	if err := errors.Join(err, a.describe(false)); err != nil {
		return err
	}
	start := a.dir.Before()
	// git runs outside the sandbox, and would obey a repository's settings and hooks.
	for name := range start {
		if strings.EqualFold(path.Base(name), ".git") {
			return fmt.Errorf("the starting files hold %.200q, which paircheck never freezes", name)
		}
	}
	if err := a.dir.Create(ctx, a.Inputs, a.Git); err != nil {
		return err
	}
	return workspace.Apply(a.workspace(), start, changes, blob.Store{Dir: paths.NewScratchIn(a.folder)})
}
