// Package paths answers questions about paths, and makes private folders and copies of files.
package paths

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// Within reports whether path is folder or lies below it. Both must be clean, and start from the same folder.
func Within(path, folder string) bool {
	return path == folder || strings.HasPrefix(path, strings.TrimSuffix(folder, "/")+"/")
}

// WithinAny reports whether path is within one of the folders.
func WithinAny(path string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return Within(path, folder) })
}

// Real returns the absolute path with every link resolved, as far as the path exists.
func Real(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(Real(parent), filepath.Base(path))
	}
	return path
}

// From resolves a path that a user wrote in a file in folder. A leading "~/" is their home.
func From(folder, path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(folder, path)
}

func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func IsFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// IsOwn reports whether a file belongs to the user that paircheck runs as.
func IsOwn(info fs.FileInfo) bool {
	stat, known := info.Sys().(*syscall.Stat_t)
	return known && int(stat.Uid) == os.Geteuid()
}

// Remove deletes path and all below it, even folders that an agent or a build tool left read-only.
func Remove(path string) error {
	if err := os.RemoveAll(path); !errors.Is(err, fs.ErrPermission) {
		return err
	}
	_ = filepath.WalkDir(path, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(name, 0o700)
		}
		return nil
	})
	return os.RemoveAll(path)
}

// CopyFile copies a file's content to a new file.
func CopyFile(from, to string, mode fs.FileMode) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}

const (
	scratchPrefix = "paircheck-"
	// scratchAlphabet is that of rand.Text, in lowercase.
	scratchAlphabet = "abcdefghijklmnopqrstuvwxyz234567"
)

// NewScratch returns a new path in the temporary folder, unless that lies in the user's home or in avoid:
// an agent reads instruction files from the folders above its workspace.
func NewScratch(avoid ...string) string {
	if home, err := os.UserHomeDir(); err == nil && home != "/" {
		avoid = append(avoid, Real(home))
	}
	base := Real(os.TempDir())
	for _, candidate := range []string{base, Real("/tmp"), Real("/var/tmp")} {
		if IsFolder(candidate) && !WithinAny(candidate, avoid) {
			base = candidate
			break
		}
	}
	return filepath.Join(base, scratchPrefix+randomName())
}

// NewScratchIn returns a new path in folder. All have the same length, since an agent may send its path to the model.
func NewScratchIn(folder string) string { return filepath.Join(folder, randomName()) }

func randomName() string { return strings.ToLower(rand.Text()[:12]) }

// IsScratch reports whether NewScratch could have returned path.
func IsScratch(path string) bool {
	rest, prefixed := strings.CutPrefix(filepath.Base(path), scratchPrefix)
	return filepath.IsAbs(path) && prefixed && len(rest) == len(randomName()) && strings.Trim(rest, scratchAlphabet) == ""
}

const markFile = ".paircheck-mark"

// Mark leaves a file in a folder that is older than any other, so that whatever cleans the folder takes it too.
func Mark(folder string) error {
	mark, longAgo := filepath.Join(folder, markFile), time.Date(2019, 1, 1, 0, 0, 0, 0, time.UTC)
	return errors.Join(os.WriteFile(mark, nil, 0o600), os.Chtimes(mark, longAgo, longAgo))
}

// IsMarked reports whether a folder still has its Mark.
func IsMarked(folder string) bool { return Exists(filepath.Join(folder, markFile)) }
