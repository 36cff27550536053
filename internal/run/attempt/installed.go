package attempt

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"paircheck/internal/base/digest"
	"paircheck/internal/files/blob"
	"paircheck/internal/files/tree"
	"paircheck/internal/files/workspace"
	"paircheck/internal/sandbox"
)

// workspaceFiles returns the workspace as the arm has it, without what setup installed.
func (a *attempt) workspaceFiles(inputs tree.Reader) (tree.Tree, error) {
	start, _, _ := a.Task.StartingTrees()
	taskFiles, taskErr := tree.Load(inputs, start)
	armFiles, armErr := tree.Load(inputs, a.Arm.Files)
	return workspace.Start(taskFiles, armFiles, a.recipe.Drops), errors.Join(taskErr, armErr)
}

// describe loads the trees of the workspace. With share, what setup installed is not copied where it can be overlaid.
func (a *attempt) describe(share bool) error {
	_, installed, home := a.Task.StartingTrees()
	start, startErr := a.workspaceFiles(a.Inputs)
	layer, layerErr := tree.Load(a.Inputs, installed)
	if err := errors.Join(startErr, layerErr); err != nil {
		return err
	}
	// A ref's files replace the task's own, and not those of its dependencies.
	kept := workspace.Start(layer, nil, func(name string) bool { return slices.Contains(a.recipe.Remove, name) })
	a.dir = workspace.Dir{Path: a.workspace(), Start: start, Installed: kept}
	if a.Task.Setup == nil || !share || !a.Sandbox.CanOverlay() {
		return nil
	}
	var homeErr error
	if home != "" {
		a.layers.Home, homeErr = a.shareLayer(home, a.home.ofTask)
	}
	// An arm that removes some of it gets a layer of its own. A copy would behave otherwise than the other arms' overlay.
	if len(kept) < len(layer) {
		installed = digest.Of(kept.Encode())
	}
	if installed != "" {
		a.layers.Workspace, layerErr = a.shareLayer(installed, kept)
		a.dir.Overlaid = true
	}
	return errors.Join(homeErr, layerErr)
}

// box returns a box with what the task's setup installed. Call copySetupHome or fillHome before it runs.
func (a *attempt) box(folder, workspace string) *sandbox.Box {
	box := a.Sandbox.Box(folder, workspace)
	box.Layers = a.layers
	return box
}

// copySetupHome copies what setup wrote to HOME, unless that is overlaid.
func (a *attempt) copySetupHome(home string) error {
	if a.Task.Setup == nil || a.layers.Home != "" {
		return nil
	}
	return a.write(a.Task.Setup.Home, home)
}

// shareLayer writes the tree that a hash stands for once for all attempts, and returns its folder. Its files are hard links into
// one pool, so a hundred trees that are nearly the same take the room of one.
func (h *Host) shareLayer(hash digest.Hash, files tree.Tree) (string, error) {
	folder := filepath.Join(h.Scratch, "layers", hash.Short())
	h.shared.mutex.Lock()
	defer h.shared.mutex.Unlock()
	if h.shared.layers[hash] {
		return folder, nil
	}
	err := h.fillPool(files)
	if err == nil {
		err = files.Only(func(name string) bool { return files[name].Hash == "" }).Write(folder, h.Inputs)
	}
	if err != nil {
		return "", err
	}
	unlinked := tree.Tree{}
	for name, entry := range files {
		// A file system limits the number of hard links to one file.
		if entry.Hash != "" && os.Link(filepath.Join(h.pool(), poolName(entry)), filepath.Join(folder, name)) != nil {
			unlinked.Put(name, entry)
		}
	}
	if err := unlinked.Write(folder, h.Inputs); err != nil {
		return "", err
	}
	if err := dateGoCache(folder, files); err != nil {
		return "", err
	}
	if h.shared.layers == nil {
		h.shared.layers = map[digest.Hash]bool{}
	}
	h.shared.layers[hash] = true
	return folder, nil
}

// dateGoCache keeps Go from touching the compiled packages that it uses, which would copy each out of the overlay.
func dateGoCache(folder string, files tree.Tree) (err error) {
	future := time.Date(2099, 1, 1, 0, 0, 0, 0, time.UTC)
	for name, entry := range files {
		if entry.Hash != "" && entry.Size > 0 && strings.HasPrefix(name, ".cache/go-build/") {
			err = errors.Join(err, os.Chtimes(filepath.Join(folder, name), future, future))
		}
	}
	return err
}

func (h *Host) pool() string { return filepath.Join(h.Scratch, "pool") }

func poolName(entry tree.Entry) string { return string(entry.Kind) + string(entry.Hash) }

func (h *Host) fillPool(files tree.Tree) error {
	missing := tree.Tree{}
	for _, entry := range files {
		if entry.Hash != "" && !h.shared.pooled[poolName(entry)] {
			missing[poolName(entry)] = entry
		}
	}
	if err := missing.Write(h.pool(), h.Inputs); err != nil {
		return err
	}
	if h.shared.pooled == nil {
		h.shared.pooled = map[string]bool{}
	}
	for name, entry := range missing {
		if hash, _, err := blob.File(filepath.Join(h.pool(), name)).Hash(); err != nil || hash != entry.Hash {
			return fmt.Errorf("%s, which setup installed, has changed since it was frozen", h.Inputs.Path(entry.Hash))
		}
		h.shared.pooled[name] = true
	}
	return nil
}
