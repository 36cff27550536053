package freeze

import (
	"bytes"
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"

	"paircheck/internal/base/label"
	"paircheck/internal/base/paths"
	"paircheck/internal/base/problem"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/files/tree"
	"paircheck/internal/study"
)

func (f *freezer) task(ctx context.Context, task study.Task, arms []frozenArm) manifest.Task {
	if paths.Within(f.RunFolder, task.Dir) {
		f.problems.At(task.Pos(), "the run folder would lie inside this task", "keep tasks in folders of their own, or choose another --out")
		return manifest.Task{}
	}
	frozen := manifest.Task{Name: task.Name, Tags: task.Tags, CheckTimeout: manifest.Duration(task.CheckTimeout)}
	var workspace tree.Tree
	if task.Translated != nil {
		f.translated(task, &frozen)
	} else {
		workspace = f.native(ctx, task, &frozen)
	}
	frozen.Container = f.container(task, workspace)
	for i, arm := range f.study.Arms {
		frozen.Specs = append(frozen.Specs, f.spec(arms[i], task, task.Prompt(arm)))
		for name := range arms[i].unusedRemovals {
			// What an image holds is not known here.
			if _, present := workspace[name]; present || task.Translated != nil {
				delete(arms[i].unusedRemovals, name)
			}
		}
	}
	return frozen
}

// native freezes the files of a task in our own format, and returns its workspace.
func (f *freezer) native(ctx context.Context, task study.Task, frozen *manifest.Task) tree.Tree {
	workspace := f.workspace(ctx, task)
	checker, hidden, earlier := f.checker(task), f.part(task, "hidden"), f.earlierTask(task)
	// A run that froze its scripts as they were saved, as the first release did, resumes with them.
	if f.Earlier == nil || f.store(checker) != earlier.Checker || f.store(hidden) != earlier.Hidden {
		f.repairScripts(checker, hidden)
	}
	frozen.Workspace, frozen.Hidden, frozen.Checker = f.store(workspace), f.store(hidden), f.store(checker)
	frozen.Setup = f.setup(task, workspace)
	if len(task.Restore) > 0 {
		patterns, err := json.Marshal(task.Restore)
		f.problems.Add(err)
		frozen.Restore = f.Inputs.AddBytes(patterns)
	}
	if solution := filepath.Join(task.Dir, "solution"); paths.Exists(solution) {
		frozen.Solution = f.script(task, solution).Hash
	}
	return workspace
}

func (f *freezer) spec(arm frozenArm, task study.Task, prompt string) manifest.Spec {
	recipe := arm.recipe
	recipe.Settings = arm.source.SettingsFor(task)
	encoded, err := recipe.Encode()
	f.problems.Add(err)
	for _, key := range f.Keys {
		if len(key) >= shortestKey && bytes.Contains(encoded, []byte(key)) {
			f.problems.At(arm.source.Pos(""), "this arm's env, args or settings hold the real key, which the agent must not see",
				"remove it; the meter adds the key to each request")
		}
	}
	return manifest.Spec{
		Model: label.Of(recipe.Model), Effort: label.Of(recipe.Effort), Limits: f.study.Limits(task),
		Prompt: f.Inputs.AddBytes([]byte(prompt)), Recipe: f.Inputs.AddBytes(encoded),
	}
}

func (f *freezer) workspace(ctx context.Context, task study.Task) tree.Tree {
	own := f.part(task, "workspace")
	// Only a link can bring the task's own folder, or the run's, into its workspace.
	if folder := paths.Real(filepath.Join(task.Dir, "workspace")); paths.Within(task.Dir, folder) || paths.Within(f.RunFolder, folder) {
		f.problems.At(task.Pos(), "the workspace holds the task itself or the run folder",
			"use `repo` and `commit` in "+cmp.Or(task.SettingsFile, "task.yaml")+", or a copy of the files")
	}
	if task.Repo == "" {
		return own
	}
	return f.checkout(ctx, task, own)
}

func (f *freezer) part(task study.Task, name string) tree.Tree {
	folder := filepath.Join(task.Dir, name)
	if !paths.Exists(folder) {
		return nil
	}
	return f.scan(task.Pos(), folder)
}

func (f *freezer) scan(pos problem.Pos, folder string) tree.Tree {
	files, err := tree.Scan(folder, f.Inputs, nil)
	f.unreadable(pos, err)
	return files
}

// checker returns the check with the files that lie beside it for its use, as they were saved.
func (f *freezer) checker(task study.Task) tree.Tree {
	files, err := tree.Scan(task.Dir, f.Inputs, func(name string) bool {
		_, isPrompt := study.PromptArm(name)
		return isPrompt || slices.Contains([]string{"workspace", "hidden", "solution", task.SettingsFile, "check", ".DS_Store"}, name)
	})
	f.unreadable(task.Pos(), err)
	files["check"] = f.script(task, filepath.Join(task.Dir, "check"))
	return files
}
