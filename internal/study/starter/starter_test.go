package starter

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"paircheck/internal/base/problem"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, elements ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(elements...))
	must(t, err)
	return string(content)
}

func TestTasks(t *testing.T) {
	want := []string{
		"artifact-receipt", "bug-fix", "cache-layout", "docs", "exploration", "long-log",
		"migration", "performance", "refactor", "review", "small-fix", "telemetry",
	}
	if got := Tasks(); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestWriteTasksMakesOnlyScriptsExecutable(t *testing.T) {
	dir := t.TempDir()
	must(t, writeTasks(dir))
	for _, task := range Tasks() {
		for name, want := range map[string]bool{"check": true, "solution": true, "prompt.md": false, "task.yaml": false} {
			info, err := os.Stat(filepath.Join(dir, task, name))
			must(t, err)
			if got := info.Mode()&0o100 != 0; got != want {
				t.Errorf("%s/%s: executable is %v, want %v", task, name, got, want)
			}
		}
	}
}

func TestWriteTasksAgainRestoresWhatIsMissing(t *testing.T) {
	dir := t.TempDir()
	must(t, writeTasks(dir))
	want := read(t, dir, "docs", "check")
	must(t, os.Remove(filepath.Join(dir, "docs", "check")))

	must(t, writeTasks(dir))
	if read(t, dir, "docs", "check") != want {
		t.Error("the check came back changed")
	}
}

func TestWriteTasksWritesNothingWhenAFileIsInTheWay(t *testing.T) {
	for _, name := range []string{"telemetry/prompt.md", "telemetry"} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			mine := filepath.Join(dir, name)
			must(t, os.MkdirAll(filepath.Dir(mine), 0o755))
			must(t, os.WriteFile(mine, []byte("mine"), 0o600))

			var refusal *problem.Error
			if err := writeTasks(dir); !errors.As(err, &refusal) || !strings.Contains(err.Error(), mine) {
				t.Errorf("got %v, want a problem that names %s", err, mine)
			}
			entries, err := os.ReadDir(dir)
			must(t, err)
			if len(entries) != 1 || read(t, mine) != "mine" {
				t.Errorf("the folder changed: %v", entries)
			}
		})
	}
}

func TestWriteArms(t *testing.T) {
	const wordyPhrase, leanPhrase = "Explain every step in detail", "Prefer short command output"
	dir := t.TempDir()
	must(t, writeArms(dir, "AGENTS.md"))
	baseline, lean := read(t, dir, "baseline", "AGENTS.md"), read(t, dir, "lean", "AGENTS.md")

	if !strings.Contains(baseline, wordyPhrase) || strings.Contains(lean, wordyPhrase) {
		t.Errorf("%q must be in the baseline only", wordyPhrase)
	}
	if !strings.Contains(lean, leanPhrase) || strings.Contains(baseline, leanPhrase) {
		t.Errorf("%q must be in the lean file only", leanPhrase)
	}
	if len(baseline) < 10*len(lean) {
		t.Errorf("%d bytes against %d is too small a difference for the demo", len(baseline), len(lean))
	}
}

func TestWorkerLogIsLongAndInTimeOrder(t *testing.T) {
	log := string(workerLog())
	if len(log) < 140_000 || len(log) > 170_000 {
		t.Errorf("the log has %d bytes, want about 150,000", len(log))
	}
	var times []string
	for line := range strings.Lines(log) {
		times = append(times, strings.Fields(line)[0])
	}
	if !slices.IsSorted(times) {
		t.Error("the log is not in time order")
	}
}
