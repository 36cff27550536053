package study_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"paircheck/internal/base/paths"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/study"
)

func TestUnpickedTasksStayPrivate(t *testing.T) {
	top := paths.Real(t.TempDir())
	for name, text := range map[string]string{
		"study/study.yaml":  "tasks: ../tasks\narms: [{name: a, agent: builtin, model: claude-sonnet-4-6}]",
		"tasks/a/prompt.md": "Do it.", "tasks/a/check": "#!/bin/sh",
		"tasks/b/task.yaml": "repo: ../../repo", "repo/answer": "",
	} {
		path := filepath.Join(top, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	s, err := study.LoadPicked(filepath.Join(top, "study"), manifest.Pick{Names: []string{"a"}})
	if err != nil {
		t.Fatal(err)
	}
	if want := []string{top + "/repo", top + "/tasks/a", top + "/tasks/b"}; len(s.Tasks) != 1 || !slices.Equal(s.Private(), want) {
		t.Errorf("%v are picked and %v hidden, want a and %v", s.TaskNames(), s.Private(), want)
	}
}
