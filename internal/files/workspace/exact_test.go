package workspace_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"paircheck/internal/base/paths"
	"paircheck/internal/files/blob"
	"paircheck/internal/files/tree"
	"paircheck/internal/files/workspace"
)

func TestPackedChangesMakeTheSameFiles(t *testing.T) {
	edited, again, store := t.TempDir(), t.TempDir(), blob.Store{Dir: t.TempDir()}
	var batch blob.Batch
	after := func(script string) tree.Tree {
		command := exec.Command("sh", "-ec", script)
		command.Dir = edited
		err := command.Run()
		files, scanErr := tree.Scan(edited, &batch, nil)
		if err := errors.Join(err, scanErr, batch.Save(store)); err != nil {
			t.Fatal(err)
		}
		return files
	}
	start := after(`mkdir -p gone/deep folder; for f in same mode text file gone/deep/a folder/a; do echo 1 >$f; done; ln -s same link`)
	want := after(`rm -r gone folder file link; ln -s .. gone; echo >folder; mkdir file empty link; chmod +x mode; echo 2 >text; printf '\0\377\n' >'file/a
b'`)
	packed, err := workspace.Pack(edited, workspace.Dir{Path: edited, Start: start}.Changes())
	err = errors.Join(err, start.Write(again, store), workspace.Apply(again, start, packed, blob.Store{Dir: t.TempDir()}))
	got, scanErr := tree.Scan(again, &batch, nil)
	if differences := tree.Differences(got, want); err != nil || scanErr != nil || len(differences) > 0 {
		t.Errorf("got differences in %q, %v, %v", differences, err, scanErr)
	}
}

func TestChangesStayInTheirFolder(t *testing.T) {
	for _, entries := range []string{
		"f 5 1\n../up\nx\n", "- 7 0\n../kept\n\n", "f 1 9\na\nx\n", "f 1 -1\na\n\n", "p 1 0\na\n\n", "f 7 1\na/../..\nx\n",
		"f 4 1\na/up\nx\nl 1 2\na\n..\n",
	} {
		outside := t.TempDir()
		if err := os.Mkdir(filepath.Join(outside, "kept"), 0o700); err != nil {
			t.Fatal(err)
		}
		err := workspace.Apply(filepath.Join(outside, "workspace"), tree.Tree{}, []byte("paircheck.changes.v1\n"+entries), blob.Store{Dir: t.TempDir()})
		if err == nil || paths.Exists(filepath.Join(outside, "up")) || !paths.Exists(filepath.Join(outside, "kept")) {
			t.Errorf("%q: got %v", entries, err)
		}
	}
}
