package ledger

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"paircheck/internal/base/paths"
	"paircheck/internal/files/blob"
)

const asideFolder = "superseded"

// SetAside moves the folder's run to superseded/N, a run folder of its own, so that a new one can begin.
func (w *Writer) SetAside() error {
	var aside string
	for number := 1; aside == "" || paths.Exists(aside); number++ {
		aside = filepath.Join(w.folder.path(asideFolder), strconv.Itoa(number))
	}
	if err := os.MkdirAll(aside, 0o700); err != nil {
		return err
	}
	// The manifest goes first: without it, what a crash leaves behind is refused rather than mistaken for a run.
	for _, name := range []string{manifestFile, filepath.Base(w.folder.Evidence().Dir), databaseFile + "-wal", databaseFile + "-shm", databaseFile} {
		if err := os.Rename(w.folder.path(name), filepath.Join(aside, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// FrozenInputs is Inputs, for a reader: a run that was set aside left its own with the run that followed it.
func (f Folder) FrozenInputs() blob.Store {
	if parent := filepath.Dir(paths.Real(string(f))); filepath.Base(parent) == asideFolder && !paths.Exists(f.Inputs().Dir) {
		return Folder(filepath.Dir(parent)).Inputs()
	}
	return f.Inputs()
}
