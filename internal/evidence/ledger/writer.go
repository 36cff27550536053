package ledger

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"paircheck/internal/base/digest"
	"paircheck/internal/base/paths"
	"paircheck/internal/base/problem"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/files/blob"
)

// Writer is the one process that may add to a run folder. Its methods may be called from any goroutine.
type Writer struct {
	folder Folder
	lock   *flock.Flock

	mutex sync.Mutex
	db    *sql.DB
	run   *history.Run
	// opened is the database's file as it was opened. It does not change once attempts run.
	opened fs.FileInfo
	// broken is the first failed write. Whether it reached the disk is unknown, so nothing may follow it.
	broken error

	// queue holds the events that wait for mutex. Whoever gets it writes them all, for one flush of the disk.
	queue      []*queued
	queueMutex sync.Mutex
}

type queued struct {
	event event.Event
	// err is read and written under the writer's mutex.
	err error
}

// Lock creates the folder if need be, private to the user, and takes it. The lock ends with the process.
func (f Folder) Lock() (*Writer, error) {
	if err := f.CheckUsable(); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return nil, problem.New("cannot create the run folder: "+err.Error(), "choose another with --out")
	}
	writer := &Writer{folder: f, lock: flock.New(f.path(lockFile))}
	if locked, err := writer.lock.TryLock(); err != nil {
		return nil, problem.New("cannot lock the run folder: "+err.Error(), "choose another with --out")
	} else if !locked {
		return nil, problem.At(problem.Pos{File: string(f)}, "another paircheck is already running in this folder",
			"let it finish or stop it first; `paircheck report` works meanwhile")
	}
	f.Evidence().Sweep()
	f.Inputs().Sweep()
	if err := errors.Join(os.Chmod(string(f), 0o700), writeDurably(f.path(".gitignore"), []byte("*\n"))); err != nil {
		return nil, problem.New("cannot write to the run folder: "+errors.Join(err, writer.lock.Unlock()).Error(),
			"make room on the disk, or choose another --out")
	}
	return writer, nil
}

// Begin freezes a manifest in a folder that holds no run.
func (w *Writer) Begin(m manifest.Manifest) error {
	data, err := m.Encode()
	if err != nil {
		return err
	}
	if err := writeDurably(w.folder.path(manifestFile), data); err != nil {
		return err
	}
	if err := w.Continue(history.New(m, digest.Of(data))); err != nil {
		return err
	}
	return w.Emit(event.Event{Frozen: &event.Frozen{Manifest: digest.Of(data)}})
}

// Continue takes up a run that was loaded under the lock.
func (w *Writer) Continue(run *history.Run) error {
	// SQLite gives its journal the database's permissions.
	file, err := os.OpenFile(w.folder.path(databaseFile), os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	w.opened, err = file.Stat()
	if err := errors.Join(err, file.Close(), blob.SyncFolder(string(w.folder))); err != nil {
		return err
	}
	w.run = run
	w.db, err = openDatabase(w.folder.path(databaseFile), true)
	if err != nil {
		return err
	}
	return migrate(w.db, migrations)
}

// Emit adds an event, which is durable when it returns.
func (w *Writer) Emit(e event.Event) error {
	// What has happened is recorded wherever the folder now is, but nothing more is paid for.
	if spends := e.Request != nil || e.Gate != nil && e.Gate.Request != nil; spends {
		if err := w.CheckPresent(); err != nil {
			return err
		}
	}
	own := &queued{event: e}
	w.queueMutex.Lock()
	w.queue = append(w.queue, own)
	w.queueMutex.Unlock()

	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.queueMutex.Lock()
	batch := w.queue
	w.queue = nil
	w.queueMutex.Unlock()

	var records []history.Record
	for _, waiting := range batch {
		var record history.Record
		record, waiting.err = w.accept(waiting.event)
		if waiting.err == nil {
			records = append(records, record)
		}
	}
	if err := insert(w.db, records); err != nil {
		w.broken = fmt.Errorf("write to the ledger in %s: %w", w.folder, err)
		for _, waiting := range batch {
			waiting.err = w.broken
		}
	}
	return own.err
}

// accept applies an event before it is stored, so that one which no reader would accept never is.
func (w *Writer) accept(e event.Event) (history.Record, error) {
	if w.broken != nil {
		return history.Record{}, w.broken
	}
	e.Time = time.Now().UTC().Truncate(time.Millisecond)
	record, err := history.NextRecord(w.run, e)
	if err != nil {
		return record, err
	}
	return record, w.run.Apply(e, record.Hash)
}

// Store adds a blob of evidence.
func (w *Writer) Store(content io.Reader) (digest.Hash, error) {
	// Another folder may have taken the place of the run's.
	if err := w.CheckPresent(); err != nil {
		return "", err
	}
	hash, err := w.folder.Evidence().Put(content)
	if err != nil {
		return "", cmp.Or(w.CheckPresent(), err)
	}
	return hash, nil
}

// ErrGone says that a run's folder is no longer where it was.
var ErrGone = errors.New("the run's folder was moved or deleted")

// CheckPresent fails if the ledger that is being written is no longer in the folder.
func (w *Writer) CheckPresent() error {
	if now, err := os.Stat(w.folder.path(databaseFile)); w.opened != nil && (err != nil || !os.SameFile(now, w.opened)) {
		return fmt.Errorf("%w: %s", ErrGone, w.folder)
	}
	return nil
}

// View calls look with the run, which stays still meanwhile.
func (w *Writer) View(look func(*history.Run)) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	look(w.run)
}

// Close releases the folder.
func (w *Writer) Close() error {
	var err error
	if w.db != nil {
		// Leaves one self-contained file, which opens on read-only media. A reader can prevent it, harmlessly.
		_, _ = w.db.Exec(`PRAGMA busy_timeout = 200; PRAGMA journal_mode = DELETE`)
		err = w.db.Close()
	}
	w.releaseScratch()
	return errors.Join(err, w.lock.Unlock())
}

func writeDurably(path string, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Sync(), file.Close())
}

const scratchFile = "scratch"

// ClaimScratch notes where this runner's attempts work, and removes what a killed runner left.
func (w *Writer) ClaimScratch(folder string) error {
	if left, err := os.ReadFile(w.folder.path(scratchFile)); err == nil && paths.IsScratch(string(left)) {
		_ = paths.Remove(string(left)) // only disk space depends on it
	}
	return writeDurably(w.folder.path(scratchFile), []byte(folder))
}

// releaseScratch keeps the note while the folder is still there, so that the next runner removes it.
func (w *Writer) releaseScratch() {
	if folder, err := os.ReadFile(w.folder.path(scratchFile)); err == nil && !paths.Exists(string(folder)) {
		_ = os.Remove(w.folder.path(scratchFile))
	}
}
