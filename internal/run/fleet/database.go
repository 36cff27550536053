// Package fleet runs attempts on workers, and brings their evidence back, through PostgreSQL.
// It decides nothing about a study, and the coordinator's ledger is the only record.
package fleet

import (
	"context"
	"crypto/rand"
	_ "embed" // for the schema
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"

	"paircheck/internal/base/label"
	"paircheck/internal/base/problem"
)

//go:embed schema.sql
var tables string

// addReservations takes the tables from version 1 to 2.
const addReservations = `
	ALTER TABLE paircheck.attempts ADD reserved_usd bigint NOT NULL DEFAULT 0, ADD reserved_tokens bigint NOT NULL DEFAULT 0;
	CREATE INDEX ON paircheck.attempts (run) WHERE state = 'claimed';
	UPDATE paircheck.version SET number = 2`

const (
	schema        = "paircheck"
	schemaVersion = 2
	// migrationLock is an arbitrary key among PostgreSQL's advisory locks.
	migrationLock = 0x70616972
	// pollInterval is how soon either side sees what the other wrote.
	pollInterval = 200 * time.Millisecond
	// tryTimeout ends a statement whose connection has gone silent.
	tryTimeout = 30 * time.Second
	// quietWait is how long a statement may keep failing before the user is told.
	quietWait = time.Second
)

// Database is a fleet's PostgreSQL database.
type Database struct {
	pool *pgxpool.Pool
	// Notice, if set, is told when the database keeps this process waiting. It is called from any goroutine.
	Notice func(string)
	// warned says that Notice has been told of a wait that is not over yet.
	warned atomic.Bool
}

// newID names a run or a worker. It says nothing of the machine, since it goes into the ledger.
func newID() label.Label { return label.Label(strings.ToLower(rand.Text()[:12])) }

// Connect opens the database, and creates paircheck's tables if it has none.
func Connect(ctx context.Context, dsn string) (*Database, error) {
	config, err := pgxpool.ParseConfig(dsn)
	if err != nil {
		// The error is not repeated, since it may quote a password.
		return nil, problem.New("--fleet is not a PostgreSQL connection string, or names a file that cannot be read", "write one such as postgres://user@host/database?sslmode=verify-full")
	}
	// A slash in a password ends the address early, and the rest would be sent and shown as the database's name.
	if strings.Contains(dsn, "://") && strings.Contains(config.ConnConfig.Database, "@") && !strings.Contains(dsn, "%40") {
		return nil, problem.New("--fleet has an @ in the database's name, as when a password holds a /",
			"put the password in PGPASSWORD, or write / as %2F and @ as %40")
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = 10 * time.Second
	}
	// An event must be durable before its request leaves, whatever the server's default.
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, `SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`)
		return err
	}
	pool, err := pgxpool.NewWithConfig(context.WithoutCancel(ctx), config)
	if err != nil {
		return nil, err
	}
	d := &Database{pool: pool}
	if err := pool.Ping(ctx); err != nil {
		d.Close()
		return nil, problem.New("cannot reach the fleet's database: "+err.Error(), "check --fleet, and that PostgreSQL lets this machine in")
	}
	if err := d.migrate(ctx); err != nil {
		d.Close()
		return nil, problem.New("cannot use the fleet's database: "+err.Error(), "name a database in which this user may create the schema "+schema)
	}
	return d, nil
}

func (d *Database) Close() { d.pool.Close() }

// password returns the connection's password, to be scrubbed from evidence.
func (d *Database) password() string { return d.pool.Config().ConnConfig.Password }

// holds reports whether a run has been put in this database.
func (d *Database) holds(ctx context.Context, run label.Label) (bool, error) {
	found, err := fetch[struct{ ID string }](ctx, d, `SELECT id FROM paircheck.runs WHERE id = $1`, run)
	return len(found) > 0, err
}

