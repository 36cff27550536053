// Package attempt runs one attempt, from a spec of content hashes to a receipt.
// It knows nothing of where inputs came from or where events go.
package attempt

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"paircheck/internal/agent"
	"paircheck/internal/agent/known"
	"paircheck/internal/agent/outline"
	"paircheck/internal/base/digest"
	"paircheck/internal/base/paths"
	"paircheck/internal/base/redact"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/evidence/part"
	"paircheck/internal/evidence/price"
	"paircheck/internal/evidence/usage"
	"paircheck/internal/files/blob"
	"paircheck/internal/files/tree"
	"paircheck/internal/files/workspace"
	"paircheck/internal/provider/meter"
	"paircheck/internal/provider/wire"
	"paircheck/internal/sandbox"
)

// Spec is everything that decides an attempt.
type Spec struct {
	manifest.Spec
	ID     event.AttemptID
	Task   *manifest.Task
	Arm    *manifest.Arm
	Git    bool
	Prices price.Table
	// Redacted keeps no free text.
	Redacted bool
	// Unjudged skips the checker, for a canary.
	Unjudged bool
	// Solving says that the task's solution will run in the agent's box.
	Solving bool
	// OtherPrompt, if set, is asked in the place of the frozen prompt.
	OtherPrompt string
	// Verbose is as in agent.Env. It also reports failures that a paid attempt lets pass.
	Verbose bool
	// Unchecked, if set, is the receipt of this attempt, of which only the check is left to do.
	Unchecked *event.Receipt
}

// Link is how an attempt reaches its provider. It stays out of the spec because it holds the key.
type Link struct {
	Upstream meter.Upstream
	// Retries is how often the meter asks again for one request.
	Retries int
	// Reserve and Typical are as in meter.Config.
	Reserve func(usage.Spend) meter.Totals
	Typical usage.Spend
	// Changes reads those of Spec.Unchecked.
	Changes func() ([]byte, error)
	// Placed is told where the agent will work, before it starts. It may be nil.
	Placed func(outline.Place)
	// Opened is told of the first main request. It may be nil.
	Opened func(wire.Request, []part.Phrase)
}

// Sink takes an attempt's evidence. Each method returns once that is durable.
type Sink interface {
	Emit(event.Event) error
	Store(io.Reader) (digest.Hash, error)
}

// Host is a machine's means of running attempts.
type Host struct {
	Sandbox *sandbox.Sandbox
	Scratch string
	// Programs holds the agents' installations, and Inputs the rest.
	Inputs, Programs blob.Store
	// Secrets are scrubbed from all that is kept.
	Secrets []string
	// Guard watches the agents' executables.
	Guard     Guard
	Transport http.RoundTripper
	// StudyDir is what an arm's relative mounts are relative to.
	StudyDir string
	// IdleBytes, unless it is 0, bounds what is kept of workspaces for later attempts.
	IdleBytes int64

	shared    sharedTrees
	bases     bases
	images    images
	variables variables
}

// Scrub takes the host's secrets, and known kinds of secret, out of text that is to be printed.
func (h *Host) Scrub(text string) string { return redact.New(h.Secrets...).String(text) }

// attempt is one run of Host.Run.
type attempt struct {
	*Host
	Spec
	sink    Sink
	adapter agent.Adapter
	recipe  agent.Recipe
	prompt  string
	dir     workspace.Dir
	layers  sandbox.Layers
	home    home
	base    *base
	// contained is nil unless the task has an image.
	contained *contained
	// inventory is the arm's pinned tool.
	inventory    tree.Tree
	scrubber     *redact.Scrubber
	folder       string
	receipt      event.Receipt
	monitor      *monitor
	hasWorkspace atomic.Bool
	// began is when the agent was started, and packed holds its changes if they were stored.
	began  time.Time
	packed []byte
	// fatal is a failure of this machine, which the next attempt would meet too.
	fatal error
	// background is as in agent.Launch.
	background []string
	// visitor is nil, except in some trials.
	visitor Visitor
}

// Run runs an attempt that has been reserved, and emits its receipt. Ending ctx interrupts it. If its work is stored by then,
// it is left with an unchecked receipt, for another call to finish.
// An error means that the machine is fit for no more attempts; whatever else goes wrong is in the receipt.
func (h *Host) Run(ctx context.Context, spec Spec, link Link, sink Sink) error {
	a := &attempt{Host: h, Spec: spec, sink: sink, folder: paths.NewScratchIn(h.Scratch), scrubber: redact.New(h.Secrets...)}
	defer a.cleanUp()
	err := errors.Join(os.Mkdir(a.folder, 0o700), paths.Mark(a.folder))
	a.monitor = startMonitor(a.checkFolders)
	defer a.monitor.stop()
	if spec.Unchecked != nil {
		a.checkLater(ctx, link)
	} else {
		a.work(ctx, link, err)
	}
	// Copies: the run keeps them, and a pointer into the attempt would keep its trees and scrubber too.
	switch receipt := a.receipt; {
	case a.Unchecked == nil:
		a.fail(sink.Emit(event.Event{Attempt: spec.ID, Receipt: &receipt}))
	case receipt.Check != nil:
		a.fail(sink.Emit(event.Event{Attempt: spec.ID, Check: receipt.Check}))
	}
	return a.fatal
}

