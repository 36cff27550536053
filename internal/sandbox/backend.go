package sandbox

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net"
	"slices"

	"paircheck/internal/base/problem"
)

// Level names a back end.
type Level string

const (
	// Bwrap gives each command its own file system, processes and network.
	Bwrap Level = "bwrap"
	// Container does the same in a task's own image.
	Container Level = "container"
	// Process gives private folders and a clean environment, and hides nothing.
	Process Level = "process"

	// Default is the level of a study that chooses none.
	Default = Bwrap
)

var backends = map[Level]backend{Bwrap: bubblewrap{}, Container: containers{}, Process: process{}}

// backend is one way of isolating commands. Every level but Process must hide the host's files and network.
type backend interface {
	// probe returns nil if the back end works on this machine, and else the reason.
	probe(context.Context) error
	// advice says what a failed probe means, and what to do about it.
	advice(error) (meaning, fix string)
	// prepare writes what all of a sandbox's boxes need, given paircheck's own executable.
	prepare(s *Sandbox, self string) error
	// canOverlay reports whether boxes can have Layers.
	canOverlay(*Sandbox) bool
	// path returns where a command sees a host path that was mounted at inside.
	path(host, inside string) string
	// listen returns a listener on the command's loopback.
	listen(*Box) (net.Listener, error)
	// wrapper returns the command line that starts the box's supervisor.
	wrapper(*Box) []string
	// run starts the wrapper and waits for the command.
	run(context.Context, *Box, Command) (Exit, error)
	// killOrphans ends what a dead supervisor left behind of the command with this process id.
	killOrphans(pid int)
}

func Levels() []Level { return slices.Sorted(maps.Keys(backends)) }

// backend returns the default for an unknown level, which a stored manifest may name. Probe refuses such a level.
func (l Level) backend() backend { return cmp.Or(backends[l], backends[Default]) }

// Probe returns nil if the level works on this machine, and else the reason.
func (l Level) Probe(ctx context.Context) error {
	if backends[l] == nil {
		return errors.New("there is no such level")
	}
	return l.backend().probe(ctx)
}

// Explain adds the next step to an error from Probe.
func (l Level) Explain(pos problem.Pos, err error) error {
	meaning, fix := l.backend().advice(err)
	return problem.At(pos, meaning+": "+err.Error(), fix)
}

// namespaces is embedded by the back ends that give a command its own root, network and processes.
type namespaces struct{}

func (namespaces) path(_, inside string) string { return inside }
func (namespaces) killOrphans(int)              {} // they end with their namespace

func (namespaces) listen(b *Box) (net.Listener, error) {
	if b.OpenNetwork {
		return process{}.listen(b)
	}
	b.listener = newNamespaceListener()
	return b.listener, nil
}
