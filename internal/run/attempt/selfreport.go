package attempt

import (
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"paircheck/internal/agent"
	"paircheck/internal/agent/hookwrap"
	"paircheck/internal/base/label"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/evidence/route"
	"paircheck/internal/files/workspace"
	"paircheck/internal/sandbox"
)

// hookLog is the file in the agent's HOME where the hook wrapper notes each run.
const (
	hookLog      = ".paircheck-hooks"
	maxHookBytes = 64 << 20
)

// follow returns what to do with each line of the agent's output, or nil if there is nothing.
func (a *attempt) follow(reader agent.Reader) func([]byte) {
	if a.recipe.Route == nil || a.recipe.Route.Header != "" {
		if _, opaque := reader.(agent.Opaque); opaque {
			return nil
		}
		return reader.Line
	}
	return func(line []byte) {
		reader.Line(line)
		// The first mismatch stands.
		if binding, ok := route.FromLine(line); ok && (a.receipt.Route == "" || a.receipt.Route == route.Match) {
			a.receipt.Route = a.checkRoute(binding)
		}
	}
}

func (a *attempt) checkRoute(binding []byte) label.Label {
	return route.Check(binding, route.Expected{Route: *a.recipe.Route, Agent: a.Arm.Agent, Model: a.recipe.Model, Effort: a.recipe.Effort})
}

// selfReport returns what the agent's output and its hook log say.
func (a *attempt) selfReport(reader agent.Reader, box *sandbox.Box, exit sandbox.Exit) event.SelfReport {
	killed := exit.Stopped || slices.Contains([]syscall.Signal{syscall.SIGKILL, syscall.SIGTERM, syscall.SIGINT, syscall.SIGABRT, syscall.SIGSEGV, syscall.SIGBUS},
		syscall.Signal(exit.Code-event.Signalled))
	end := agent.End{Killed: killed}
	if !exit.Stopped {
		end.Clean, end.Status = exit.Code == 0, opt.Of(exit.Code)
	}
	account := reader.SelfReport(end)
	if log, err := openInHome(box, hookLog); err == nil {
		defer log.Close()
		if wrapped := hookwrap.Count(io.LimitReader(log, maxHookBytes), killed); len(wrapped) > 0 {
			account.Hooks = wrapped
		}
	}
	return a.scrubbed(account)
}

// scrubbed replaces each name in a self-report that is or holds a secret.
func (a *attempt) scrubbed(account event.SelfReport) event.SelfReport {
	scrub := func(name label.Label) label.Label { return label.Of(a.scrubber.String(string(name))) }
	account.Version = scrub(account.Version)
	for i := range account.Usage {
		account.Usage[i].Model = scrub(account.Usage[i].Model)
	}
	maps.DeleteFunc(account.Tools, func(name label.Label, _ int) bool { return scrub(name) != name })
	for name, runs := range maps.Clone(account.Hooks) {
		delete(account.Hooks, name)
		account.Hooks[scrub(name)] = runs
	}
	return account
}

// openInHome follows no link and waits for no pipe, since the agent may have put either there.
func openInHome(box *sandbox.Box, name string) (*os.File, error) {
	return os.OpenFile(filepath.Join(box.HostHome(), name), os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
}

// outsideReport is the file in the agent's HOME where an arm's tools report what the meter cannot see.
const outsideReport = ".paircheck-report"

func (a *attempt) readOutside(box *sandbox.Box) event.Outside {
	if a.Arm.Outside != manifest.OutsideReported {
		return event.Outside{}
	}
	file, err := openInHome(box, outsideReport)
	if err != nil {
		return event.Outside{}
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, event.MaxOutsideBytes+1))
	if err != nil {
		return event.Outside{Malformed: true}
	}
	return event.ReadOutside(data)
}

func (a *attempt) candidate() string { return filepath.Join(a.folder, "candidate") }

// candidateModified compares the attempt's copy of the pinned tool with its inventory.
func (a *attempt) candidateModified() bool {
	return len(a.inventory) > 0 && slices.ContainsFunc(workspace.Dir{Path: a.candidate(), Start: a.inventory}.Changes(), func(change workspace.Change) bool {
		// Python writes these whenever it runs.
		return change.Before.Kind != "" || !strings.Contains(change.Path, "__pycache__")
	})
}
