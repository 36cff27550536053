// Package sandbox runs a bounded process tree that sees only what it is given.
package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sys/unix"

	"paircheck/internal/base/paths"
	"paircheck/internal/base/problem"
	"paircheck/internal/sandbox/container"
)

// Sandbox is what all the boxes of one run share.
type Sandbox struct {
	// Engine runs the boxes that have an image.
	Engine container.Engine

	backend backend
	// scratch holds the supervisor and the files that stand in for the host's.
	scratch string
	tools   Toolchain
	// hidden lists the folders that no command may see.
	hidden []string
	// system returns the bubblewrap arguments that build the root.
	system func() []string
	// CanOverlay reports whether boxes can have Layers.
	CanOverlay func() bool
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
	s := &Sandbox{backend: level.backend(), scratch: scratch}
	if level == Container {
		s.Engine = container.Find()
	}
	s.hidden = append([]string{scratch}, private.Folders...)
	s.tools = findToolchain(os.Getenv, append([]string{Workspace}, s.hidden...))
	if private.Study != "" {
		s.hidden = append(s.hidden, private.Study)
	}
	s.system = sync.OnceValue(s.systemArguments)
	s.CanOverlay = sync.OnceValue(func() bool { return s.backend.canOverlay(s) })
	return s
}

func (s *Sandbox) supervisor() string { return filepath.Join(s.scratch, "supervisor") }

// Prepare writes the files that every box needs. The supervisor is a copy, since paircheck may be upgraded during a run.
func (s *Sandbox) Prepare() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if err := s.backend.prepare(s, paths.Real(self)); err != nil {
		return err
	}
	if errors.Is(unix.Access(s.supervisor(), unix.X_OK), fs.ErrPermission) {
		return problem.New(fmt.Sprintf("no program can run in %s, where attempts work: it is mounted noexec", filepath.Dir(s.scratch)),
			"set TMPDIR to a folder outside your home that allows programs, such as /var/tmp")
	}
	return paths.Mark(s.scratch)
}

// Isolates reports whether commands are kept from the host's files.
func (s *Sandbox) Isolates() bool { return s.backend != process{} }
