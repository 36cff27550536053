package paths_test

import (
	"testing"

	"paircheck/internal/base/paths"
)

func TestChooseStaysOutOfHomeAndTheProject(t *testing.T) {
	home, project, free := paths.Real(t.TempDir()), paths.Real(t.TempDir()), paths.Real(t.TempDir())
	t.Setenv("HOME", home)
	for _, temp := range []string{home, project, free} {
		t.Setenv("TMPDIR", temp)
		if got := paths.NewScratch(project); paths.Within(got, temp) != (temp == free) || !paths.IsScratch(got) {
			t.Errorf("in %s: got %s", temp, got)
		}
	}
}

func TestOwnsNothingElse(t *testing.T) {
	for _, path := range []string{"", "/", "/src/paircheck-main", "paircheck-abcdefghijkl", "/src/paircheck-results.2026"} {
		if paths.IsScratch(path) {
			t.Errorf("owns %q", path)
		}
	}
}

func TestInGivesNewPathsOfOneLength(t *testing.T) {
	if a, b := paths.NewScratchIn("/s"), paths.NewScratchIn("/s"); a == b || len(a) != len(b) {
		t.Errorf("got %s and %s", a, b)
	}
}
