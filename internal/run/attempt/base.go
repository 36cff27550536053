package attempt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"paircheck/internal/base/paths"
	"paircheck/internal/files/tree"
	"paircheck/internal/files/workspace"
	"paircheck/internal/sandbox"
)

const (
	// largeWorkspace is how many files and folders of a task make its workspace an overlay. A smaller one is copied,
	// because an overlay cannot rename a folder that lies beneath it.
	largeWorkspace = 5000
	// maxIdleBytes bounds the bases that no attempt is using.
	maxIdleBytes = 1 << 30
)

// base is what the attempts that start from the same files make only once: the repository, or a large workspace whole.
type base struct {
	key, folder string
	// users is guarded by the mutex of bases. The rest is written under making, by a user.
	users int

	making sync.Mutex
	made   bool
	bytes  int64
	// dir and layers are set if folder is a whole workspace.
	dir    workspace.Dir
	layers sandbox.Layers
}

type bases struct {
	mutex sync.Mutex
	// kept has the most recently taken last.
	kept []*base
}

func (b *bases) take(key, parent string) *base {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	taken := &base{key: key, folder: paths.NewScratchIn(parent)}
	if at := slices.IndexFunc(b.kept, func(kept *base) bool { return kept.key == key }); at >= 0 {
		taken = b.kept[at]
		b.kept = slices.Delete(b.kept, at, at+1)
	}
	taken.users++
	b.kept = append(b.kept, taken)
	return taken
}

// release returns the folders of the bases for which there is no longer room.
func (b *bases) release(used *base, room int64) (dropped []string) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	used.users--
	var idle int64
	for at := len(b.kept) - 1; at >= 0; at-- {
		switch kept := b.kept[at]; {
		case kept.users > 0:
		// The latest stays whatever its size, for the block's next arm.
		case kept.made && (idle == 0 || idle+kept.bytes <= room):
			idle += kept.bytes
		default:
			dropped, b.kept = append(dropped, kept.folder), slices.Delete(b.kept, at, at+1)
		}
	}
	return dropped
}

// cleanUp reports nothing, since the whole scratch folder goes when the run ends.
func (a *attempt) cleanUp() {
	_ = paths.Remove(a.folder)
	if a.base != nil {
		for _, folder := range a.bases.release(a.base, cmp.Or(a.IdleBytes, maxIdleBytes)) {
			_ = paths.Remove(folder)
		}
	}
}

// createWorkspace makes the workspace from its base, and the base if this is its first user.
func (a *attempt) createWorkspace(ctx context.Context) error {
	git := a.Git && !a.contained.inImage()
	start, installed, home := a.Task.StartingTrees()
	a.base = a.bases.take(fmt.Sprintf("%s %s %s %s %q %q %t", start, installed, home, a.Arm.Files, a.recipe.Remove, a.recipe.Replaced, git), filepath.Join(a.Scratch, "bases"))
	a.base.making.Lock()
	if !a.base.made {
		defer a.base.making.Unlock()
		err := a.makeBase(ctx, git)
		a.base.made = err == nil
		return err
	}
	a.base.making.Unlock()
	if a.base.layers.Start != "" {
		return a.overlayBase(ctx)
	}
	if err := a.describe(true); err != nil {
		return err
	}
	a.dir.Repository = a.base.folder
	return a.dir.Create(ctx, a.Inputs, git)
}

// makeBase makes the attempt's own workspace too.
func (a *attempt) makeBase(ctx context.Context, git bool) error {
	b := a.base
	// An earlier try may have been cut short.
	if err := paths.Remove(b.folder); err != nil {
		return err
	}
	if err := a.describe(true); err != nil {
		return err
	}
	// Count the task's files only. Otherwise one arm might get an overlay, which cannot rename folders, and another not.
	start, _, _ := a.Task.StartingTrees()
	taskFiles, err := tree.Load(a.Inputs, start)
	if err != nil {
		return err
	}
	if len(taskFiles) < largeWorkspace || !a.Sandbox.CanOverlay() {
		if err := a.dir.Create(ctx, a.Inputs, git); err != nil || !git {
			return err
		}
		b.bytes = a.dir.Bytes()
		return os.CopyFS(filepath.Join(b.folder, ".git"), os.DirFS(filepath.Join(a.workspace(), ".git")))
	}
	a.dir.Path = b.folder
	if err := a.dir.Create(ctx, a.Inputs, git); err != nil {
		return err
	}
	if git {
		if err := a.refreshIndex(ctx, b.folder); err != nil {
			return err
		}
	}
	b.dir, b.layers, b.bytes = a.dir.Above(""), a.layers, a.dir.Bytes()
	b.layers.Start = b.folder
	return a.overlayBase(ctx)
}

// refreshIndex has git note the files as a sandbox shows them, with another owner. Otherwise each attempt's git
// would read every one again. Telling git to ignore owners also hides a file that was moved over one of its size.
func (a *attempt) refreshIndex(ctx context.Context, folder string) error {
	box := a.Sandbox.Box(paths.NewScratchIn(a.folder), folder)
	defer box.Close()
	// Its status does not matter: the sandbox may have no git, and a stale index is only slower.
	_, err := box.Run(ctx, sandbox.Command{Argv: []string{"/bin/sh", "-c", "git update-index -q --refresh"}, Timeout: time.Hour})
	return errors.Join(err, ctx.Err())
}

func (a *attempt) overlayBase(ctx context.Context) error {
	a.dir, a.layers = a.base.dir, a.base.layers
	a.dir.Path = a.workspace()
	return a.dir.Create(ctx, a.Inputs, false)
}
