package workspace

import (
	"io/fs"
	"path/filepath"

	"paircheck/internal/files/blob"
	"paircheck/internal/files/tree"
)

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
