// Package workspace makes the folder that an agent works in, and says what the agent changed.
package workspace

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"paircheck/internal/files/blob"
	"paircheck/internal/files/gitrepo"
	"paircheck/internal/files/tree"
)

// Dir is a workspace on the host.
type Dir struct {
	Path string
	// Start is the task's and the arm's files, and Installed what setup added beneath them.
	Start, Installed tree.Tree
	// Overlaid says that the sandbox shows Installed through an overlay whose upper folder is Path.
	Overlaid bool
	// Repository, if set, is a folder that holds the .git of an equal workspace, to be copied rather than made again.
	Repository string

	// allBeneath says that Installed is the whole workspace, and its repository lies beneath too.
	allBeneath bool
}

// Start returns a task's files as an arm finds them.
func Start(task, arm tree.Tree, drops func(name string) bool) tree.Tree {
	for name := range task {
		if drops(name) {
			task = task.Without(drops)
			break
		}
	}
	if len(arm) == 0 {
		return task
	}
	return task.Overlay(arm)
}

// Before returns all that the agent finds.
func (d Dir) Before() tree.Tree {
	if len(d.Installed) == 0 {
		return d.Start
	}
	if d.allBeneath {
		return d.Installed
	}
	return d.Installed.Overlay(d.Start)
}

// Bytes estimates the room that Create takes on a disk.
func (d Dir) Bytes() (total int64) {
	const block = 4096
	written := d.Start
	if !d.Overlaid {
		written = d.Before()
	}
	for _, entry := range written {
		total += entry.Size + block
	}
	return total
}

// Create writes the starting files. With git they are its one commit, so an arm's files show as no change.
func (d Dir) Create(ctx context.Context, inputs blob.Store, git bool) error {
	if err := d.Start.Write(d.Path, inputs); err != nil || d.allBeneath {
		return err
	}
	if git {
		if err := d.commit(ctx); err != nil {
			return err
		}
	}
	if len(d.Installed) == 0 {
		return nil
	}
	installed := d.Before().Only(func(name string) bool { return d.Start[name].Kind == "" })
	if git {
		if err := d.exclude(installed); err != nil {
			return err
		}
	}
	if d.Overlaid {
		return nil
	}
	return installed.Write(d.Path, inputs)
}

func (d Dir) commit(ctx context.Context) error {
	if d.Repository != "" {
		return gitrepo.CopyCommit(ctx, d.Repository, d.Path)
	}
	return gitrepo.CommitAll(ctx, d.Path)
}

var patternEscaper = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, " ", `\ `, "\n", "?")

// exclude keeps what setup added out of `git status`.
func (d Dir) exclude(installed tree.Tree) error {
	var patterns []byte
	for _, name := range installed.Paths() {
		if parent := path.Dir(name); d.Start[name].Kind == "" && (parent == "." || d.Start[parent].Kind != "") {
			patterns = append(patterns, "/"+patternEscaper.Replace(name)+"\n"...)
		}
	}
	info := filepath.Join(d.Path, ".git", "info")
	if err := os.MkdirAll(info, 0o755); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(info, "exclude"), patterns, 0o644)
}

// Change is a path that differs from the start. Before or After is the zero Entry if it was added or deleted.
type Change struct {
	Path          string
	Before, After tree.Entry
}

// Changes compares the folder with its starting files, in the order of their paths. It never asks git,
// since the agent controls the repository. After has no hash unless the size alone could not tell.
func (d Dir) Changes() []Change {
	folder, start, now := d.Path, d.Before(), tree.Tree{}
	var hashed blob.Batch
	_ = tree.Walk(folder, func(name string, info fs.FileInfo, err error) (bool, error) {
		if err != nil {
			return false, nil //nolint:nilerr // what the agent made unreadable counts as gone
		}
		entry := tree.Entry{Kind: tree.KindOf(info), Size: info.Size()}
		if before := start[name]; !info.Mode().IsRegular() || before.Hash != "" && before.Size == entry.Size {
			entry, _ = tree.Describe(filepath.Join(folder, name), info, &hashed)
		}
		now[name] = entry
		return true, nil
	})
	if d.Overlaid {
		start = d.decidedBy(now, start)
	}
	var changes []Change
	for _, name := range tree.Differences(start, now) {
		changes = append(changes, Change{name, start[name], now[name]})
	}
	return changes
}
