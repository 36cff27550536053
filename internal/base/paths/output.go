package paths

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"slices"
)

// Alters reports whether writing to output would change one of the inputs, which are files or folders,
// under whatever name or link. An empty input stands for none.
func Alters(output string, inputs ...string) bool {
	target, err := os.Stat(output)
	if err == nil && !target.Mode().IsRegular() && !target.IsDir() {
		return false // one terminal may be both read and written
	}
	output = Real(output)
	return slices.ContainsFunc(inputs, func(input string) bool {
		info, _ := os.Stat(input)
		return input != "" && (os.SameFile(info, target) || Within(output, Real(input)))
	})
}

// TryWrite returns why a file cannot be written at path, if that shows beforehand. It leaves all as it was.
func TryWrite(path string) error {
	info, err := os.Stat(path)
	if err == nil && info.Mode()&fs.ModeNamedPipe != 0 {
		return nil // its reader would take the trial for the whole output
	}
	isNew := errors.Is(err, fs.ErrNotExist)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	if isNew {
		defer os.Remove(Real(path))
	}
	_, err = file.Write(nil)
	return cmp.Or(err, file.Close())
}
