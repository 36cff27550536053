package runner

import (
	"os"
	"testing"
)

func TestRunsAreNotListedInAnotherUsersHome(t *testing.T) {
	t.Setenv("PAIRCHECK_CACHE", "")
	t.Setenv("XDG_CACHE_HOME", "")
	home := t.TempDir()
	t.Setenv("HOME", home)
	if _, listed := runDirectory(); !listed {
		t.Error("there is no list in the user's own home")
	}
	if os.Chown(home, 1, 1) != nil {
		t.Setenv("HOME", "/usr") // only root can give a folder away
	}
	if directory, listed := runDirectory(); listed {
		t.Errorf("got %s", directory)
	}
}
