package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/gofrs/flock"

	"paircheck/internal/base/paths"
	"paircheck/test/testenv"
)

// The test binary is also the supervisor, and the programs that a shell cannot stand in for.
func TestMain(m *testing.M) {
	var err error
	switch append(os.Args, "")[1] {
	case "dial":
		var conn net.Conn
		conn, err = net.Dial("tcp", os.Args[2])
		if err == nil {
			_, err = io.Copy(os.Stdout, conn)
		}
	default:
		os.Exit(m.Run())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		syscall.Exit(1)
	}
	syscall.Exit(0) // os.Exit would wait a second under the race detector
}

func newBox(t *testing.T, level Level, private Private) (box *Box, workspace string) {
	if level == Bwrap {
		if err := Bwrap.Probe(t.Context()); err != nil {
			testenv.Missing(t, err.Error())
		}
	}
	shared, workspace := New(level, t.TempDir(), private), paths.Real(t.TempDir())
	if err := shared.Prepare(); err != nil {
		t.Fatal(err)
	}
	return shared.Box(t.TempDir(), workspace), workspace
}

func atBothLevels(t *testing.T, test func(t *testing.T, box *Box, workspace string)) {
	t.Parallel()
	for _, level := range []Level{Process, Bwrap} {
		t.Run(string(level), func(t *testing.T) {
			t.Parallel()
			box, workspace := newBox(t, level, Private{})
			test(t, box, workspace)
		})
	}
}

func shell(script string) []string { return []string{"/bin/sh", "-c", script} }

type writerFunc func([]byte) (int, error)

func (w writerFunc) Write(data []byte) (int, error) { return w(data) }

func TestExitCodesAndStreams(t *testing.T) {
	atBothLevels(t, func(t *testing.T, box *Box, _ string) {
		for ending, want := range map[string]int{"true": 0, "exit 3": 3, "exit 255": 255, "kill -TERM $$": 143} {
			var stdout, stderr bytes.Buffer
			exit, err := box.Run(t.Context(), Command{
				Argv: shell(`cat; printf %s "$GIVEN" >&2; ` + ending), Env: map[string]string{"GIVEN": "a b"},
				Stdin: strings.NewReader("prompt"), Stdout: &stdout, Stderr: &stderr,
			})
			if err != nil || exit != (Exit{Code: want, Signalled: want == 143}) || stdout.String() != "prompt" || stderr.String() != "a b" {
				t.Errorf("%s: got %+v, %v, %q, %q", ending, exit, err, &stdout, &stderr)
			}
		}
	})
}

func TestLostOutputIsAnError(t *testing.T) {
	atBothLevels(t, func(t *testing.T, box *Box, _ string) {
		full := writerFunc(func([]byte) (int, error) { return 0, syscall.ENOSPC })
		if _, err := box.Run(t.Context(), Command{Argv: shell("head -c 1000000 /dev/zero"), Stdout: full}); !errors.Is(err, syscall.ENOSPC) {
			t.Errorf("got %v", err)
		}
	})
}

func TestStop(t *testing.T) {
	atBothLevels(t, func(t *testing.T, box *Box, _ string) {
		for trap, want := range map[string]int{"'exit 7'": 7, "''": 137} {
			ctx, stop := context.WithCancel(t.Context())
			ready := writerFunc(func(data []byte) (int, error) { stop(); return len(data), nil })
			exit, err := box.Run(ctx, Command{Argv: shell("trap " + trap + " TERM; sleep 60 & echo ready; wait"), Stdout: ready})
			if err != nil || exit != (Exit{Code: want, Stopped: true}) {
				t.Errorf("trap %s: got %+v, %v", trap, exit, err)
			}
		}
	})
}

