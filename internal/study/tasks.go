package study

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"paircheck/internal/base/paths"
	"paircheck/internal/base/problem"
	"paircheck/internal/base/yamlfile"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/files/gitrepo"
)

// taskPath is one entry of `tasks`: a task, a folder of tasks, or a glob of either.
type taskPath struct {
	written string
	pos     problem.Pos
}

func readTaskPaths(n yamlfile.Node) []taskPath {
	var entries []taskPath
	for _, item := range n.List() {
		entries = append(entries, taskPath{item.Text(), item.Pos()})
	}
	if len(entries) == 0 {
		n.Fail("tasks is empty", "name a folder of tasks, or list task folders")
	}
	return entries
}

func (s *Study) loadTasks(problems *problem.List, entries []taskPath) {
	found := map[string]string{}
	for _, entry := range entries {
		folders := s.taskFolders(entry.written)
		if len(folders) == 0 {
			problems.At(entry.pos, fmt.Sprintf("there is no task at %q", entry.written),
				"a task is a folder with prompt.md and check; paths are relative to the study file")
		}
		for _, folder := range folders {
			task, picked := s.loadIfPicked(problems, folder)
			if !picked {
				s.unpicked = append(s.unpicked, task)
				continue
			}
			name := task.Name
			if first, taken := found[name]; taken {
				problems.At(entry.pos, fmt.Sprintf("duplicate task name %q: %s and %s", name, s.displayPath(first), s.displayPath(folder)),
					"a folder's name is its task's id: rename one, or list it once")
			} else if !utf8.ValidString(name) {
				problems.At(entry.pos, fmt.Sprintf("the task name %q is not UTF-8", name), "rename the folder")
			}
			found[name] = folder
			s.Tasks = append(s.Tasks, task)
		}
	}
	slices.SortFunc(s.Tasks, func(a, b Task) int { return cmp.Compare(a.Name, b.Name) })
}

var globEscaper = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`)

func (s *Study) taskFolders(written string) []string {
	matches := []string{paths.From(s.Dir, written)}
	if !paths.Exists(matches[0]) {
		matches, _ = filepath.Glob(paths.From(globEscaper.Replace(s.Dir), written))
		matches = slices.DeleteFunc(matches, isClutter)
	}
	var folders []string
	for _, match := range matches {
		if isTask(match) {
			folders = append(folders, match)
			continue
		}
		children, _ := os.ReadDir(match)
		s.taskParents = append(s.taskParents, paths.Real(match))
		for _, child := range children {
			if path := filepath.Join(match, child.Name()); paths.IsFolder(path) && !isClutter(path) {
				folders = append(folders, path)
			}
		}
	}
	return folders
}

func isClutter(path string) bool {
	name := filepath.Base(path)
	return strings.HasPrefix(name, ".") || name == "__MACOSX" || name == "__pycache__"
}

func isTask(folder string) bool {
	return slices.ContainsFunc([]string{"prompt.md", "check", "task.yaml", "task.yml", "task.toml"}, func(name string) bool {
		info, err := os.Stat(filepath.Join(folder, name))
		return err == nil && !info.IsDir()
	})
}

// displayPath returns a path the way the user would type it: from where they named the study.
func (s *Study) displayPath(path string) string {
	relative, err := filepath.Rel(s.Dir, path)
	if short := filepath.Join(filepath.Dir(s.File), relative); err == nil && paths.Real(short) == paths.Real(path) {
		return short
	}
	return path
}

// WouldBeTask reports whether a new folder, absolute and without links, would be read as a task from then on.
func (s *Study) WouldBeTask(folder string) bool {
	return slices.ContainsFunc(s.taskParents, func(parent string) bool {
		below, inside := strings.CutPrefix(folder, parent+"/")
		return inside && !strings.HasPrefix(below, ".")
	})
}

// TaskNames returns the picked tasks' names in order.
func (s *Study) TaskNames() []string {
	names := make([]string, len(s.Tasks))
	for i, task := range s.Tasks {
		names[i] = task.Name
	}
	return names
}

// Units numbers the units that the picked tasks name, in the tasks' order.
func (s *Study) Units() manifest.Units {
	units, numbers := manifest.Units{}, map[string]int{}
	for _, task := range s.Tasks {
		if task.Unit != "" {
			numbers[task.Unit] = cmp.Or(numbers[task.Unit], len(numbers)+1)
			units[task.Name] = numbers[task.Unit]
		}
	}
	return units
}

// Private returns the folders that would give tasks away: the tasks, picked or not, and every checkout of their repositories.
func (s *Study) Private() []string {
	var folders []string
	seen := map[string]bool{"": true}
	for _, task := range s.AllTasks() {
		folders = append(folders, task.Dir)
		if !seen[task.Repo] && paths.IsFolder(task.Repo) {
			seen[task.Repo], folders = true, append(folders, task.Repo)
			for _, checkout := range gitrepo.Checkouts(context.Background(), task.Repo) {
				folders = append(folders, paths.Real(checkout))
			}
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}
