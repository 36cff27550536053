package contextguard

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"paircheck/internal/base/paths"
)

// pythonPath returns a line for a check that makes Python import the attempt's copy of the project,
// where PYTHONPATH or an editable install names the original. It is empty if neither does.
func (t *Translation) pythonPath() string {
	root, getenv := t.options.ProjectRoot, t.options.Getenv
	named := filepath.SplitList(getenv("PYTHONPATH"))
	for _, bin := range append(filepath.SplitList(getenv("PATH")), root+"/.venv/bin", root+"/venv/bin") {
		named = append(named, editableIn(filepath.Dir(bin), root)...)
	}
	var folders []string
	for _, name := range named {
		inside, _ := filepath.Rel(root, paths.Real(paths.From(root, name)))
		if folder := `"$project"/` + shellescape.Quote(inside); filepath.IsLocal(inside) && !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	if folders == nil {
		return ""
	}
	return "export PYTHONPATH=" + strings.Join(folders, ":") + "\n"
}

// editableIn lists the folders that the editable installs of a Python at prefix import from.
func editableIn(prefix, root string) (folders []string) {
	lists, _ := filepath.Glob(prefix + "/lib/python*/site-packages/*.pth")
	for _, list := range lists {
		data, _ := os.ReadFile(list) // Python passes over an unreadable one too
		for line := range strings.Lines(string(data)) {
			if filepath.IsAbs(line) {
				folders = append(folders, strings.TrimSpace(line))
			}
		}
	}
	// For packages that lie directly in the project, setuptools writes a finder instead.
	finders, _ := filepath.Glob(prefix + "/lib/python*/site-packages/__editable__*_finder.py")
	for _, finder := range finders {
		if data, _ := os.ReadFile(finder); bytes.Contains(data, []byte(root+"/")) {
			folders = append(folders, root)
		}
	}
	return folders
}
