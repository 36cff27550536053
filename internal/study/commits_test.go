package study

import (
	"path/filepath"
	"slices"
	"testing"

	"paircheck/internal/base/paths"
	"paircheck/internal/sandbox"
	"paircheck/test/testenv"
)

func TestCommitsTakePlainPathsForATaskInItsImage(t *testing.T) {
	folder := t.TempDir()
	testenv.WriteFiles(t, folder, 0o755, map[string]string{
		FileName:                 "version: 1\n",
		"tasks/a/task.toml":      "[environment]\ndocker_image = \"localhost/base:1\"\n",
		"tasks/a/instruction.md": "Do it.\n",
		"tasks/a/tests/test.sh":  "#!/bin/sh\n",
	})
	commits := Commits{Repo: folder, Base: "a", Head: "b", Paths: paths.Patterns{"**/CLAUDE.md"}, Files: []string{"docs/CLAUDE.md"}}
	s, err := commits.Load(filepath.Join(folder, FileName))
	if err != nil {
		t.Fatal(err)
	}
	for _, arm := range s.Arms {
		if replaced := arm.Replaced(); !slices.Contains(replaced, "docs/CLAUDE.md") || !slices.Contains(replaced, "AGENTS.md") {
			t.Errorf("%s replaces %q", arm.Name, replaced)
		}
	}
	if level := s.Sandbox.Or(""); level != sandbox.Container {
		t.Errorf("the sandbox is %q", level)
	}
}
