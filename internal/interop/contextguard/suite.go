// Package contextguard reads and writes the ContextGuard runner's files: its suites of tasks and variants, its records
// of results, and its summaries. It also translates a suite into a paircheck study.
package contextguard

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"paircheck/internal/base/paths"
	"paircheck/internal/base/problem"
)

// Suite is a list of tasks and the variants to run them under.
type Suite struct {
	Tasks    []Task
	Variants []Variant
}

// Target is one run: a task under a variant.
type Target struct {
	Task    Task
	Variant Variant
}

func (t Target) Key() Key { return Key{Task: t.Task.ID, Variant: t.Variant.Name} }

func (t Target) String() string { return t.Key().String() }

// LoadSuite reads both files. It opens no prompt file or fixture, so that a missing one stops only the runs that need it.
func LoadSuite(tasksFile, variantsFile string) (s Suite, err error) {
	s.Variants, err = loadVariants(variantsFile)
	if err != nil {
		return s, err
	}
	s.Tasks, err = LoadTasks(tasksFile)
	if err != nil {
		return s, err
	}
	names := s.VariantNames()
	for _, task := range s.Tasks {
		for _, name := range slices.Sorted(maps.Keys(task.PromptFiles)) {
			switch {
			case !slices.Contains(names, name) && task.Profiled():
				return s, rejected(promptBindingInvalid, "variant_prompt_files references unknown variant(s): "+Redacted)
			case !slices.Contains(names, name):
				return s, problem.At(problem.Pos{File: tasksFile},
					fmt.Sprintf("task %s variant_prompt_files references unknown variant(s): %s", task.ID, name), problem.Suggest(name, names))
			case !inside(task.PromptFiles[name]) && task.Profiled():
				return s, rejected(promptBindingInvalid, "variant "+Redacted+" variant_prompt_files path is unsafe or invalid")
			case !inside(task.PromptFiles[name]):
				return s, problem.At(problem.Pos{File: tasksFile},
					fmt.Sprintf("task %s variant %s variant_prompt_files path must be relative, without '..': %s", task.ID, name, task.PromptFiles[name]),
					"put the file below the folder of the tasks file")
			}
		}
	}
	return s, nil
}

// Inputs returns the files and folders that the tasks and variants name.
func (s Suite) Inputs(projectRoot string) (inputs []string) {
	for _, task := range s.Tasks {
		for _, name := range append(slices.Collect(maps.Values(task.PromptFiles)), task.FixtureTree, task.SuccessChecker) {
			if name != "" {
				inputs = append(inputs, filepath.Join(task.Folder, name))
			}
		}
	}
	for _, variant := range s.Variants {
		if variant.Measurement != nil {
			inputs = append(inputs, variant.Measurement.SettingsFile)
		}
		var flag string
		for _, word := range variant.ExtraArgs {
			if strings.HasPrefix(word, "-") {
				flag, word, _ = strings.Cut(word, "=")
			}
			if word != "" && (flag == "--settings" || flag == "--mcp-config" || namesPath(flag)) {
				inputs = append(inputs, paths.From(projectRoot, word))
			}
		}
	}
	return inputs
}

func (s Suite) VariantNames() []string {
	names := make([]string, len(s.Variants))
	for i, variant := range s.Variants {
		names[i] = variant.Name
	}
	return names
}

// Targets lists the runs task by task. An empty filter lets everything through.
func (s Suite) Targets(onlyTask, onlyVariant string) []Target {
	var targets []Target
	for _, task := range s.Tasks {
		for _, variant := range s.Variants {
			if (onlyTask == "" || task.ID == onlyTask) && (onlyVariant == "" || variant.Name == onlyVariant) {
				targets = append(targets, Target{task, variant})
			}
		}
	}
	return targets
}

// inside reports whether a path names something below the folder that it starts from.
func inside(path string) bool {
	parts := slices.DeleteFunc(strings.Split(path, "/"), func(part string) bool { return part == "" || part == "." })
	return len(parts) > 0 && path[0] != '/' && !strings.ContainsRune(path, 0) && !slices.Contains(parts, "..")
}
