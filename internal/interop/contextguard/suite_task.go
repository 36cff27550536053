package contextguard

import (
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
	"paircheck/internal/base/paths"
	"paircheck/internal/base/problem"
)

const (
	// ImageProfile is the one evaluation profile that a task may declare.
	ImageProfile = "contextguard.bench.image-context-pack-evaluation.v1"
	// Redacted stands for any text of the input in a message about a profiled task.
	Redacted = "[REDACTED]"
	// Placeholder marks the success command of an example that is not meant to be paid for.
	Placeholder = "fixture-only placeholder: replace success_command before real benchmark runs"

	schemaInvalid        = "profile_schema_invalid"
	promptBindingInvalid = "profile_prompt_binding_invalid"
)

// Task is one entry of tasks.json, with the defaults filled in.
type Task struct {
	ID, Prompt, Model, Effort string
	MaxTurns                  int
	MaxBudget                 opt.Value[money.USD]
	OutputFormat              string
	AllowedTools              []string
	// PromptFiles maps a variant to the file that replaces Prompt, relative to Folder.
	PromptFiles map[string]string
	// SuccessCommand runs in SuccessCwd, below the project's root.
	SuccessCommand, SuccessCwd string
	// FixtureTree and SuccessChecker, relative to Folder, come together and replace the project and SuccessCommand.
	FixtureTree, SuccessChecker string
	EvaluationProfile           string
	// Folder holds the tasks file.
	Folder string
}

// Profiled reports whether the task is for replay only, and none of its text may be echoed.
func (t Task) Profiled() bool { return t.EvaluationProfile != "" }

// HasPlaceholder reports whether the success command still has to be written.
func (t Task) HasPlaceholder() bool { return strings.Contains(t.SuccessCommand, Placeholder) }

// LoadTasks reads a tasks file. Keys that it does not know are notes, and are passed over.
func LoadTasks(file string) ([]Task, error) {
	objects, err := readObjects(file, "tasks", jsontext.AllowDuplicateNames(true))
	if err != nil {
		return nil, err
	}
	var tasks []Task
	byID := map[string]Task{}
	for i, f := range objects {
		task := parseTask(f)
		task.Folder = filepath.Dir(file)
		twin, taken := byID[task.ID]
		f.require(!taken, "id", "is used twice")
		switch {
		case *f.complaint == "":
			tasks, byID[task.ID] = append(tasks, task), task
		case f.given("evaluation_profile") || twin.Profiled():
			return nil, rejected(schemaInvalid, *f.complaint)
		default:
			return nil, problem.At(problem.Pos{File: file}, fmt.Sprintf("task %s %s", nameOr(task.ID, i), *f.complaint), "correct the task")
		}
	}
	return tasks, nil
}

func nameOr(name string, index int) string {
	if name == "" {
		return fmt.Sprintf("number %d:", index+1)
	}
	return name
}

// parseTask's complaints hold no text of the input.
func parseTask(f objectReader) Task {
	t := Task{
		ID: f.required("id"), EvaluationProfile: f.text("evaluation_profile", ""), Prompt: f.text("prompt", ""),
		Model: f.text("model", "sonnet"), Effort: f.text("effort", ""), OutputFormat: f.text("output_format", "json"),
		AllowedTools: f.list("allowed_tools"), PromptFiles: f.texts("variant_prompt_files"),
		SuccessCommand: f.text("success_command", ""), SuccessCwd: f.text("success_cwd", "."),
		FixtureTree: f.text("fixture_tree", ""), SuccessChecker: f.text("success_checker", ""),
	}
	f.require(!f.given("evaluation_profile") || t.EvaluationProfile == ImageProfile, "declares", "an unsupported evaluation_profile id")
	f.require(!f.has("variant_prompts"), "variant_prompts", "is not supported; use file-backed variant_prompt_files")
	f.require(f.given("prompt"), "prompt", "is required")
	f.require(t.OutputFormat == "json" || t.OutputFormat == "stream-json", "output_format", "must be 'json' or 'stream-json'")
	for name, file := range t.PromptFiles {
		f.require(!blank(name) && !blank(file), "variant_prompt_files", "must not hold an empty string")
	}
	t.MaxTurns, _ = strconv.Atoi(strings.TrimSpace(f.text("max_turns", "3")))
	f.require(t.MaxTurns > 0, "max_turns", "must be a positive integer")
	if f.given("max_budget_usd") {
		dollars, _ := strconv.ParseFloat(strings.TrimSpace(f.text("max_budget_usd", "")), 64)
		budget, err := money.Parse(strconv.FormatFloat(dollars, 'f', 9, 64))
		f.require(err == nil && budget > 0 && !math.IsNaN(dollars), "max_budget_usd", "must be finite and > 0 (use null for unlimited)")
		t.MaxBudget = opt.Of(budget)
	}
	f.require(f.given("fixture_tree") || !f.given("success_checker"), "success_checker", "requires fixture_tree")
	if f.given("fixture_tree") {
		f.require(inside(t.FixtureTree), "fixture_tree", "must be a relative path without '..'")
		f.require(f.given("success_checker"), "fixture_tree", "requires success_checker")
		f.require(inside(t.SuccessChecker), "success_checker", "must be a relative path without '..'")
		f.require(!paths.Within(filepath.Join("/", t.SuccessChecker), filepath.Join("/", t.FixtureTree)), "success_checker",
			"must live outside fixture_tree, where the agent cannot rewrite it")
		f.require(!f.given("success_command"), "fixture_tree", "forbids success_command")
		f.require(t.SuccessCwd == ".", "fixture_tree", "requires success_cwd '.'")
	}
	return t
}

func rejected(code, detail string) error {
	return errors.New(code + ": task " + Redacted + " " + detail)
}
