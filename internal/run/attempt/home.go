package attempt

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"

	"paircheck/internal/agent"
	"paircheck/internal/base/digest"
	"paircheck/internal/files/tree"
	"paircheck/internal/sandbox"
)

// home is what an agent finds in HOME.
type home struct {
	// installed is what the task's setup and the arm's left, less what the arm removes. The arm's own files lie over it.
	installed, own tree.Tree
	notes          agent.SetupNotes
	// ofTask is what the checker gets.
	ofTask tree.Tree
	// key is the same for equal installed trees.
	key digest.Hash
	// layer is the folder with installed, where the sandbox can overlay it.
	layer string
}

func (a *attempt) loadHome(inputs tree.Reader) (h home, err error) {
	_, _, ofTask := a.Task.StartingTrees()
	var ofArm digest.Hash
	if a.Arm.Setup != nil {
		ofArm = a.Arm.Setup.Home
	}
	removed := a.recipe.RemovedFromHome()
	taskFiles, taskErr := tree.Load(inputs, ofTask)
	armFiles, armErr := tree.Load(inputs, ofArm)
	h.own, err = tree.Load(inputs, a.Arm.Home)
	h.ofTask, h.installed, h.key = taskFiles, taskFiles, ofTask
	if a.recipe.AnySetup || len(removed) > 0 {
		h.installed = taskFiles.Overlay(armFiles).Without(func(name string) bool { return slices.Contains(removed, name) })
		h.key = digest.OfText(fmt.Sprintf("%s %s %q", ofTask, ofArm, removed))
	}
	if notes := armFiles[agent.SetupNotesFile].Hash; notes != "" {
		encoded, readErr := inputs.Read(notes)
		err = errors.Join(err, readErr, json.Unmarshal(encoded, &h.notes))
	}
	return h, errors.Join(err, taskErr, armErr)
}

// overlayHome shares what was installed, where the sandbox can. It does so in every arm or in none, since an overlay
// behaves a little otherwise than a folder.
func (a *attempt) overlayHome() (err error) {
	if (len(a.home.ofTask) > 0 || a.recipe.AnySetup) && a.Sandbox.CanOverlay() {
		a.home.layer, err = a.shareLayer(a.home.key, a.home.installed)
	}
	return err
}

// file returns one of HOME's files, as it is in a box whose HOME is at path, or nil.
func (h home) file(inputs tree.Reader, name, path string) []byte {
	if entry, has := h.own[name]; has {
		content, _ := inputs.Read(entry.Hash)
		return content
	}
	content, _ := inputs.Read(h.installed[name].Hash)
	if content != nil && slices.Contains(h.notes.NamingHome, name) {
		return bytes.ReplaceAll(content, []byte(sandbox.Home), []byte(path))
	}
	return content
}

// fillHome writes what is not overlaid, and the adapter's files over that.
func (a *attempt) fillHome(box *sandbox.Box, files map[string][]byte) error {
	written := a.home.own
	if a.home.layer == "" {
		written = a.home.installed.Overlay(written)
	}
	if err := written.Write(box.HostHome(), a.Inputs); err != nil {
		return err
	}
	// os.Root, since the arm's files may hold a link out of HOME.
	root, err := os.OpenRoot(box.HostHome())
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range a.home.notes.NamingHome {
		if written[name].Hash != "" {
			err = errors.Join(err, root.WriteFile(name, a.home.file(a.Inputs, name, box.Home()), 0o600)) // it keeps its mode
		}
	}
	for name, content := range files {
		err = errors.Join(err, root.MkdirAll(filepath.Dir(name), 0o755), root.RemoveAll(name), root.WriteFile(name, content, 0o600))
	}
	return err
}
