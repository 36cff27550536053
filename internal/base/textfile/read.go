package textfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/dustin/go-humanize"

	"paircheck/internal/base/problem"
)

// Read returns the decoded text of a file of at most limit bytes.
func Read(path string, limit int64) ([]byte, error) {
	place := problem.Pos{File: path}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, problem.At(place, "no such file", "check the path")
	case err != nil:
		return nil, problem.At(place, "cannot be read: "+errors.Unwrap(err).Error(), "check the path and its permissions")
	case !info.Mode().IsRegular():
		return nil, problem.At(place, "this is not a plain file", "name a text file")
	case info.Size() > limit:
		return nil, problem.At(place, fmt.Sprintf("the file is larger than the limit of %s", humanize.IBytes(uint64(limit))), "check that it is the right file")
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, problem.At(place, "cannot be read: "+errors.Unwrap(err).Error(), "check its permissions")
	}
	text, err := Decode(data)
	if err != nil {
		return nil, problem.At(place, err.Error(), "save the file as UTF-8 text")
	}
	return text, nil
}
