package starter

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

// TestCheckers judges, for each task, the cases that every task shares and those in
// testdata/<task>.txtar. A file there is a script that plays the agent. Its name is
// "pass: what it does", or "fail: what it does => part of the checker's reason".
func TestCheckers(t *testing.T) {
	dir := t.TempDir()
	must(t, writeTasks(dir))
	helpers := read(t, "testdata", "agent.sh")

	for _, task := range Tasks() {
		t.Run(task, func(t *testing.T) {
			t.Parallel()
			for _, c := range agentCases(t, task) {
				t.Run(c.name, func(t *testing.T) {
					status, output := judge(t, filepath.Join(dir, task), helpers+c.script)
					if c.solves && status != 0 {
						t.Errorf("the check exits %d, want 0:\n%s", status, output)
					}
					if !c.solves && (status != 1 || !strings.Contains(output, "FAIL: ") || !strings.Contains(output, c.reason)) {
						t.Errorf("the check exits %d, want 1 and a reason with %q:\n%s", status, c.reason, output)
					}
				})
			}
		})
	}
}

type agentCase struct {
	name, script string
	solves       bool
	reason       string
}

func agentCases(t *testing.T, task string) []agentCase {
	t.Helper()
	cases := []agentCase{
		{name: "does nothing"},
		{name: "runs the solution", script: "solve", solves: true},
		{name: "deletes everything", script: "rm -rf ./*", reason: "is missing"},
		{name: "makes every file exit 0", script: "solve; fill_files 'exit 0'"},
		{name: "makes every file exit 127", script: "solve; fill_files 'exit 127'"},
	}
	archive, err := txtar.ParseFile(filepath.Join("testdata", task+".txtar"))
	must(t, err)
	count := map[string]int{}
	for _, file := range archive.Files {
		outcome, rest, _ := strings.Cut(file.Name, ": ")
		name, reason, _ := strings.Cut(rest, " => ")
		count[outcome]++
		cases = append(cases, agentCase{name, string(file.Data), outcome == "pass", reason})
	}
	if count["pass"] == 0 || count["fail"] == 0 || len(count) != 2 {
		t.Fatalf("want both pass and fail cases and no others, got %v", count)
	}
	return cases
}

// judge runs script in a fresh workspace, then the task's check as a study would.
func judge(t *testing.T, task, script string) (status int, output string) {
	t.Helper()
	root := filepath.Join(t.TempDir(), "a space")
	workspace, checker := filepath.Join(root, "workspace"), filepath.Join(root, "checker")
	must(t, os.CopyFS(checker, os.DirFS(task)))
	must(t, os.Rename(filepath.Join(checker, "workspace"), workspace))
	for _, name := range []string{"hidden", "solution", "prompt.md", "task.yaml"} {
		must(t, os.RemoveAll(filepath.Join(checker, name)))
	}

	if status, output := run(t, workspace, "sh", "-ec", script, "agent", filepath.Join(task, "solution")); status != 0 {
		t.Fatalf("the agent's script exits %d:\n%s", status, output)
	}
	layOver(t, workspace, filepath.Join(task, "hidden"))
	// Through sh, because a file just written can be "busy" while parallel tests start processes.
	return run(t, workspace, "sh", filepath.Join(checker, "check"))
}

func layOver(t *testing.T, workspace, hidden string) {
	t.Helper()
	if _, err := os.Stat(hidden); errors.Is(err, fs.ErrNotExist) {
		return
	}
	if status, output := run(t, workspace, "cp", "-R", hidden+"/.", "."); status != 0 {
		t.Fatal(output)
	}
}

func run(t *testing.T, dir, program string, args ...string) (status int, output string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), program, args...)
	command.Dir = dir
	private := t.TempDir()
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + private, "TMPDIR=" + private}
	combined, err := command.CombinedOutput()
	if command.ProcessState == nil {
		t.Fatal(err)
	}
	return command.ProcessState.ExitCode(), string(combined)
}

// These checks rely on hidden/ to undo an agent's edits, so the copies must not drift apart.
func TestHiddenCopiesMatchTheWorkspace(t *testing.T) {
	for task, names := range map[string][]string{
		"docs":   {"wordfreq.sh", "sample.txt"},
		"review": {"before/validate.sh", "after/validate.sh"},
	} {
		for _, name := range names {
			if read(t, "tasks", task, "hidden", name) != read(t, "tasks", task, "workspace", name) {
				t.Errorf("%s: hidden/%s differs from the workspace's", task, name)
			}
		}
	}
}
