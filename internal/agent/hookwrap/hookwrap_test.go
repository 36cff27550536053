package hookwrap_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"paircheck/internal/agent/hookwrap"
	"paircheck/internal/base/label"
	"paircheck/internal/evidence/event"
)

type counts = map[label.Label]event.HookRuns

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == hookwrap.Command {
		os.Exit(hookwrap.Main(os.Args[2:]))
	}
	os.Exit(m.Run())
}

func TestWrappedHook(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		command, stdout, stderr string
		status                  int
		want                    event.HookRuns
	}{
		{`cat; echo "it's" '$HOME'`, "input it's $HOME\n", "", 0, event.HookRuns{Passed: 1}},
		{`echo no >&2; exit 2`, "", "no\n", 2, event.HookRuns{Blocked: 1}},
		{`exit 1`, "", "", 1, event.HookRuns{Broken: 1}},
		{`kill -KILL $$`, "", "", 137, event.HookRuns{Broken: 1}},
		// A hook that answers the agent's time limit with exit 0 has still not finished.
		{`trap 'exit 0' TERM; kill $PPID; while :; do sleep 0.01; done`, "", "", 0, event.HookRuns{Broken: 1}},
	} {
		t.Run(test.command, func(t *testing.T) {
			log := filepath.Join(t.TempDir(), "hook log")
			var stdout, stderr bytes.Buffer
			hook := exec.CommandContext(t.Context(), "sh", "-c", hookwrap.Wrap(self, log, "Stop", test.command))
			hook.Stdin, hook.Stdout, hook.Stderr = strings.NewReader("input "), &stdout, &stderr
			_ = hook.Run()
			if status := hook.ProcessState.ExitCode(); status != test.status || stdout.String() != test.stdout || stderr.String() != test.stderr {
				t.Errorf("status %d, stdout %q, stderr %q", status, &stdout, &stderr)
			}
			text, err := os.ReadFile(log)
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(counts{"Stop": test.want}, hookwrap.Count(bytes.NewReader(text), false)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestCount(t *testing.T) {
	const (
		startA = `{"run":"a","event":"Stop"}` + "\n"
		endA   = `{"run":"a","event":"Stop","exit":0}` + "\n"
		startB = `{"run":"b","event":"BeforeTool"}` + "\n"
		endB   = `{"run":"b","event":"BeforeTool","exit":2}` + "\n"
	)
	for _, test := range []struct {
		name, log string
		killed    bool
		want      counts
	}{
		{"empty", "", false, counts{}},
		{"overlapping", startA + startB + endA + endB, false, counts{"Stop": {Passed: 1}, "BeforeTool": {Blocked: 1}}},
		{"no end", startA, false, counts{"Stop": {Broken: 1}}},
		{"no end after a kill", startA, true, counts{}},
		{"no start", endA, true, counts{"Stop": {Broken: 1}}},
		{"two ends", startA + endA + endA, false, counts{"Stop": {Passed: 1, Broken: 1}}},
		{"not a record", "oops\n", false, counts{"damaged_log": {Broken: 1}}},
	} {
		if diff := cmp.Diff(test.want, hookwrap.Count(strings.NewReader(test.log), test.killed)); diff != "" {
			t.Errorf("%s: %s", test.name, diff)
		}
	}
}