func TestADetachedGrandchildIsGone(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux hands orphans to the supervisor")
	}
	testenv.Program(t, "setsid")
	testenv.Program(t, "flock")
	atBothLevels(t, func(t *testing.T, box *Box, workspace string) {
		// The lock is held for as long as the grandchild lives.
		exit, err := box.Run(t.Context(), Command{Argv: shell(`mkfifo ready
			(setsid flock lock sh -c 'trap "" TERM HUP; echo >ready; exec sleep 60' &)
			read line <ready; ! flock -n lock true`)})
		lock := flock.New(filepath.Join(workspace, "lock"))
		defer lock.Close()
		if free, lockErr := lock.TryLock(); !free || err != nil || exit.Code != 0 {
			t.Errorf("gone: %v, %v; exit %+v, %v", free, lockErr, exit, err)
		}
	})
}

func TestStartErrors(t *testing.T) {
	atBothLevels(t, func(t *testing.T, box *Box, workspace string) {
		for content, want := range map[string]string{"#!/no/such/shell\n": "interpreter", "\x00binary": "exec format", "exit 9\n": ""} {
			if err := os.WriteFile(filepath.Join(workspace, "program"), []byte(content), 0o700); err != nil {
				t.Fatal(err)
			}
			exit, err := box.Run(t.Context(), Command{Argv: []string{box.Env()["PWD"] + "/program"}})
			_, unstarted := errors.AsType[*StartError](err)
			if want == "" && exit.Code != 9 || want != "" && (!unstarted || !strings.Contains(err.Error(), want)) {
				t.Errorf("%q: got %+v, %v", content, exit, err)
			}
		}
		_, err := box.Run(t.Context(), Command{Argv: []string{"no-such-program"}})
		if _, unstarted := errors.AsType[*StartError](err); !unstarted {
			t.Errorf("got %v", err)
		}
	})
}

func TestTheCommandReachesItsListener(t *testing.T) {
	atBothLevels(t, func(t *testing.T, box *Box, _ string) {
		self, selfErr := os.Executable()
		listener, err := box.Listen()
		if err := errors.Join(err, selfErr); err != nil {
			t.Fatal(err)
		}
		defer listener.Close()
		go func() {
			if conn, err := listener.Accept(); err == nil {
				fmt.Fprint(conn, "hello")
				conn.Close()
			}
		}()
		var output bytes.Buffer
		argv := []string{box.Mount(self, Inputs+"/client"), "dial", listener.Addr().String()}
		if _, err := box.Run(t.Context(), Command{Argv: argv, Stdout: &output, Stderr: &output}); err != nil || output.String() != "hello" {
			t.Errorf("got %q, %v", &output, err)
		}
	})
}

func TestAListenerThatNeverOpenedCloses(t *testing.T) {
	listener, err := New(Bwrap, t.TempDir(), Private{}).Box("", "").Listen()
	if err != nil || listener.Close() != nil {
		t.Fatal("cannot listen and close: ", err)
	}
	if _, err := listener.Accept(); !errors.Is(err, net.ErrClosed) {
		t.Errorf("got %v", err)
	}
}

func TestBwrapShowsOnlyWhatItIsGiven(t *testing.T) {
	host := paths.Real(t.TempDir())
	for _, name := range []string{"bin/tool", "lib/tasks/check", "notes"} {
		file := filepath.Join(host, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte("#!/bin/sh\necho tool\n"), 0o700)); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", host+"/bin:"+os.Getenv("PATH"))
	t.Setenv("MADE_UP_KEY", "key")
	box, _ := newBox(t, Bwrap, Private{Folders: []string{host + "/lib/tasks"}})
	var output bytes.Buffer
	_, err := box.Run(t.Context(), Command{Env: map[string]string{"HOST": host}, Stdout: &output, Argv: shell(
		`tool; pwd; echo "[$MADE_UP_KEY]"; touch "$HOST/bin/new"; cd "$HOST" && find . -type f`)})
	if err != nil || output.String() != "tool\n/workspace\n[]\n./bin/tool\n" {
		t.Errorf("got %q, %v", &output, err)
	}
}
