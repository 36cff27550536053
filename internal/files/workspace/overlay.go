package workspace

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"

	"golang.org/x/sys/unix"

	"paircheck/internal/files/tree"
)

// opaqueMark is on an upper folder that hides the one beneath it, as when it was deleted and made again.
const opaqueMark = "user.overlay.opaque"

// Above returns the workspace of an overlay that has this one beneath it, and folder as its upper one.
func (d Dir) Above(folder string) Dir {
	return Dir{Path: folder, Installed: d.Before(), Overlaid: true, allBeneath: true}
}

// decidedBy returns the entries of before that the upper folder changes or hides. The rest show through unchanged.
func (d Dir) decidedBy(upper, before tree.Tree) tree.Tree {
	decided, hidden := tree.Tree{}, map[string]bool{}
	maps.Copy(decided, d.Start)
	look := func(folder string) {
		// Read the folder again: upper leaves out the overlay's deletion marks, which are devices.
		children, err := os.ReadDir(filepath.Join(d.Path, folder))
		if err != nil || isOpaque(filepath.Join(d.Path, folder)) {
			hidden[folder] = true
		}
		for _, child := range children {
			name := path.Join(folder, child.Name())
			if entry, existed := before[name]; existed {
				decided[name] = entry
				if entry.Kind == tree.Folder && upper[name].Kind != tree.Folder {
					hidden[name] = true
				}
			}
		}
	}
	look(".")
	for name, entry := range upper {
		if entry.Kind == tree.Folder && before[name].Kind == tree.Folder {
			look(name)
		}
	}
	if len(hidden) == 0 {
		return decided
	}
	for name, entry := range before {
		for above := name; above != "."; {
			above = path.Dir(above)
			if hidden[above] {
				decided[name] = entry
				break
			}
		}
	}
	return decided
}

func isOpaque(folder string) bool {
	mark := make([]byte, 1)
	_, err := unix.Lgetxattr(folder, opaqueMark, mark)
	return err == nil && mark[0] == 'y'
}

// remakeFolders makes those folders of files that the agent deleted or replaced, without bringing back what they held.
func (d Dir) remakeFolders(files tree.Tree) error {
	for _, name := range files.Paths() {
		if files[name].Kind != tree.Folder {
			continue
		}
		// Parents come first, so no link lies on the way.
		folder := filepath.Join(d.Path, name)
		info, err := os.Lstat(folder)
		switch {
		case err != nil:
			continue
		case info.IsDir():
			err = os.Chmod(folder, info.Mode().Perm()|0o700)
		default:
			err = makeOpaque(folder)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func makeOpaque(folder string) error {
	if err := os.Remove(folder); err != nil {
		return err
	}
	if err := os.Mkdir(folder, 0o755); err != nil {
		return err
	}
	if err := unix.Lsetxattr(folder, opaqueMark, []byte("y"), 0); err != nil {
		return &fs.PathError{Op: "mark", Path: folder, Err: err}
	}
	return nil
}
