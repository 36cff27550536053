package paths_test

import (
	"errors"
	"os"
	"testing"

	"paircheck/internal/base/paths"
)

func TestWithin(t *testing.T) {
	for folder, want := range map[string]bool{"/": true, "/a": true, "/a/bc": true, "/a/b": false, "/a/bc/d": false} {
		if paths.Within("/a/bc", folder) != want {
			t.Errorf("%s: want %v", folder, want)
		}
	}
}

func TestFrom(t *testing.T) {
	t.Setenv("HOME", "/h")
	for path, want := range map[string]string{"~/a": "/h/a", "/a/../b": "/b", "../a": "/s/a", "~a": "/s/t/~a"} {
		if got := paths.From("/s/t", path); got != want {
			t.Errorf("%s: got %s", path, got)
		}
	}
}

func TestRealFollowsALinkAndRemoveDoesNot(t *testing.T) {
	folder, other := t.TempDir()+"/locked", paths.Real(t.TempDir())
	if err := errors.Join(os.Mkdir(folder, 0o700), os.Symlink(other, folder+"/link"), os.Chmod(folder, 0o500)); err != nil {
		t.Fatal(err)
	}
	if got := paths.Real(folder + "/link/not/yet"); got != other+"/not/yet" {
		t.Errorf("got %s", got)
	}
	if err := paths.Remove(folder); err != nil || paths.Exists(folder) || !paths.IsFolder(other) {
		t.Errorf("the wrong folder is left: %v", err)
	}
}
