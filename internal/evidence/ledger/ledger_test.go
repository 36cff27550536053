package ledger

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"paircheck/internal/base/digest"
	"paircheck/internal/base/paths"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/files/blob"
)

func refused(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

var session = event.Event{Session: &event.Session{Version: "v1"}}

// begun returns a run of three events and a blob.
func begun(t *testing.T, name string) (Folder, *Writer) {
	folder := Folder(filepath.Join(t.TempDir(), name))
	writer, err := folder.Lock()
	must(t, err)
	must(t, writer.Begin(manifest.Manifest{Schema: manifest.Schema, Analysis: manifest.DefaultAnalysis(), Arms: make([]manifest.Arm, 1), Tasks: []manifest.Task{{Specs: make([]manifest.Spec, 1)}}}))
	_, err = writer.Store(strings.NewReader("transcript"))
	must(t, err, writer.Emit(session), writer.Emit(session))
	return folder, writer
}

func TestARunResumesInAnyFolder(t *testing.T) {
	for _, name := range []string{"a b/日本", "a?mode=memory", "a#b", "100%41", "new\nline'"} {
		folder, writer := begun(t, name)
		_, err := folder.Lock()
		refused(t, err, "already running")
		must(t, writer.Close())
		writer, err = folder.Lock()
		run, loadErr := folder.Load()
		must(t, err, loadErr)
		must(t, writer.Continue(run), writer.Emit(event.Event{Seal: &event.Seal{}}))
		refused(t, writer.Emit(session), "follows the seal")
		must(t, writer.Close())
		if again, err := folder.Load(); err != nil || again.Events != 4 || again.Head != run.Head {
			t.Errorf("%q: got %+v, %v", name, again, err)
		}
	}
}

func TestEverythingIsPrivate(t *testing.T) {
	folder, writer := begun(t, "run")
	defer writer.Close()
	must(t, filepath.Walk(string(folder), func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is %v", path, info.Mode())
		}
		return err
	}))
}

func TestReadingBesideWriters(t *testing.T) {
	folder, writer := begun(t, "run")
	defer writer.Close()
	var group errgroup.Group
	for range 20 {
		group.Go(func() error {
			if err := writer.Emit(session); err != nil {
				return err
			}
			_, err := folder.Load()
			return err
		})
	}
	must(t, group.Wait())
	if run, err := folder.Load(); err != nil || run.Events != 23 {
		t.Errorf("got %+v, %v", run, err)
	}
}

func TestDamageIsNeverAFreshStart(t *testing.T) {
	for statement, want := range map[string]string{
		`UPDATE events SET body = replace(body, 'v1', 'v2')`: "event 2: it does not match",
		`DELETE FROM events WHERE seq = 2`:                   "event 2 is missing",
		`DELETE FROM events`:                                 "event 1 is missing",
		`DELETE FROM events WHERE seq = 3`:                   "event 3 is missing",
		`DELETE FROM tip`:                                    "last event is gone",
		`UPDATE tip SET seq = 2`:                             "not the last one",
		`PRAGMA user_version = 99`:                           "upgrade paircheck",
	} {
		folder, writer := begun(t, "run")
		_, err := writer.db.Exec(statement)
		must(t, err, writer.Close())
		_, err = folder.Load()
		refused(t, err, want)
	}
	folder, writer := begun(t, "run")
	data, err := os.ReadFile(folder.path(manifestFile))
	must(t, err, writer.Close(), os.WriteFile(folder.path(manifestFile), append(data, ' '), 0o600))
	_, err = folder.Load()
	refused(t, err, "not the one that was frozen")
	must(t, os.WriteFile(folder.path(databaseFile), []byte(strings.Repeat("junk", 500)), 0o600))
	_, err = folder.Load()
	refused(t, err, "cannot be read")
	must(t, os.Remove(folder.path(databaseFile)))
	_, err = folder.Load()
	refused(t, err, "missing or empty")
}

func TestAMovedFolderIsNotMadeAgain(t *testing.T) {
	folder, writer := begun(t, "run")
	defer writer.Close()
	must(t, os.Rename(string(folder), string(folder)+".moved"))
	_, putErr := folder.Evidence().Put(strings.NewReader("a transcript"))
	var batch blob.Batch
	batch.AddBytes([]byte("an input"))
	saveErr := batch.Save(folder.Inputs())
	if putErr == nil || saveErr == nil || paths.Exists(string(folder)) {
		t.Errorf("got %v and %v, and the folder exists: %t", putErr, saveErr, paths.Exists(string(folder)))
	}
}