func (d *Database) migrate(ctx context.Context) error {
	// Its own connection, so that closing it releases the lock, and River has the pool.
	conn, err := pgx.ConnectConfig(ctx, d.pool.Config().ConnConfig)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, `SELECT pg_advisory_lock($1)`, migrationLock); err != nil {
		return err
	}
	var hasSchema, hasTables bool
	if err := conn.QueryRow(ctx, `SELECT to_regnamespace('paircheck') IS NOT NULL, to_regclass('paircheck.version') IS NOT NULL`).Scan(&hasSchema, &hasTables); err != nil {
		return err
	}
	if !hasSchema {
		_, err = conn.Exec(ctx, `CREATE SCHEMA paircheck`)
	}
	if err == nil && !hasTables {
		_, err = conn.Exec(ctx, tables)
	}
	if err != nil {
		return err
	}
	var found int
	if err := conn.QueryRow(ctx, `SELECT number FROM paircheck.version`).Scan(&found); err != nil {
		return err
	}
	if found == 1 {
		if _, err := conn.Exec(ctx, addReservations); err != nil {
			return err
		}
		found++
	}
	if found != schemaVersion {
		return fmt.Errorf("its tables are of version %d, and this paircheck uses version %d", found, schemaVersion)
	}
	migrator, err := rivermigrate.New(riverpgxv5.New(d.pool), &rivermigrate.Config{Schema: schema, Logger: slog.New(slog.DiscardHandler)})
	if err == nil {
		_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
	}
	return err
}

// isRetryable reports whether an error may be over once the server or the network is back.
func isRetryable(err error) bool {
	if _, unreached := errors.AsType[*pgconn.ConnectError](err); unreached {
		return true
	}
	if refusal, answered := errors.AsType[*pgconn.PgError](err); answered {
		// Connections, deadlocks, a lack of resources and shutdowns.
		return slices.Contains([]string{"08", "40", "53", "57"}, refusal.Code[:2])
	}
	return err != nil && !errors.Is(err, pgx.ErrNoRows)
}

// retry repeats try until the database answers or ctx ends. A try may have taken effect without an answer,
// so each must be idempotent.
func (d *Database) retry(ctx context.Context, try func(context.Context) error) error {
	warned := false
	defer func() {
		if warned {
			d.warned.Store(false)
		}
	}()
	for began := time.Now(); ; {
		bounded, cancel := context.WithTimeout(ctx, tryTimeout)
		err := try(bounded)
		cancel()
		if !isRetryable(err) {
			if warned && err == nil {
				d.Notice("The fleet's database is back.")
			}
			return err
		}
		if d.Notice != nil && ctx.Err() == nil && time.Since(began) > quietWait && d.warned.CompareAndSwap(false, true) {
			warned = true
			d.Notice("Waiting for the fleet's database: " + err.Error())
		}
		if !sleep(ctx, pollInterval) {
			return context.Cause(ctx)
		}
	}
}

func (d *Database) exec(ctx context.Context, statement string, arguments ...any) error {
	return d.retry(ctx, func(ctx context.Context) error {
		_, err := d.pool.Exec(ctx, statement, arguments...)
		return err
	})
}

// query reads rows into structs, by position, and tries once.
func query[T any](ctx context.Context, d *Database, statement string, arguments ...any) ([]T, error) {
	rows, _ := d.pool.Query(ctx, statement, arguments...) // the rows carry the error
	return pgx.CollectRows(rows, pgx.RowToStructByPos[T])
}

// fetch is query, until the database answers.
func fetch[T any](ctx context.Context, d *Database, statement string, arguments ...any) (rows []T, err error) {
	err = d.retry(ctx, func(ctx context.Context) error {
		rows, err = query[T](ctx, d, statement, arguments...)
		return err
	})
	return rows, err
}

// sleep returns false if ctx ends first.
func sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(duration):
		return true
	}
}

// cleanupContext bounds a final write to a database that may be gone.
func cleanupContext(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
}
