package e2e

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"paircheck/test/testenv"
)

type postgresKey struct{}

// postgres is the command
//
//	postgres new      starts a server at $DSN, and puts psql on PATH
//	postgres crash    stops it at once
//	postgres start    starts it again
func postgres(ts *testscript.TestScript, args []string) {
	switch server := ts.Value(postgresKey{}).(*testenv.Postgres); args[0] {
	case "new":
		*server = *testenv.StartPostgres(ts.Value(testKey{}).(testing.TB))
		ts.Setenv("DSN", server.DSN)
		ts.Setenv("PATH", ts.Getenv("PROGRAMS")+":"+server.Programs+":"+ts.Getenv("PATH"))
	case "crash":
		server.Crash()
	case "start":
		server.Start()
	default:
		ts.Fatalf("postgres has no %q", args[0])
	}
}