func TestAFolderOfOtherFilesIsLeftAlone(t *testing.T) {
	folder := Folder(t.TempDir())
	must(t, os.WriteFile(folder.path("notes"), nil, 0o600))
	_, err := folder.Lock()
	refused(t, err, "holds other files")
	if _, err := folder.Load(); !errors.Is(err, ErrNoRun) || paths.Exists(folder.path(lockFile)) {
		t.Errorf("got %v", err)
	}
}

func TestEachMigrationAppliesWhollyAndOnce(t *testing.T) {
	db, err := openDatabase(filepath.Join(t.TempDir(), "db"), true)
	must(t, err)
	defer db.Close()
	refused(t, migrate(db, []string{"CREATE TABLE a (x)", "CREATE TABLE b (x); nonsense"}), "nonsense")
	steps := []string{"CREATE TABLE a (x)", "CREATE TABLE b (x)"}
	must(t, migrate(db, steps), migrate(db, steps))
	refused(t, migrate(db, steps[:1]), "schema 2")
}

func TestClaimScratchRemovesOnlyAScratchFolder(t *testing.T) {
	_, writer := begun(t, "run")
	defer writer.Close()
	other := t.TempDir()
	left := filepath.Join(other, filepath.Base(paths.NewScratch()))
	must(t, os.Mkdir(left, 0o700), writer.ClaimScratch(left), writer.ClaimScratch(other), writer.ClaimScratch(left))
	if paths.Exists(left) || !paths.Exists(other) {
		t.Errorf("scratch exists: %v; the other folder: %v", paths.Exists(left), paths.Exists(other))
	}
}

func TestTheScratchNoteLastsAsLongAsItsFolder(t *testing.T) {
	folder, writer := begun(t, "run")
	left := t.TempDir()
	must(t, writer.ClaimScratch(left), writer.Close())
	kept := paths.Exists(folder.path(scratchFile))
	writer, err := folder.Lock()
	must(t, err, os.Remove(left))
	must(t, writer.Close())
	if !kept || paths.Exists(folder.path(scratchFile)) {
		t.Errorf("kept with its folder: %v; without: %v", kept, paths.Exists(folder.path(scratchFile)))
	}
}

func TestWhatANewerReleaseWroteAsksForAnUpgrade(t *testing.T) {
	const sound = `"arms":[{}],"tasks":[{"specs":[{}]}]`
	for stored, extra := range map[string]string{
		`{"schema":"paircheck.manifest.v2","arms":7}`:                 "",
		`{"schema":"paircheck.manifest.v1","future":1,` + sound + `}`: "",
		`{"schema":"paircheck.manifest.v1",` + sound + `}`:            `,"future":{}`,
	} {
		folder, writer := begun(t, "run")
		body := `{"frozen":{"manifest":"` + string(digest.Of([]byte(stored))) + `"}` + extra + `}`
		_, err := writer.db.Exec(`DELETE FROM events; INSERT INTO events VALUES (1, ?, ?)`, body, string(digest.OfText("paircheck.event.v1", "", "1", body)))
		must(t, err, writer.Close(), os.WriteFile(folder.path(manifestFile), []byte(stored), 0o600))
		_, err = folder.Load()
		if err == nil || !strings.HasSuffix(err.Error(), "upgrade paircheck") || strings.Contains(err.Error(), "again") {
			t.Errorf("%s: got %v", stored, err)
		}
	}
}

func TestReloadReadsOnlyARunThatHasGrown(t *testing.T) {
	folder, writer := begun(t, "run")
	defer writer.Close()
	earlier, err := folder.Load()
	must(t, err)
	if same, err := folder.Reload(earlier); err != nil || same != earlier {
		t.Errorf("an unchanged run was read again: %v", err)
	}
	must(t, writer.Emit(session))
	if grown, err := folder.Reload(earlier); err != nil || grown.Events != earlier.Events+1 {
		t.Errorf("got %+v, %v", grown, err)
	}
}
