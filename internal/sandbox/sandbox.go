// Package sandbox runs a bounded process tree that sees only what it is given.
package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"paircheck/internal/base/paths"
	"paircheck/internal/sandbox/container"
)

// Level is how strongly commands are isolated.
type Level string

// The levels.
const (
	// Bwrap gives each command its own file system, processes and network.
	Bwrap Level = "bwrap"
	// Container does the same in a task's own image.
	Container Level = "container"
	// Process gives private folders and a clean environment, and hides nothing.
	Process Level = "process"
)

// Sandbox is what all the boxes of one run share.
type Sandbox struct {
	Level Level
	// Engine is set at the Container level.
	Engine container.Engine
	// scratch holds the supervisor and the files that stand in for the host's.
	scratch string
	tools   Toolchain
	// system is the bubblewrap arguments that build the root.
	system []string

	overlayProbe sync.Once
	overlays     bool
}

// Private names what commands must not see, even where it lies in a system folder or a toolchain.
type Private struct {
	// Study may hold a toolchain, such as a virtual environment, which stays visible.
	Study string
	// Folders are tasks, their repositories and the run folder.
	Folders []string
}

// New describes a sandbox that keeps its files in scratch. It writes nothing; Prepare does.
func New(level Level, scratch string, private Private) *Sandbox {
	hidden := append([]string{scratch}, private.Folders...)
	s := &Sandbox{Level: level, scratch: scratch}
	s.tools = FindToolchain(os.Getenv, append([]string{Workspace}, hidden...))
	if private.Study != "" {
		hidden = append(hidden, private.Study)
	}
	if level == Bwrap {
		s.system = s.systemArguments(hidden)
	}
	if level == Container {
		s.Engine = container.Find()
	}
	return s
}

func (s *Sandbox) supervisor() string { return filepath.Join(s.scratch, "supervisor") }

// Prepare writes the files that every box needs.
func (s *Sandbox) Prepare() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	// Our own copy, since paircheck may be upgraded while a study runs.
	// A link will not do for a container, whose user must be let run it.
	if !paths.Exists(s.supervisor()) && (s.Level == Container || os.Link(paths.Real(self), s.supervisor()) != nil) {
		if err := errors.Join(copyProgram(self, s.supervisor()), letAllRead(s.supervisor())); err != nil {
			return err
		}
	}
	for name, content := range standIns {
		if err := os.WriteFile(filepath.Join(s.scratch, name), []byte(content), 0o644); err != nil {
			return err
		}
	}
	return nil
}

func copyProgram(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o700)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}

// ProbeBwrap returns nil if bubblewrap can build a sandbox here, and else the reason.
func ProbeBwrap(ctx context.Context) error {
	if runtime.GOOS != "linux" {
		return errors.New("bubblewrap needs Linux")
	}
	if _, err := exec.LookPath("bwrap"); err != nil {
		return errors.New("bubblewrap (bwrap) is not installed")
	}
	arguments := append(isolation(false), "--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev", "/bin/sh", "-c", ":")
	var output bytes.Buffer
	probe := exec.CommandContext(ctx, "bwrap", arguments...)
	probe.Stderr = &output
	if err := probe.Run(); err != nil {
		return fmt.Errorf("bubblewrap does not work here (%s)", strings.TrimSpace(output.String()+" "+err.Error()))
	}
	return nil
}
