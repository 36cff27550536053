package contextguard

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/kballard/go-shellquote"

	"paircheck/internal/agent"
	"paircheck/internal/agent/config"
	"paircheck/internal/base/paths"
	"paircheck/internal/base/problem"
	"paircheck/internal/run/attempt"
	"paircheck/internal/study"
)

// With -I, nothing that the agent left in the workspace is imported into the judge.
const pythonCheck = `#!/bin/sh
LANG=C LC_ALL=C exec python3 -I "$(dirname "$0")/checker.py"
`

func (t *Translation) addTask(task Task, variants []Variant) error {
	if task.Profiled() {
		return problem.New("a task with an evaluation_profile is for replay only", "use `paircheck bench --evidence-jsonl`")
	}
	folder := path.Join("tasks", NativeName(task.ID))
	put := func(name string, file TranslatedFile) { t.Files[path.Join(folder, name)] = file }
	settings := study.TaskForm{Model: task.Model, Effort: task.Effort, MaxTurns: task.MaxTurns, AllowedTools: task.AllowedTools}
	// Claude Code passes over an effort that the model does not take, where a study is refused for it.
	if task.Effort != "" && config.CheckAnthropicEffort(agent.Settings{Model: task.Model, Effort: "low"}) != nil {
		settings.Effort = ""
		t.Warnings = append(t.Warnings, fmt.Sprintf("task %s: %s takes no effort, so it runs without one", task.ID, task.Model))
	}
	if budget, given := task.MaxBudget.Get(); given {
		settings.Limits.AttemptUSD = budget.Decimal()
	}
	put("task.yaml", encode(settings))
	for _, variant := range variants {
		prompt, err := task.PromptFor(variant.Name)
		if err != nil {
			return err
		}
		name := "prompt.md"
		if prompt != task.Prompt {
			name = "prompt." + NativeName(variant.Name) + ".md"
		}
		put(name, TranslatedFile{Data: []byte(prompt)})
	}
	if task.FixtureTree != "" || t.options.StrictCommands {
		put(attempt.StrictFile, TranslatedFile{})
	}
	if task.FixtureTree == "" {
		t.inProject = append(t.inProject, folder)
		if err := t.addCommand(task, put); err != nil {
			return problem.New(fmt.Sprintf("task %s: %v", task.ID, err),
				"give it a success_command that is one program and its arguments, or a fixture_tree and a success_checker")
		}
		return nil
	}
	fixture, err := task.Fixture()
	for _, file := range fixture.Files {
		put(path.Join("workspace", file.Path), TranslatedFile{file.Data, file.Executable})
	}
	put("checker.py", TranslatedFile{Data: fixture.Checker})
	put("check", TranslatedFile{[]byte(pythonCheck), true})
	return err
}

// addCommand writes the check that runs a success_command on an attempt's own copy of the project.
func (t *Translation) addCommand(task Task, put func(string, TranslatedFile)) error {
	root := t.options.ProjectRoot
	folder := paths.Real(paths.From(root, task.SuccessCwd))
	words, err := shellquote.Split(task.SuccessCommand)
	switch {
	case err != nil:
		return fmt.Errorf("success_command parse error: %w", err)
	case len(words) == 0:
		return errors.New("it has no check, so every run would count as solved")
	case slices.ContainsFunc(words, composes):
		return errors.New("success_command contains shell-composition tokens (use a helper script)")
	case !paths.Within(folder, root):
		return errors.New("success_cwd escapes project_root: " + folder)
	}
	if _, err := exec.LookPath(words[0]); err != nil && !strings.Contains(words[0], "/") {
		return fmt.Errorf("success_command starts %s, which is not on PATH", words[0])
	}
	program := paths.From(folder, words[0])
	toBeMade := !paths.Exists(folder) || strings.Contains(words[0], "/") && paths.Within(program, root) && !paths.Exists(program)
	for i, word := range words {
		words[i] = shellescape.Quote(word)
		if flag, value, _ := strings.Cut(word, "="); filepath.IsAbs(value) && paths.Within(paths.Real(value), root) {
			inside, _ := filepath.Rel(root, paths.Real(value))
			words[i] = shellescape.Quote(flag) + `="$project"/` + shellescape.Quote(inside)
			continue
		}
		file := paths.From(folder, word)
		if inside, _ := filepath.Rel(root, filepath.Join(paths.Real(filepath.Dir(file)), filepath.Base(file))); filepath.IsLocal(inside) {
			if filepath.IsAbs(word) {
				words[i] = `"$project"/` + shellescape.Quote(inside)
			}
		} else if isOwnFile(file) {
			// A script from outside the project goes beside the check. A compiled program needs its installation.
			data, err := os.ReadFile(file)
			if err != nil {
				return err
			}
			if i > 0 || strings.HasPrefix(string(data), "#!") {
				name := fmt.Sprintf("outside/%d/%s", i, filepath.Base(file))
				put(name, TranslatedFile{data, true})
				words[i] = `"$(dirname "$0")"/` + shellescape.Quote(name)
			}
		}
	}
	relative, _ := filepath.Rel(root, folder)
	script, enter := "#!/bin/sh\nproject=$PWD\n"+t.pythonPath(), "cd "+shellescape.Quote("./"+relative)
	if toBeMade {
		// If this counted as a fault, the run would be repeated until it was solved.
		script += enter + " && command -v " + words[0] + " >/dev/null || exit 1\n"
		t.Warnings = append(t.Warnings,
			fmt.Sprintf("task %s: the project lacks the program or the folder of its success_command, so a run fails unless the agent makes it", task.ID))
	} else {
		script += enter + " || exit 127\n"
	}
	script += "exec " + strings.Join(words, " ") + "\n"
	put("check", TranslatedFile{[]byte(script), true})
	return nil
}

func composes(word string) bool {
	return slices.Contains(strings.Fields("; && || | & < > >> << <<<"), word) || strings.Contains(word, "$(") || strings.Contains(word, "`")
}
