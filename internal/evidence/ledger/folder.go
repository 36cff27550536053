// Package ledger stores a run: a manifest, hash-chained events and blobs. A run folder keeps the events in SQLite,
// and a bundle keeps everything in one file that can be shared.
package ledger

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"paircheck/internal/base/paths"
	"paircheck/internal/base/problem"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/files/blob"
)

// Folder is the path of a run folder.
type Folder string

const (
	manifestFile = "manifest.json"
	databaseFile = "ledger.sqlite"
	lockFile     = "paircheck.lock"
)

func (f Folder) path(name string) string { return filepath.Join(string(f), name) }

// Evidence holds what attempts produced: transcripts, diffs and checkers' output.
func (f Folder) Evidence() blob.Store { return f.store(Evidence) }

// Inputs holds the snapshot that attempts run from.
func (f Folder) Inputs() blob.Store { return f.store(Inputs) }

// store never makes the run's folder: one that was moved must be free to come back.
func (f Folder) store(section Section) blob.Store {
	return blob.Store{Dir: f.path(string(section)), NeedsParent: true}
}

// ErrNoRun says that no study has been frozen in a folder.
var ErrNoRun = errors.New("no run")

// Load reads the run as it stands, checking the chain. It works beside a live runner and changes no evidence.
func (f Folder) Load() (*history.Run, error) {
	run, err := f.replay(nil)
	if err != nil && !errors.Is(err, ErrNoRun) {
		return nil, f.Unreadable(err)
	}
	return run, err
}

// Reload is Load for one who holds the run as it was. It returns that very run if no event has been added since.
func (f Folder) Reload(earlier *history.Run) (*history.Run, error) {
	if earlier == nil {
		return f.Load()
	}
	head, err := storedHead(f.path(databaseFile))
	if err != nil || head != earlier.Head {
		return f.Load()
	}
	return earlier, nil
}

func (f Folder) replay(inspect history.Inspector) (*history.Run, error) {
	if _, err := os.Stat(f.path(databaseFile)); errors.Is(err, fs.ErrPermission) {
		return nil, err
	} else if err != nil {
		return nil, f.withoutEvents()
	}
	db, release, err := openToRead(f.path(databaseFile))
	if err != nil {
		return nil, err
	}
	defer release()
	run, err := history.Replay(f.Manifest, records(db), inspect)
	if errors.Is(err, history.ErrEmpty) {
		return nil, f.withoutEvents()
	}
	return run, err
}

// withoutEvents tells a folder where nothing ever ran from one that lost its ledger, where
// starting afresh would pay for every attempt again.
func (f Folder) withoutEvents() error {
	if paths.Exists(f.Evidence().Dir) && paths.Exists(f.path(manifestFile)) {
		return fmt.Errorf("%s is missing or empty", databaseFile)
	}
	return ErrNoRun
}

// Manifest returns the stored manifest, unchecked.
func (f Folder) Manifest() ([]byte, error) { return os.ReadFile(f.path(manifestFile)) }

// Unreadable adds the next step to an error from Open.
func (f Folder) Unreadable(err error) error {
	fix := "restore the folder from a copy, or run the study again with another --out"
	if errors.Is(err, fs.ErrPermission) {
		fix = "a run folder is private to the user who made it: run as that user"
	} else if errors.Is(err, manifest.ErrTooNew) {
		fix = "upgrade paircheck"
	}
	return problem.At(problem.Pos{File: string(f)}, "the run cannot be read: "+err.Error(), fix)
}

// CheckUsable refuses a path that holds something other than a run, which paircheck must not take over.
func (f Folder) CheckUsable() error {
	entries, err := os.ReadDir(string(f))
	switch {
	case errors.Is(err, fs.ErrNotExist), paths.Exists(f.path(lockFile)), paths.Exists(f.path(databaseFile)):
		return nil
	case err != nil:
		return problem.New("cannot use the run folder: "+err.Error(), "choose another with --out")
	case len(entries) > 0:
		return problem.At(problem.Pos{File: string(f)}, "this folder holds other files, and no run", "choose a new or empty folder with --out")
	}
	return nil
}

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