// work runs the agent and the checker, unless err says that the attempt has no folder.
func (a *attempt) work(ctx context.Context, link Link, err error) {
	a.receipt.Ending = event.LaunchFailed
	if err == nil {
		err = a.prepare(ctx)
	}
	box := a.agentBox()
	defer box.Close()
	if err == nil {
		a.hasWorkspace.Store(true)
		err = a.runAgent(ctx, box, link)
		a.fail(a.engineDown(ctx, err))
	}
	// A machine that shuts down sends its signal to the agent as well.
	if ctx.Err() != nil && (err != nil || event.Killed(a.receipt.ExitCode)) {
		a.receipt.Ending = event.Interrupted
	}
	if a.interrupted(err) || err != nil || a.Unjudged {
		return
	}
	// The agent's work is paid for, so it is kept whatever signal comes now.
	err = a.keepWork(context.WithoutCancel(ctx), box)
	a.fail(a.engineDown(ctx, err))
	if _, failed := errors.AsType[sandbox.Failure](err); failed {
		a.receipt.Ending, a.receipt.Fault = event.Interrupted, event.CheckerKilled
	}
	if !a.interrupted(err) && err == nil {
		a.judge(ctx)
	}
}

// interrupted notes what went wrong since it was last called, and reports whether that leaves nothing to judge.
func (a *attempt) interrupted(err error) bool {
	fault, cause := a.monitor.take()
	if cause == nil && a.fatal != nil {
		fault, cause = cmp.Or(faultOf(a.fatal), event.MachineError), a.fatal
	} else if cause == nil && faultOf(err) != "" {
		fault, cause = faultOf(err), err
	}
	if cause != nil {
		a.receipt.Ending, err = event.Interrupted, cause
	}
	if cause != nil || a.receipt.Ending != event.Interrupted {
		a.receipt.Fault = cmp.Or(fault, a.receipt.Fault)
	}
	if err != nil && a.fatal == nil && (cause != nil || !errors.Is(err, context.Canceled)) {
		a.receipt.Error = a.keepText(strings.NewReader(err.Error()))
	}
	// A disk that has room again is no reason to stop.
	if fault != event.DiskFull {
		a.fail(cause)
	}
	return a.receipt.Ending == event.Interrupted
}

func (a *attempt) fail(err error) {
	if a.fatal == nil {
		a.fatal = err
	}
}

func (a *attempt) workspace() string { return filepath.Join(a.folder, "workspace") }

// read loads the spec's small inputs.
func (a *attempt) read(inputs tree.Reader) error {
	var found bool
	a.adapter, found = known.Find(a.Arm.Agent)
	if !found {
		return errors.New("this paircheck has no agent named " + a.Arm.Agent)
	}
	prompt, promptErr := inputs.Read(a.Prompt)
	encoded, err := inputs.Read(a.Recipe)
	if err == nil {
		a.recipe, err = agent.DecodeRecipe(encoded)
	}
	a.prompt = cmp.Or(a.OtherPrompt, string(prompt))
	if err == nil {
		a.home, err = a.loadHome(inputs)
	}
	return errors.Join(promptErr, err, a.readContainer(inputs))
}

func (a *attempt) prepare(ctx context.Context) error {
	inventory, installErr := tree.Load(a.Inputs, a.Arm.Install.Tree)
	if err := errors.Join(a.read(a.Inputs), installErr, a.share(a.Arm.Program.Tree, a.Programs), a.share(a.Arm.Mounts, a.Inputs)); err != nil {
		return err
	}
	// Each attempt gets its own copy, so an agent that changes the tool spoils only one cell.
	a.inventory = inventory
	if len(inventory) > 0 {
		if err := inventory.Write(a.candidate(), a.Inputs); err != nil {
			return err
		}
	}
	if err := a.overlayHome(); err != nil {
		return err
	}
	return a.createWorkspace(ctx)
}

// write copies a stored tree into a folder.
func (h *Host) write(hash digest.Hash, folder string) error {
	files, err := tree.Load(h.Inputs, hash)
	if err != nil {
		return err
	}
	return files.Write(folder, h.Inputs)
}
