package freeze

import "paircheck/internal/files/tree"

// SplitSetup parts a result's workspace. start is the task's files with the command's edits and deletions
// of those it saw. added is the rest, which attempts share.
func SplitSetup(task, seen, left tree.Tree) (start, added tree.Tree) {
	edited := tree.Tree{}
	added = tree.Tree{}
	for name, entry := range left {
		before, existed := seen[name]
		switch {
		case !existed:
			added.Put(name, entry)
		case before != entry:
			edited.Put(name, entry)
		}
	}
	start = task.Without(func(name string) bool {
		_, kept := left[name]
		// A folder may hold files that the command never saw.
		return !kept && seen[name].Kind != "" && seen[name].Kind != tree.Folder
	})
	return start.Overlay(edited), added
}
