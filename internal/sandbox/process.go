package sandbox

import (
	"context"
	"net"
	"os"
	"syscall"

	"paircheck/internal/base/paths"
	"paircheck/internal/sandbox/supervisor"
)

// process is the back end that isolates nothing.
type process struct{}

func (process) probe(context.Context) error        { return nil }
func (process) advice(error) (meaning, fix string) { return "", "" }
func (process) canOverlay(*Sandbox) bool           { return false }
func (process) path(host, _ string) string         { return host }
func (process) listen(*Box) (net.Listener, error)  { return net.Listen("tcp", "127.0.0.1:0") }
func (process) wrapper(b *Box) []string            { return []string{b.sandbox.supervisor(), supervisor.Command} }
func (process) killOrphans(pid int)                { _ = syscall.Kill(-pid, syscall.SIGKILL) }

func (process) prepare(s *Sandbox, self string) error {
	if paths.Exists(s.supervisor()) || os.Link(self, s.supervisor()) == nil {
		return nil
	}
	return paths.CopyFile(self, s.supervisor(), 0o700)
}

func (process) run(ctx context.Context, b *Box, command Command) (Exit, error) {
	return b.runChild(ctx, command)
}
