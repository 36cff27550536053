package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
)

// Postgres is a test's own PostgreSQL server, which listens on a socket only.
type Postgres struct {
	DSN string
	// Programs is the folder that holds psql and the rest.
	Programs string

	t       testing.TB
	folder  string
	account *syscall.Credential
}

// StartPostgres starts an empty server, which ends with the test.
func StartPostgres(t testing.TB) *Postgres {
	t.Helper()
	p := &Postgres{t: t}
	if debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(debian) > 0 {
		p.Programs = filepath.Dir(debian[len(debian)-1])
	} else {
		p.Programs = filepath.Dir(Program(t, "initdb"))
	}
	// Not t.TempDir: a socket's path must be short, and another user must get in.
	var err error
	p.folder, err = os.MkdirTemp("/tmp", "postgres")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(p.folder) })
	if os.Getuid() == 0 { // PostgreSQL refuses to run as root
		p.account = OtherUser(t)
		if err := os.Chown(p.folder, int(p.account.Uid), int(p.account.Gid)); err != nil {
			t.Fatal(err)
		}
	}
	p.DSN = "postgres:///postgres?user=paircheck&host=" + p.folder
	p.must("initdb", "--auth=trust", "--username=paircheck", "--no-sync", "--no-locale", "--encoding=UTF8")
	t.Cleanup(func() { _ = p.command("pg_ctl", "stop", "--mode=immediate").Run() }) // the test may have left it stopped
	p.Start()
	return p
}

// Start returns once the server answers.
func (p *Postgres) Start() {
	// A test crashes the server and not the machine, so nothing needs flushing.
	p.must("pg_ctl", "start", "--log=log", "-o", "-c listen_addresses= -c fsync=off -k "+p.folder)
}

// Crash stops the server without a checkpoint, so that it has to recover.
func (p *Postgres) Crash() { p.must("pg_ctl", "stop", "--mode=immediate") }

func (p *Postgres) command(program string, arguments ...string) *exec.Cmd {
	command := exec.Command(filepath.Join(p.Programs, program), arguments...)
	command.Dir, command.Env = p.folder, []string{"PGDATA=" + filepath.Join(p.folder, "data"), "PATH=/usr/bin:/bin"}
	command.SysProcAttr = &syscall.SysProcAttr{Credential: p.account}
	return command
}

func (p *Postgres) must(program string, arguments ...string) {
	if output, err := p.command(program, arguments...).CombinedOutput(); err != nil {
		log, _ := os.ReadFile(filepath.Join(p.folder, "log"))
		p.t.Fatalf("%s: %v\n%s%s", program, err, output, log)
	}
}
