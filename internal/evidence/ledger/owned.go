package ledger

import (
	"path/filepath"
	"slices"
	"strings"

	"paircheck/internal/base/paths"
	"paircheck/internal/base/problem"
)

// Parts returns the files and folders that make up the run, whether or not they exist yet.
// The rest of its folder is the user's.
func (f Folder) Parts() (parts []string) {
	for _, name := range []string{
		manifestFile, databaseFile, databaseFile + "-wal", databaseFile + "-shm", databaseFile + "-journal",
		lockFile, scratchFile, ".gitignore", string(Evidence), string(Inputs), asideFolder,
	} {
		parts = append(parts, f.path(name))
	}
	return parts
}

// CheckOutside refuses an output, given with flag, that is part of any run.
func CheckOutside(flag, output string) error {
	for path := paths.Real(output); path != filepath.Dir(path); path = filepath.Dir(path) {
		// A redacted run keeps its agents beside its folder.
		beside := Folder(strings.TrimSuffix(path, ".agents"))
		parent := Folder(filepath.Dir(path))
		// macOS ignores the case of a name.
		isPart := slices.ContainsFunc(parent.Parts(), func(part string) bool { return strings.EqualFold(part, path) })
		if isPart && parent.HoldsRun() || string(beside) != path && beside.HoldsRun() {
			return problem.At(problem.Pos{File: output}, flag+" would overwrite a run's own files", "choose another name")
		}
	}
	return nil
}

func (f Folder) HoldsRun() bool {
	return paths.Exists(f.path(databaseFile)) || paths.Exists(f.path(lockFile))
}
