package builtin

import (
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

func TestShellReports(t *testing.T) {
	for _, test := range []struct {
		command, want string
		ok            bool
	}{
		{"echo out; echo err >&2", "out\nerr\n", true},
		{"cat", "[no output]", true},
		{"printf partial; exit 3", "partial\n[exit status 3]", false},
		{"kill -9 $$", "[signal: killed]", false},
		{`printf 'caf\351'`, "caf\uFFFD", true},
		{"-x 2>/dev/null", "[exit status 127]", false},
		{"echo \x00", "[fork/exec /bin/sh: invalid argument]", false},
	} {
		got, ok := shell{t.TempDir(), time.Minute}.run(test.command)
		if got != test.want || ok != test.ok {
			t.Errorf("%q: %q, %v; want %q, %v", test.command, got, ok, test.want, test.ok)
		}
	}
}

func TestABackgroundChildNeitherBlocksNorDies(t *testing.T) {
	t.Parallel()
	sh := shell{t.TempDir(), time.Minute}
	// The child holds the output pipe until the second command releases it, and then writes to it.
	if got, ok := sh.run(`mkfifo go back; (cat go; echo log && echo alive >back) & echo started`); !ok || got != "started\n" {
		t.Errorf("starting: %q, %v", got, ok)
	}
	if got, _ := sh.run(`echo >go; cat back`); got != "alive\n" {
		t.Errorf("afterwards: %q", got)
	}
}

func TestTheTimeLimitEndsChildrenToo(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	patient := shell{dir, time.Minute}
	patient.run("mkfifo held")
	// The reader ends only when the child that holds the other end has gone.
	released := make(chan bool)
	go func() {
		_, ok := patient.run("cat held")
		released <- ok
	}()
	got, ok := shell{dir, time.Second}.run("sleep 100 >held & wait")
	if ok || got != "[stopped at the time limit of 1s]" {
		t.Errorf("%q, %v", got, ok)
	}
	if !<-released {
		t.Error("the child outlived the limit")
	}
}

func TestLongOutputKeepsBothEnds(t *testing.T) {
	got, ok := shell{t.TempDir(), time.Minute}.run("echo first; yes 日本語 | head -n 1000000; echo last")
	gap := fmt.Sprintf("\n[%d bytes cut]\n", 10_000_011-2*clipBytes)
	if !ok || !strings.HasPrefix(got, "first\n") || !strings.HasSuffix(got, "last\n") || !strings.Contains(got, gap) ||
		!utf8.ValidString(got) || len(got) > 2*clipBytes+50 {
		t.Errorf("%d bytes: %.100q", len(got), got)
	}
}
