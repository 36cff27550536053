package contextguard

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/goccy/go-yaml"

	"paircheck/internal/base/digest"
	"paircheck/internal/base/lazy"
	"paircheck/internal/base/paths"
	"paircheck/internal/base/problem"
	"paircheck/internal/study"
)

// TranslateOptions say what the suite's files leave to the command line and the environment.
type TranslateOptions struct {
	Name string
	// ProjectRoot is the starting workspace of tasks without a fixture tree, and where paths in extra_args start.
	ProjectRoot string
	// Omit lists paths to leave out of that workspace.
	Omit []string
	// Bin is Claude Code's executable, if it is not to be found on PATH.
	Bin string
	// StrictCommands holds a success_command to a checker's statuses: 0 solved, 1 failed, else a fault.
	StrictCommands bool
	Getenv         func(string) string
}

// Translation is a study.yaml and the files around it. A caller may change any of it before Write.
type Translation struct {
	study.Form

	// Files maps a path below the study's folder to its content.
	Files map[string]TranslatedFile
	// Warnings say where the translation had to guess.
	Warnings []string

	options TranslateOptions
	// inProject lists the folders of the tasks that start from the project.
	inProject []string
}

// TranslatedFile is one file of the study's folder.
type TranslatedFile struct {
	Data       []byte
	Executable bool
}

// Translate makes a study with one repetition, no canary and no total cap. The first variant is its control.
// It reads the prompts and fixtures, refuses a task that nothing could judge, and writes nothing.
func Translate(s Suite, options TranslateOptions) (*Translation, error) {
	options.ProjectRoot = paths.Real(cmp.Or(options.ProjectRoot, "."))
	t := &Translation{
		Form: study.Form{
			Version: 1, Name: cmp.Or(options.Name, "bench"), Repetitions: 1, Analysis: study.AnalysisForm{Metric: "tokens"},
			// The other runner bounds an attempt by its turns and this time, and not by requests.
			Limits: study.LimitsForm{Timeout: "30m", Requests: 100_000},
		},
		Files: map[string]TranslatedFile{}, options: options,
	}
	var problems problem.List
	problems.Add(t.setDefaults())
	for _, variant := range s.Variants {
		problems.Add(t.addArm(variant))
	}
	for _, task := range s.Tasks {
		problems.Add(t.addTask(task, s.Variants))
	}
	return t, problems.Err()
}

var (
	plainName = lazy.Regexp(`^[\pL\pN][\pL\pN._+@=, -]*$`)
	oddRun    = lazy.Regexp(`[^A-Za-z0-9]+`)
)

// NativeName returns the name of the task or arm that stands for an id or a variant. It is the same, if that can name a file.
func NativeName(id string) string {
	if plainName().MatchString(id) && utf8.RuneCountInString(id) <= 80 && len(id) <= 160 {
		return id
	}
	readable := oddRun().ReplaceAllString(id, "_")
	return readable[:min(len(readable), 60)] + "-" + digest.OfText(id).Short()
}

// Write makes the study in a folder that holds none of its parts. study.yaml comes last.
func (t *Translation) Write(folder string) error {
	for _, name := range []string{filepath.Base(study.FileIn(folder)), "tasks", "arms", projectFolder} {
		if path := filepath.Join(folder, name); paths.Exists(path) {
			return problem.At(problem.Pos{File: path}, "this is already here, and would be overwritten", "name a new folder")
		}
	}
	for name, file := range t.Files {
		if err := file.write(filepath.Join(folder, name)); err != nil {
			return err
		}
	}
	if err := t.writeProject(folder); err != nil {
		return err
	}
	return encode(t.Form).write(filepath.Join(folder, study.FileName))
}

func (f TranslatedFile) write(path string) error {
	mode := os.FileMode(0o644)
	if f.Executable {
		mode = 0o755
	}
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, f.Data, mode))
}

var plainScalar = lazy.Regexp(`^[A-Za-z0-9/][A-Za-z0-9._/-]*$`)

// encode writes plain data as YAML. Text that YAML could take for anything else is quoted as in JSON.
func encode[T any](value T) TranslatedFile {
	data, err := yaml.MarshalWithOptions(value, yaml.IndentSequence(true), yaml.CustomMarshaler(func(text string) ([]byte, error) {
		if plainScalar().MatchString(text) && !strings.EqualFold(text, "null") {
			return []byte(text), nil
		}
		return json.Marshal(text, jsontext.AllowInvalidUTF8(true))
	}), yaml.CustomMarshaler(func(texts map[string]string) ([]byte, error) {
		return json.Marshal(texts, jsontext.AllowInvalidUTF8(true), json.Deterministic(true))
	}))
	if err != nil {
		panic(err)
	}
	return TranslatedFile{Data: data}
}
