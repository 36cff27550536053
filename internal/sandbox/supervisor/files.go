package supervisor

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// makeFolder makes a folder and those above it, for the user.
func (as unixUser) makeFolder(folder string) {
	if _, missing := os.Stat(folder); missing != nil {
		as.makeFolder(filepath.Dir(folder))
		_ = errors.Join(os.Mkdir(folder, 0o755), os.Lchown(folder, int(as.Uid), int(as.Gid)))
	}
}

// emptyFolder makes a folder empty, whatever an earlier command put there or above it.
func (as unixUser) emptyFolder(folder string) error {
	for above := filepath.Dir(folder); above != "/"; above = filepath.Dir(above) {
		if info, err := os.Stat(above); err != nil || !info.IsDir() {
			_ = os.Remove(above)
		}
	}
	return errors.Join(os.RemoveAll(folder), os.MkdirAll(folder, 0o755), giveTo(folder, as.Uid, as.Gid))
}

// openFolder makes sure of a folder to which every user may add, and gives this one what it holds.
func (as unixUser) openFolder(folder string) (err error) {
	if !isFolder(folder) {
		err = as.emptyFolder(folder)
	}
	return errors.Join(err, giveTo(folder, as.Uid, as.Gid), os.Chmod(folder, 0o777))
}

// guard returns a function that removes whatever has been added to a folder since, or changed in it.
func guard(folder string) func() {
	before := map[string]fs.FileInfo{}
	walk := func(visit func(path string, info fs.FileInfo)) {
		_ = filepath.Walk(folder, func(path string, info fs.FileInfo, err error) error {
			if err == nil {
				visit(path, info)
			}
			return nil
		})
	}
	walk(func(path string, info fs.FileInfo) { before[path] = info })
	return func() {
		walk(func(path string, now fs.FileInfo) {
			was := before[path]
			if was == nil || was.Mode().Type() != now.Mode().Type() || !now.IsDir() && (was.Size() != now.Size() || !was.ModTime().Equal(now.ModTime())) {
				_ = os.RemoveAll(path)
			}
		})
	}
}

func (as unixUser) layWorkdir(workdir string, remove []string, lay bool) (err error) {
	if info, missing := os.Stat(workdir); missing != nil || !info.IsDir() {
		err = as.emptyFolder(workdir)
	}
	for _, name := range remove {
		err = errors.Join(err, os.RemoveAll(filepath.Join(workdir, name)))
	}
	if !lay {
		return err
	}
	for _, name := range namesIn(Laid) {
		err = errors.Join(err, as.copyInto(filepath.Join(Laid, name), filepath.Join(workdir, name)))
	}
	return err
}

func namesIn(folder string) (names []string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// copyInto copies a file, link or folder, and gives what it creates to the user. Folders merge; anything else replaces.
func (as unixUser) copyInto(from, to string) error {
	info, err := os.Lstat(from)
	if err != nil {
		return err
	}
	if there, err := os.Stat(to); err != nil || !there.IsDir() || !info.IsDir() {
		if err := errors.Join(os.RemoveAll(to), create(from, to, info), os.Lchown(to, int(as.Uid), int(as.Gid))); err != nil {
			return err
		}
	}
	if info.IsDir() {
		for _, name := range namesIn(from) {
			err = errors.Join(err, as.copyInto(filepath.Join(from, name), filepath.Join(to, name)))
		}
	}
	return err
}

func create(from, to string, info fs.FileInfo) error {
	switch {
	case info.IsDir():
		return os.Mkdir(to, info.Mode().Perm())
	case !info.Mode().IsRegular():
		target, err := os.Readlink(from)
		if err != nil {
			return err
		}
		return os.Symlink(target, to)
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close(), os.Chtimes(to, info.ModTime(), info.ModTime()))
}

func giveBack(folders []string) (err error) {
	var owner syscall.Stat_t
	if err := syscall.Stat(os.Args[0], &owner); err != nil {
		return err
	}
	for _, folder := range folders {
		err = errors.Join(err, giveTo(folder, owner.Uid, owner.Gid))
	}
	return err
}

// giveTo changes the owner of all that is in a folder, and follows no link.
func giveTo(folder string, uid, gid uint32) (failed error) {
	_ = filepath.WalkDir(folder, func(path string, _ fs.DirEntry, _ error) error {
		if err := os.Lchown(path, int(uid), int(gid)); failed == nil {
			failed = err
		}
		return nil
	})
	return failed
}
