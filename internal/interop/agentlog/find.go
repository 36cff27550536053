package agentlog

import (
	"cmp"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"paircheck/internal/base/paths"
)

// UsualPlaces returns the folders in which Claude Code and Codex keep their logs, whether or not they exist.
func UsualPlaces(home string, getenv func(string) string) []string {
	claude := []string{filepath.Join(home, ".claude"), filepath.Join(cmp.Or(getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "claude")}
	if own := getenv("CLAUDE_CONFIG_DIR"); own != "" {
		claude = []string{own}
	}
	var places []string
	for _, folder := range claude {
		places = append(places, filepath.Join(folder, "projects"))
	}
	codex := cmp.Or(getenv("CODEX_HOME"), filepath.Join(home, ".codex"))
	return append(places, filepath.Join(codex, "sessions"), filepath.Join(codex, "archived_sessions"))
}

func IsLog(name string) bool {
	return slices.ContainsFunc([]string{".jsonl", ".jsonl.zst", ".jsonl.record"}, func(ending string) bool { return strings.HasSuffix(name, ending) })
}

// folderOf returns where Claude Code keeps the subagents and side calls of the session in a file.
func folderOf(file string) string {
	return strings.TrimSuffix(strings.TrimSuffix(file, ".zst"), ".jsonl") + "/"
}

// find returns the logs among some files and folders, each once, and the folders that could not be listed.
// A session comes before its subagents, and before Codex's forks of it.
func find(sources []string) (files, unreadable []string) {
	for _, source := range sources {
		if !paths.IsFolder(source) {
			file := filepath.Join(paths.Real(filepath.Dir(source)), filepath.Base(source))
			files, source = append(files, file), folderOf(file)+"subagents"
		}
		if !paths.IsFolder(source) {
			continue
		}
		_ = filepath.WalkDir(paths.Real(source), func(path string, entry fs.DirEntry, err error) error {
			if err != nil {
				unreadable = append(unreadable, path)
			} else if IsLog(path) && (entry.Type().IsRegular() || entry.Type() == fs.ModeSymlink && !paths.IsFolder(path)) {
				files = append(files, path)
			}
			return nil
		})
	}
	order := func(path string) string {
		if name := filepath.Base(path); strings.HasPrefix(name, "rollout-") {
			return name // it starts with the time, in whatever folder
		}
		return path
	}
	slices.SortFunc(files, func(a, b string) int { return cmp.Or(cmp.Compare(order(a), order(b)), cmp.Compare(a, b)) })
	return slices.Compact(files), unreadable
}
