package workspace

import (
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"paircheck/internal/base/paths"
	"paircheck/internal/files/blob"
	"paircheck/internal/files/tree"
)

// Restore undoes every change to the paths that the patterns cover.
func (d Dir) Restore(patterns paths.Patterns, inputs blob.Store) error {
	if len(patterns) == 0 {
		return nil
	}
	// A folder that cannot be listed could hide an added file.
	err := tree.Walk(d.Path, func(name string, info fs.FileInfo, err error) (bool, error) {
		if err == nil && info.IsDir() && info.Mode().Perm()&0o700 != 0o700 {
			err = os.Chmod(filepath.Join(d.Path, name), info.Mode().Perm()|0o700)
		}
		return true, err
	})
	if err != nil {
		return err
	}
	original := tree.Tree{}
	for _, change := range d.Changes() {
		switch {
		case !patterns.Covers(change.Path):
		case change.Before.Kind != "":
			original.Put(change.Path, change.Before)
		default:
			if err := paths.Remove(filepath.Join(d.Path, change.Path)); err != nil {
				return err
			}
		}
	}
	return d.Replace(original, inputs)
}

// Replace writes files over the agent's, following no link. They are dated now: a build tool that goes
// by dates would otherwise run what it built from the agent's versions.
func (d Dir) Replace(files tree.Tree, inputs blob.Store) error {
	if d.Overlaid {
		if err := d.remakeFolders(files); err != nil {
			return err
		}
	}
	return files.WriteDated(d.Path, inputs, time.Now())
}
