package contextguard

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"github.com/gofrs/flock"

	"paircheck/internal/base/problem"
)

// locked runs do under the lock file beside path, which the ContextGuard runner takes too.
func locked(path string, do func() error) error {
	return holding(path, path+".lock", os.O_CREATE|os.O_RDWR|syscall.O_NOFOLLOW, do)
}

func holding(path, lockPath string, flag int, do func() error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return fileProblem(path, err)
	}
	lock := flock.New(lockPath, flock.SetFlag(flag))
	if err := lock.Lock(); err != nil {
		return fileProblem(lockPath, err)
	}
	defer lock.Close()
	return do()
}

// open follows no link, and does not wait for a pipe's other end.
func open(path string, flag int) (*os.File, error) {
	file, err := os.OpenFile(path, flag|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0o600)
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		file.Close()
		return nil, errors.New("it is not a regular file")
	}
	return file, nil
}

// appendLines first ends a last line that an editor or a crash left open, so that no two lines merge.
func appendLines(path string, lines []byte) error {
	file, err := open(path, os.O_CREATE|os.O_RDWR|os.O_APPEND)
	if err != nil {
		return fileProblem(path, err)
	}
	if info, err := file.Stat(); err == nil && info.Size() > 0 {
		var last [1]byte
		if _, err := file.ReadAt(last[:], info.Size()-1); err == nil && last[0] != '\n' {
			lines = append([]byte{'\n'}, lines...)
		}
	}
	return finish(file, lines)
}

// replaceFile writes a file that is derived from the CSV, under its own lock.
func replaceFile(path string, content []byte) error {
	return locked(path, func() error {
		file, err := open(path, os.O_CREATE|os.O_WRONLY|os.O_TRUNC)
		if err != nil {
			return fileProblem(path, err)
		}
		return finish(file, content)
	})
}

func finish(file *os.File, content []byte) error {
	_, err := file.Write(content)
	err = errors.Join(err, file.Sync(), file.Close())
	if err != nil {
		return fileProblem(file.Name(), err)
	}
	return nil
}

func fileProblem(path string, err error) error {
	var pathErr *os.PathError
	if errors.As(err, &pathErr) {
		err = pathErr.Err
	}
	if errors.Is(err, syscall.ELOOP) {
		err = errors.New("it is a symbolic link")
	}
	return problem.At(problem.Pos{File: path}, fmt.Sprintf("cannot use this file: %v", err), "name a regular file in a folder that you can write to")
}
