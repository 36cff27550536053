package sandbox

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"paircheck/internal/base/paths"
)

// Layers are host folders that a command sees beneath its own, copy-on-write. Any may be empty.
// Set them only where CanOverlay.
type Layers struct {
	// Start lies over Workspace.
	Workspace, Start, Home string
}

// canOverlay tries one. It needs bubblewrap 0.11, Linux 5.11, and a scratch folder that can be an overlay's upper layer.
func (bubblewrap) canOverlay(s *Sandbox) bool {
	folder := paths.NewScratchIn(s.scratch)
	defer func() { _ = paths.Remove(folder) }()
	lower, upper, work := filepath.Join(folder, "lower"), filepath.Join(folder, "upper"), filepath.Join(folder, "work")
	for _, name := range []string{filepath.Join(lower, "a", "b"), upper, work} {
		if os.MkdirAll(name, 0o700) != nil {
			return false
		}
	}
	// Making a deleted folder again needs extended attributes, which not every file system has.
	arguments := slices.Concat(isolation(false), []string{"--ro-bind", "/", "/"}, writable(upper, work, lower, lower),
		[]string{"--chdir", lower, "/bin/sh", "-c", "rm -r a && mkdir a && test ! -e a/b"})
	return exec.CommandContext(context.Background(), "bwrap", arguments...).Run() == nil
}

// writable returns the arguments that show a folder at inside, over any layers, of which the lowest comes first.
func writable(folder, work, inside string, layers ...string) (arguments []string) {
	for _, layer := range layers {
		if layer != "" {
			arguments = append(arguments, "--overlay-src", layer)
		}
	}
	if arguments == nil {
		return []string{"--bind", folder, inside}
	}
	return append(arguments, "--overlay", folder, work, inside)
}

// overlayWork is a folder that the kernel needs beside an overlay's upper one.
func (b *Box) overlayWork(name string) string { return filepath.Join(b.folder, "overlay-"+name) }

// folders returns those that must exist before the box starts.
func (b *Box) folders() []string {
	folders := []string{b.HostHome(), b.temp()}
	if b.Layers != (Layers{}) {
		folders = append(folders, b.overlayWork("home"), b.overlayWork("workspace"))
	}
	return folders
}
