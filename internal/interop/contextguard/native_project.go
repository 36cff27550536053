package contextguard

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"paircheck/internal/base/paths"
	"paircheck/internal/base/problem"
	"paircheck/internal/files/tree"
)

const projectFolder = "project"

// writeProject copies the project once, as it stands, and makes that copy the workspace of each task that needs it.
func (t *Translation) writeProject(folder string) error {
	if len(t.inProject) == 0 {
		return nil
	}
	root, target := t.options.ProjectRoot, filepath.Join(folder, projectFolder)
	var omitted []string
	for _, path := range slices.Concat(t.options.Omit, []string{folder, target, filepath.Join(folder, "tasks"), filepath.Join(folder, "arms")}) {
		if path != "" {
			omitted = append(omitted, paths.Real(path))
		}
	}
	err := errors.Join(os.Mkdir(target, 0o755), tree.Walk(root, func(name string, info fs.FileInfo, err error) (bool, error) {
		from := filepath.Join(root, name)
		if err != nil || info.Name() == ".paircheck" || slices.Contains(omitted, from) {
			return false, err
		}
		return true, copyEntry(root, from, filepath.Join(target, name), info)
	}))
	if err != nil {
		return problem.New("cannot copy the project: "+err.Error(), "give --project-root a folder that can be read whole")
	}
	for _, task := range t.inProject {
		if err := os.Symlink("../../"+projectFolder, filepath.Join(folder, task, "workspace")); err != nil {
			return err
		}
	}
	return nil
}

func copyEntry(root, from, to string, info fs.FileInfo) error {
	if info.IsDir() {
		return os.Mkdir(to, 0o755)
	}
	if link, err := os.Readlink(from); err == nil {
		// An absolute link into the project would lead out of the copy, to nothing or to the original.
		if target := filepath.Join(paths.Real(filepath.Dir(link)), filepath.Base(link)); filepath.IsAbs(link) && paths.Within(target, root) {
			link, _ = filepath.Rel(filepath.Dir(from), target)
		}
		return os.Symlink(link, to)
	}
	return paths.CopyFile(from, to, info.Mode().Perm())
}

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
