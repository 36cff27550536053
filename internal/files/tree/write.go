package tree

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"paircheck/internal/base/paths"
	"paircheck/internal/files/blob"
)

// written is the modification time of every file that Write writes, so all arms see the same listing.
var written = time.Date(2020, 1, 1, 12, 0, 0, 0, time.UTC)

// Write copies the tree into folder. It replaces whatever is in the way and follows no link,
// so it is safe on a workspace that an agent has finished with.
func (t Tree) Write(folder string, store blob.Store) error {
	return t.WriteDated(folder, store, written)
}

// WriteDated is Write with another modification time.
func (t Tree) WriteDated(folder string, store blob.Store, date time.Time) error {
	if err := makeFolder(folder); err != nil {
		return err
	}
	var files, links []string
	for _, name := range t.Paths() {
		switch t[name].Kind {
		case Folder:
			if err := makeFolder(filepath.Join(folder, name)); err != nil {
				return err
			}
		case Link:
			links = append(links, name)
		default:
			files = append(files, name)
		}
	}
	var group errgroup.Group
	// Files of one folder go to one writer, since two writers in a folder would wait for each other.
	const share = 256
	group.SetLimit(runtime.GOMAXPROCS(0))
	for names := range slices.Chunk(files, share) {
		group.Go(func() error {
			for _, name := range names {
				file := filepath.Join(folder, name)
				if err := replace(file, func() error { return copyBlob(file, t[name], store, date) }); err != nil {
					return err
				}
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	// Links come last, the deepest first: where case is ignored, link "A" takes the place of folder "a".
	slices.SortStableFunc(links, func(a, b string) int { return strings.Count(b, "/") - strings.Count(a, "/") })
	for _, name := range links {
		link := filepath.Join(folder, name)
		if err := replace(link, func() error { return os.Symlink(t[name].Target, link) }); err != nil {
			return err
		}
	}
	return nil
}

// replace calls create, and again if something had to be cleared from file first.
func replace(file string, create func() error) error {
	if err := create(); !errors.Is(err, fs.ErrExist) {
		return err
	}
	if err := paths.Remove(file); err != nil {
		return err
	}
	return create()
}

func makeFolder(folder string) error {
	info, err := os.Lstat(folder)
	switch {
	case err == nil && info.IsDir():
		return os.Chmod(folder, info.Mode().Perm()|0o700)
	case err == nil:
		if err := os.Remove(folder); err != nil {
			return err
		}
	}
	return os.MkdirAll(folder, 0o755)
}

func copyBlob(file string, entry Entry, store blob.Store, date time.Time) error {
	source, err := store.Open(entry.Hash)
	if err != nil {
		return err
	}
	defer source.Close()
	mode := fs.FileMode(0o644)
	if entry.Kind == Executable {
		mode = 0o755
	}
	// O_NONBLOCK means nothing to a file, and spares the four calls with which os would try it.
	target, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_EXCL|syscall.O_NONBLOCK, mode)
	if err != nil {
		return err
	}
	size, err := io.Copy(target, source)
	if err == nil && size != entry.Size {
		err = fmt.Errorf("%s is damaged: it holds %d bytes of %d", source.Name(), size, entry.Size)
	}
	return errors.Join(err, target.Close(), os.Chtimes(file, date, date))
}
