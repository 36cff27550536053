package attempt

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"paircheck/internal/agent"
	"paircheck/internal/base/label"
	"paircheck/internal/base/lazy"
	"paircheck/internal/base/paths"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/sandbox"
)

var versionNumber = lazy.Regexp(`\d+\.\d+[0-9A-Za-z.+-]*`)

// Version asks a snapshot for its version, in a task's sandbox, which also shows that it runs there.
// The version is empty if the program prints none.
func (h *Host) Version(ctx context.Context, program manifest.Program, task *manifest.Task) (label.Label, error) {
	if err := h.share(program.Tree, h.Programs); err != nil {
		return "", err
	}
	printed, err := h.runAsAgent(ctx, task, "`--version`", func(box *sandbox.Box) []string { return []string{h.mountProgram(box, program), "--version"} })
	return label.Of(versionNumber().FindString(printed)), err
}

// TryShell fails if an agent could run no command in a task's image. It would still start there, and be paid for.
func (h *Host) TryShell(ctx context.Context, traits agent.Traits, task *manifest.Task) error {
	script := "exit 0"
	if traits.Executable != "" {
		script = `: >"${TMPDIR:-/tmp}/paircheck-probe"`
	}
	for _, shell := range traits.Shells {
		_, err := h.runAsAgent(ctx, task, "writing a temporary file", func(*sandbox.Box) []string { return []string{shell, "-c", script} })
		if _, missing := errors.AsType[*sandbox.StartError](err); !missing {
			return err
		}
	}
	if len(traits.Shells) > 0 {
		return fmt.Errorf("it runs its commands with %s, which the image lacks", traits.Shells[0])
	}
	return nil
}

// runAsAgent returns what a command printed in the box that an agent would have, if it succeeded.
func (h *Host) runAsAgent(ctx context.Context, task *manifest.Task, what string, argv func(*sandbox.Box) []string) (string, error) {
	a := &attempt{Host: h, Spec: Spec{Task: task, Arm: &manifest.Arm{}}, folder: paths.NewScratchIn(h.Scratch)}
	defer func() { _ = paths.Remove(a.folder) }()
	if err := errors.Join(h.write("", a.workspace()), a.readContainer(h.Inputs)); err != nil {
		return "", err
	}
	box := h.Sandbox.Box(a.folder, a.workspace())
	a.containAgent(box)
	defer box.Close()
	var stdout, stderr bytes.Buffer
	exit, err := box.Run(ctx, sandbox.Command{Argv: argv(box), Stdout: &stdout, Stderr: &stderr, Timeout: 2 * time.Minute})
	if err == nil && exit.Code != 0 {
		err = fmt.Errorf("%s exited with status %d", what, exit.Code)
	}
	if err != nil {
		return "", fmt.Errorf("%w: %.500s", err, h.Scrub(strings.TrimSpace(stderr.String()+stdout.String())))
	}
	return stdout.String(), nil
}
