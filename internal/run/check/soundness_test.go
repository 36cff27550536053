package check

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"paircheck/internal/cli/selfexec"
	"paircheck/internal/sandbox"
	"paircheck/test/testenv"
)

func TestMain(m *testing.M) {
	selfexec.Dispatch()
	os.Exit(m.Run())
}

// writeTask replaces STATE with a path that outlasts a trial, at the process level.
func writeTask(t *testing.T, check, solution, settings string) string {
	t.Helper()
	folder := filepath.Join(t.TempDir(), `a [task]: "one"`)
	files := map[string]string{"prompt.md": "Do it.", "check": "#!/bin/sh\n" + check, "solution": solution, "task.yaml": settings, "hidden/secret": "x"}
	state := filepath.Join(t.TempDir(), "state")
	for name, text := range files {
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if text == "" {
			continue
		}
		if err := os.WriteFile(path, []byte(strings.ReplaceAll(text, "STATE", state)+"\n"), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

func TestFolder(t *testing.T) {
	for name, c := range map[string]struct {
		check, solution, settings string
		flaw                      Flaw
		sound, slow               bool
		output                    string
	}{
		"sound":             {check: "test -e done -a -e secret", solution: "test -e secret || touch done", sound: true},
		"untidy solution":   {check: "test -e done", solution: "touch done; exit 3", sound: true},
		"no solution":       {check: "test -e done"},
		"always passes":     {check: "echo fine", solution: "true", flaw: PassesUntouched, output: "fine"},
		"missing program":   {check: "no-such-program", solution: "true", flaw: CannotJudge, output: "no-such-program"},
		"broken solution":   {check: "test -e done", solution: "echo oops >&2; exit 1", flaw: SolutionFailed, output: "oops"},
		"wrong solution":    {check: "seq 9999; echo last; false", solution: "true", flaw: FailsAfterSolution, output: "9999\nlast"},
		"flaky before":      {check: "test -e STATE || { touch STATE; exit 1; }", solution: "true", flaw: Flaky},
		"flaky after":       {check: "test -e done && mkdir STATE", solution: "touch done", flaw: Flaky, output: "mkdir"},
		"hangs before":      {check: "test -e done || sleep 60", settings: "check_timeout: 200ms", slow: true},
		"solution too slow": {check: "false", solution: "sleep 60", settings: "limits: {timeout: 200ms, attempt_usd: 1}", flaw: SolutionFailed},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got, err := proveFolder(t, writeTask(t, c.check, c.solution, c.settings), sandbox.Process)
			if err != nil {
				t.Fatal(err)
			}
			if got.Flaw != c.flaw || got.Sound() != c.sound || got.Slow != c.slow || !strings.Contains(got.Output, c.output) || strings.Count(got.Output, "\n") >= 20 {
				t.Errorf("got %+v, want %+v", got, c)
			}
		})
	}
}

func TestSolutionIsIsolated(t *testing.T) {
	if err := sandbox.Bwrap.Probe(t.Context()); err != nil {
		testenv.Missing(t, err.Error())
	}
	folder := writeTask(t, "test -e done", "", "")
	if err := os.WriteFile(filepath.Join(folder, "solution"), []byte("test -e '"+folder+"/check' || touch done\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	if got, err := proveFolder(t, folder, sandbox.Bwrap); err != nil || !got.Sound() {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestFolderThatIsNoTask(t *testing.T) {
	for _, folder := range []string{t.TempDir(), filepath.Dir(writeTask(t, "false", "", ""))} {
		if _, err := proveFolder(t, folder, ""); err == nil {
			t.Errorf("%s passed for a task", folder)
		}
	}
}

func proveFolder(t *testing.T, folder string, level sandbox.Level) (Soundness, error) {
	loader := Loader{Sandbox: level}
	defer loader.Close()
	host, spec, err := loader.Load(t.Context(), folder, nil)
	if err != nil {
		return Soundness{}, err
	}
	return Prove(t.Context(), host, spec, 2)
}
