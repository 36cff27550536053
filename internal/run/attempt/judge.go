package attempt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"paircheck/internal/base/opt"
	"paircheck/internal/base/paths"
	"paircheck/internal/base/problem"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/evidence/event"
	"paircheck/internal/sandbox"
)

const (
	// checkTries is how often a check is tried while something keeps disturbing it.
	checkTries = 4
	checkPause = 200 * time.Millisecond
)

// judge gives the receipt its check. Where the work is stored it first says so, and may then leave the check for later.
func (a *attempt) judge(ctx context.Context) {
	if a.packed != nil {
		unchecked := a.receipt
		a.fail(a.sink.Emit(event.Event{Attempt: a.ID, Unchecked: &unchecked}))
		a.Unchecked = &unchecked
	}
	if !a.canRebuild() {
		ctx = context.WithoutCancel(ctx) // no later check would be as good as this one
	}
	if a.fatal == nil {
		a.receipt.Check = a.check(ctx, false)
	}
}

// canRebuild reports whether a new workspace can be made just as the agent left it.
func (a *attempt) canRebuild() bool { return a.packed != nil && !a.receipt.Inexact }

// checkLater checks work that an earlier call stored.
func (a *attempt) checkLater(ctx context.Context, link Link) {
	a.receipt = *a.Unchecked
	packed, err := link.Changes()
	if err == nil {
		a.packed, err = packed, a.redo(ctx, packed)
	}
	_, unfit := a.checkFolders()
	switch {
	case err == nil:
		a.receipt.Check = a.check(ctx, true)
	case unfit != nil || ctx.Err() != nil:
		a.fail(unfit)
	default:
		a.receipt.Check = &event.Check{Void: true, Later: true, Reran: event.MachineError, Output: a.keepText(strings.NewReader(err.Error()))}
	}
}

// check runs the checker until nothing disturbs it. It returns nil if the check is left for later.
// A pass always stands. A failure stands only if the checker saw the files as the agent left them.
func (a *attempt) check(ctx context.Context, later bool) *event.Check {
	var reran event.Fault
	for try := 1; ; try++ {
		c, err := a.tryCheck(ctx, try > 1)
		fault := a.disturbance(c, err)
		c.Reran, c.Later = reran, later
		switch passed := err == nil && c.ExitCode == opt.Of(0); {
		case !passed && ctx.Err() != nil:
			return nil
		case passed || fault == "":
			exact := try == 1 && !later || a.canRebuild() || a.contained.inImage() && !a.contained.shared()
			c.Void, c.NoOutcome = !passed && !exact, c.NoOutcome || err != nil
			return &c.Check
		}
		reran, c.Reran = fault, fault
		lasting, unfit := a.checkFolders()
		if unfit != nil {
			c.Reran = lasting
			return a.giveUp(c, unfit)
		}
		if down := a.engineDown(ctx, err); down != nil {
			c.Reran = event.MachineError
			return a.giveUp(c, down)
		}
		// What was running in the agent's container is gone with it.
		if err != nil && a.contained.shared() {
			c.Void = true
			return &c.Check
		}
		if try == checkTries {
			return a.keepsFailing(ctx, c, err)
		}
		time.Sleep(time.Duration(try) * checkPause)
	}
}

// tryCheck runs the checker once, and keeps what it printed. With again, an earlier run may have changed the workspace.
func (a *attempt) tryCheck(ctx context.Context, again bool) (c checked, err error) {
	site := a
	if again && a.canRebuild() {
		site = &attempt{Host: a.Host, Spec: a.Spec, folder: paths.NewScratchIn(a.folder)}
		err = site.redo(ctx, a.packed)
	}
	if err == nil {
		c, err = site.checkOnce(ctx)
	}
	if c.printed != nil {
		defer c.printed.close()
	}
	if err != nil {
		c.Output = a.keepText(strings.NewReader(err.Error()))
	} else {
		c.Output = a.keepText(c.printed.content())
	}
	return c, err
}

// disturbance returns what, other than the agent's work, may have decided a run of the checker.
func (a *attempt) disturbance(c checked, err error) event.Fault {
	fault, _ := a.monitor.take()
	_, sandboxFailed := errors.AsType[sandbox.Failure](err)
	switch fault = cmp.Or(fault, faultOf(err)); {
	case fault != "":
		return fault
	case sandboxFailed || event.Killed(c.ExitCode):
		return event.CheckerKilled
	case c.exit.Suspended:
		return event.Suspended
	}
	return ""
}

// keepsFailing settles a check that was disturbed at every try.
func (a *attempt) keepsFailing(ctx context.Context, c checked, err error) *event.Check {
	if err != nil || c.Reran != event.CheckerKilled && c.Reran != event.Suspended {
		cause := cmp.Or(err, errors.New(cell.Interrupted.With(string(c.Reran)).Meaning()))
		return a.giveUp(c, problem.New(fmt.Sprintf("the check of task %q cannot be run: %v", a.Task.Name, cause), "put that right"))
	}
	// A checker may end itself with a signal when the task is not solved, and the agent's code may bring a kill on it.
	if !c.exit.Signalled || c.exit.Code != event.KilledCode {
		return &c.Check
	}
	c.Untouched, err = a.checkUntouched(ctx)
	switch {
	case ctx.Err() != nil:
		return nil
	case err == nil && c.Untouched != c.ExitCode:
		return &c.Check
	case c.Later:
		c.NoOutcome = true
		return &c.Check
	}
	return a.giveUp(c, problem.New(fmt.Sprintf("something keeps killing the check of task %q, even on the untouched workspace", a.Task.Name),
		"look for a lack of memory, and try a lower -j"))
}

// giveUp stops the machine. Stored work gets one more check later, or any number if it is the folders that keep vanishing.
func (a *attempt) giveUp(c checked, cause error) *event.Check {
	a.fail(cause)
	if a.packed != nil && (!c.Later || c.Reran == event.FoldersGone) {
		return nil
	}
	c.Void = true
	return &c.Check
}
