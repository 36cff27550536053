package tree

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"paircheck/internal/files/blob"
)

// Scan hashes a folder into batch, less the paths that skip accepts; skip may be nil.
// It follows no link below the folder, and leaves out sockets, pipes, devices, and every .git,
// whose history could give a task's answer away.
func Scan(folder string, batch *blob.Batch, skip func(name string) bool) (Tree, error) {
	var (
		scanned = Tree{}
		mutex   sync.Mutex
		group   errgroup.Group
	)
	group.SetLimit(runtime.GOMAXPROCS(0))
	err := Walk(folder, func(name string, info fs.FileInfo, err error) (bool, error) {
		if err != nil || (skip != nil && skip(name)) {
			return false, err
		}
		group.Go(func() error {
			entry, err := Describe(filepath.Join(folder, name), info, batch)
			mutex.Lock()
			defer mutex.Unlock()
			scanned[name] = entry
			return err
		})
		return true, nil
	})
	if hashErr := group.Wait(); err == nil {
		err = hashErr
	}
	return scanned, err
}

// Walk visits what a tree can hold, each folder before its content, and enters a folder if visit says so.
// What cannot be read is visited with the error. Unlike io/fs, it accepts names that are not UTF-8.
func Walk(folder string, visit func(name string, info fs.FileInfo, err error) (enter bool, _ error)) error {
	var walk func(parent string) error
	walk = func(parent string) error {
		children, err := os.ReadDir(filepath.Join(folder, parent))
		if err != nil {
			_, err = visit(parent, nil, err)
			return err
		}
		for _, child := range children {
			if child.Name() == ".git" || child.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0 {
				continue
			}
			name := path.Join(parent, child.Name())
			info, err := child.Info()
			enter, err := visit(name, info, err)
			if err == nil && enter && child.IsDir() {
				err = walk(name)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	return walk("")
}

func KindOf(info fs.FileInfo) Kind {
	switch {
	case info.IsDir():
		return Folder
	case info.Mode()&fs.ModeSymlink != 0:
		return Link
	case info.Mode()&0o100 != 0:
		return Executable
	default:
		return File
	}
}

// Describe returns the entry for one file, folder or link, and adds a file's content to batch.
func Describe(file string, info fs.FileInfo, batch *blob.Batch) (Entry, error) {
	entry := Entry{Kind: KindOf(info)}
	var err error
	switch {
	case entry.Kind == Link:
		entry.Target, err = os.Readlink(file)
	case info.Mode().IsRegular():
		entry.Hash, entry.Size, err = batch.Add(blob.File(file))
	case entry.Kind != Folder:
		err = fmt.Errorf("%s is not a file or a folder", file)
	}
	return entry, err
}
