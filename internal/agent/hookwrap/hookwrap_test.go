package hookwrap_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"paircheck/internal/agent"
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
		want                    hookwrap.Effect
	}{
		{`cat; echo "it's" '$HOME'`, "input it's $HOME\n", "", 0, hookwrap.None},
		{`echo '{"decision":"block"}'`, `{"decision":"block"}` + "\n", "", 0, hookwrap.Refuses},
		{`echo no >&2; exit 2`, "", "no\n", 2, hookwrap.Refuses},
		{`echo broken >&2; exit 1`, "", "broken\n", 1, hookwrap.Fails},
		{`kill -KILL $$`, "", "", 137, hookwrap.Fails},
		// A hook that answers the agent's time limit with exit 0 has still not finished.
		{`trap 'exit 0' TERM; kill $PPID; while :; do sleep 0.01; done`, "", "", 0, hookwrap.Fails},
	} {
		t.Run(test.command, func(t *testing.T) {
			log := filepath.Join(t.TempDir(), "hook log")
			var stdout, stderr bytes.Buffer
			hook := exec.CommandContext(t.Context(), "sh", "-c", hookwrap.Wrap(self, log, "codex", "Stop", test.command))
			hook.Stdin, hook.Stdout, hook.Stderr = strings.NewReader("input "), &stdout, &stderr
			_ = hook.Run()
			if status := hook.ProcessState.ExitCode(); status != test.status || stdout.String() != test.stdout || stderr.String() != test.stderr {
				t.Errorf("status %d, stdout %q, stderr %q", status, &stdout, &stderr)
			}
			text, err := os.ReadFile(log)
			if err != nil {
				t.Fatal(err)
			}
			got, failures := hookwrap.Count(bytes.NewReader(text), agent.End{})
			if diff := cmp.Diff(counts{"Stop": test.want.Runs()}, got); diff != "" {
				t.Error(diff)
			}
			if failed := test.want == hookwrap.Fails; failed != (len(failures) == 1) || failed && !strings.Contains(failures[0].Error, strings.TrimSpace(test.stderr)) {
				t.Errorf("failures = %v", failures)
			}
		})
	}
}

func TestCount(t *testing.T) {
	const (
		startA = `{"run":"a","event":"Stop"}` + "\n"
		endA   = `{"run":"a","event":"Stop","exit":0}` + "\n"
		startB = `{"run":"b","event":"BeforeTool"}` + "\n"
		endB   = `{"run":"b","event":"BeforeTool","exit":2,"effect":2}` + "\n"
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
		got, _ := hookwrap.Count(strings.NewReader(test.log), agent.End{Killed: test.killed})
		if diff := cmp.Diff(test.want, got, cmpopts.IgnoreFields(event.HookRuns{}, "Changed")); diff != "" {
			t.Errorf("%s: %s", test.name, diff)
		}
	}
}
