package workspace

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"paircheck/internal/base/termtext"
	"paircheck/internal/files/blob"
	"paircheck/internal/files/gitrepo"
	"paircheck/internal/files/tree"
)

// Past these sizes a diff only names files, since an agent may install gigabytes of dependencies.
const (
	maxFileBytes = 4 << 20
	maxDiffBytes = 16 << 20
)

// Diff returns the changes as a unified diff for people to read. `git apply` takes it, unless it only names a file.
func Diff(folder string, changes []Change, inputs blob.Store) []byte {
	changes = splitRetyped(changes)
	// New files come last, so that they are what a diff too long to finish leaves out.
	isNew := func(change Change) bool { return change.Before.Kind == "" }
	ordered := slices.Concat(
		slices.DeleteFunc(slices.Clone(changes), isNew),
		slices.DeleteFunc(slices.Clone(changes), func(change Change) bool { return !isNew(change) }),
	)
	var diff bytes.Buffer
	for _, change := range ordered {
		oldMode, newMode := modes[change.Before.Kind], modes[change.After.Kind]
		if oldMode == "" && newMode == "" {
			continue // a folder
		}
		oldName, newName := quoted("a/"+change.Path), quoted("b/"+change.Path)
		fmt.Fprintf(&diff, "diff --git %s %s\n", oldName, newName)
		switch {
		case oldMode == "":
			oldName = os.DevNull
			fmt.Fprintf(&diff, "new file mode %s\n", newMode)
		case newMode == "":
			newName = os.DevNull
			fmt.Fprintf(&diff, "deleted file mode %s\n", oldMode)
		case oldMode != newMode:
			fmt.Fprintf(&diff, "old mode %s\nnew mode %s\n", oldMode, newMode)
		}
		if change.After.Hash != "" && change.After.Hash == change.Before.Hash {
			continue // only the mode changed
		}
		if diff.Len() > maxDiffBytes {
			diff.WriteString("The diff is too long to show this file\n")
			continue
		}
		before, beforeIsText := text(change.Before, inputs.Path(change.Before.Hash))
		after, afterIsText := text(change.After, filepath.Join(folder, change.Path))
		if beforeIsText && afterIsText {
			diff.WriteString(udiff.Unified(oldName, newName, before, after))
		} else {
			fmt.Fprintf(&diff, "Binary files %s and %s differ\n", oldName, newName)
		}
	}
	return diff.Bytes()
}

// splitRetyped turns a file that became a link, or the reverse, into a deletion and an addition, as git does.
func splitRetyped(changes []Change) []Change {
	var split []Change
	for _, change := range changes {
		if (change.Before.Kind == tree.Link) == (change.After.Kind == tree.Link) {
			split = append(split, change)
		} else {
			split = append(split, Change{Path: change.Path, Before: change.Before}, Change{Path: change.Path, After: change.After})
		}
	}
	return split
}

var modes = map[tree.Kind]string{tree.File: "100644", tree.Executable: "100755", tree.Link: "120000"}

func text(entry tree.Entry, file string) (content string, isText bool) {
	if entry.Kind != tree.File && entry.Kind != tree.Executable {
		return entry.Target, true
	}
	if entry.Size > maxFileBytes {
		return "", false
	}
	data, err := os.ReadFile(file)
	return string(data), err == nil && utf8.Valid(data) && bytes.IndexByte(data, 0) < 0
}

// quoted leaves a plain name as it is, like git.
func quoted(name string) string {
	if utf8.ValidString(name) && !strings.ContainsAny(name, `"\`) && !strings.ContainsFunc(name, termtext.Steers) && !strings.HasSuffix(name, " ") {
		return name
	}
	return gitrepo.Quote(name)
}
