package ledger

import (
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"net/url"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
	_ "modernc.org/sqlite" // the driver

	"paircheck/internal/base/digest"
	"paircheck/internal/base/paths"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/manifest"
)

// migrations[n] takes the schema from version n to n+1. A released entry never changes.
// Readers do not migrate, so these tables keep their columns for good.
// The tip moves in the same transaction as each event: a chain alone cannot show that its end was cut off.
var migrations = []string{
	`CREATE TABLE events (seq INTEGER PRIMARY KEY, body TEXT NOT NULL, hash TEXT NOT NULL) STRICT;
	CREATE TABLE tip (seq INTEGER NOT NULL, hash TEXT NOT NULL) STRICT;
	INSERT INTO tip VALUES (0, '');
	CREATE TRIGGER advance AFTER INSERT ON events BEGIN UPDATE tip SET seq = NEW.seq, hash = NEW.hash; END`,
}

func openDatabase(path string, write bool) (*sql.DB, error) {
	query := "mode=ro&_pragma=busy_timeout(10000)"
	if write {
		query = "_pragma=busy_timeout(10000)&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=fullfsync(1)&_txlock=immediate"
	}
	source := url.URL{Scheme: "file", Path: paths.Real(path), RawQuery: query}
	db, err := sql.Open("sqlite", source.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	return db, nil
}

func schemaVersion(db *sql.DB, latest int) (version int, err error) {
	if err := db.QueryRow(`PRAGMA user_version`).Scan(&version); err != nil {
		return 0, err
	}
	if version > latest || version < 0 {
		return 0, fmt.Errorf("%w (schema %d)", manifest.ErrTooNew, version)
	}
	return version, nil
}

// migrate applies each missing step with its version in one transaction, so a crash leaves no half step.
func migrate(db *sql.DB, steps []string) error {
	version, err := schemaVersion(db, len(steps))
	for ; err == nil && version < len(steps); version++ {
		var transaction *sql.Tx
		transaction, err = db.Begin()
		if err != nil {
			break
		}
		_, err = transaction.Exec(fmt.Sprintf("%s; PRAGMA user_version = %d", steps[version], version+1))
		if err != nil {
			return errors.Join(err, transaction.Rollback())
		}
		err = transaction.Commit()
	}
	return err
}

// insert stores all the records or none.
func insert(db *sql.DB, records []history.Record) error {
	if len(records) == 0 {
		return nil
	}
	transaction, err := db.Begin()
	if err != nil {
		return err
	}
	defer transaction.Rollback() //nolint:errcheck // it follows a commit, or an error that is returned
	for _, record := range records {
		if _, err := transaction.Exec(`INSERT INTO events (seq, body, hash) VALUES (?, ?, ?)`, record.Seq, record.Body, string(record.Hash)); err != nil {
			return err
		}
	}
	return transaction.Commit()
}

// records yields the stored events in order, and stops after an error.
func records(db *sql.DB) iter.Seq2[history.Record, error] {
	return func(yield func(history.Record, error) bool) {
		if err := eachRecord(db, func(record history.Record) bool { return yield(record, nil) }); err != nil {
			yield(history.Record{}, err)
		}
	}
}

func eachRecord(db *sql.DB, visit func(history.Record) bool) error {
	if version, err := schemaVersion(db, len(migrations)); err != nil || version == 0 {
		return err
	}
	// One transaction, so that a live runner cannot move the tip between the two queries.
	snapshot, err := db.Begin()
	if err != nil {
		return err
	}
	defer snapshot.Rollback() //nolint:errcheck // it only read
	var tip, last history.Record
	if err := snapshot.QueryRow(`SELECT seq, hash FROM tip`).Scan(&tip.Seq, &tip.Hash); err != nil {
		return fmt.Errorf("the note of its last event is gone: %w", err)
	}
	rows, err := snapshot.Query(`SELECT seq, body, hash FROM events ORDER BY seq`)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(&last.Seq, &last.Body, &last.Hash); err != nil || !visit(last) {
			return err
		}
	}
	switch {
	case rows.Err() != nil:
		return rows.Err()
	case last.Seq < tip.Seq:
		return fmt.Errorf("event %d is missing: %d were recorded", last.Seq+1, tip.Seq)
	case last.Seq != tip.Seq || last.Hash != tip.Hash:
		return fmt.Errorf("event %d is not the last one that was recorded", last.Seq)
	}
	return nil
}

// storedHead returns the hash of the last event, unchecked.
func storedHead(path string) (head digest.Hash, err error) {
	db, release, err := openToRead(path)
	if err != nil {
		return "", err
	}
	defer release()
	err = db.QueryRow(`SELECT hash FROM tip`).Scan(&head)
	return head, err
}

// openToRead also opens a journalled database in a read-only folder, where SQLite cannot make its index of
// the journal, by way of a private copy. Opening it as immutable would leave out the journal's events.
func openToRead(path string) (_ *sql.DB, release func(), _ error) {
	db, err := openDatabase(path, false)
	if err != nil {
		return nil, nil, err
	}
	if _, err := schemaVersion(db, len(migrations)); err == nil || unix.Access(filepath.Dir(path), unix.W_OK) == nil {
		return db, func() { _ = db.Close() }, nil
	}
	_ = db.Close()
	folder, err := os.MkdirTemp("", "paircheck-ledger-")
	if err != nil {
		return nil, nil, err
	}
	copied := filepath.Join(folder, databaseFile)
	err = paths.CopyFile(path, copied, 0o600)
	if err == nil && paths.Exists(path+"-wal") {
		err = paths.CopyFile(path+"-wal", copied+"-wal", 0o600)
	}
	if err == nil {
		db, err = openDatabase(copied, false)
	}
	if err != nil {
		return nil, nil, errors.Join(err, os.RemoveAll(folder))
	}
	return db, func() { _, _ = db.Close(), os.RemoveAll(folder) }, nil
}
