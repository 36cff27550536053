package needlebench

import (
	"errors"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

const maxFileBytes = 16 << 20

// fileReader reads the small files of one folder. With os.ReadFile, looking up the whole path and
// setting up each os.File would cost more than judging the file does.
type fileReader struct {
	folder *os.File
	buffer []byte
}

func (f *fileReader) read(name string) (string, *flaw) {
	// Without O_NONBLOCK, a named pipe would hang the board.
	fd, err := ignoringEINTR(func() (int, error) {
		return unix.Openat(int(f.folder.Fd()), name, unix.O_RDONLY|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	})
	if err != nil {
		return "", flawOf(err)
	}
	defer unix.Close(fd)
	for f.buffer = f.buffer[:0]; len(f.buffer) <= maxFileBytes; {
		f.buffer = slices.Grow(f.buffer, 4096)
		n, err := ignoringEINTR(func() (int, error) { return unix.Read(fd, f.buffer[len(f.buffer):cap(f.buffer)]) })
		if err != nil {
			return "", flawOf(err)
		} else if n == 0 {
			return string(f.buffer), nil
		}
		f.buffer = f.buffer[:len(f.buffer)+n]
	}
	return "", &flaw{detail: "it is larger than 16 MiB"}
}

func ignoringEINTR(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); !errors.Is(err, unix.EINTR) {
			return n, err
		}
	}
}

func flawOf(err error) *flaw {
	kind := "OSError"
	switch {
	case errors.Is(err, os.ErrPermission):
		kind = "PermissionError"
	case errors.Is(err, os.ErrNotExist):
		kind = "FileNotFoundError"
	case errors.Is(err, unix.EISDIR):
		kind = "IsADirectoryError"
	}
	return &flaw{kind, "it cannot be read: " + err.Error()}
}
