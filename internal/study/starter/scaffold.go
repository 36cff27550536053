package starter

import (
	"bytes"
	"embed"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"text/template"

	"paircheck/internal/agent"
	"paircheck/internal/base/paths"
	"paircheck/internal/base/problem"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/study"
)

//go:embed *.tmpl
var templates embed.FS

// Choices are what differs between one starter study and another.
type Choices struct {
	agent.Traits
	Study  string
	KeyEnv string
	// Repetitions is 0 for a sequential study, whose budget is its size.
	Repetitions int
	// Unisolated writes `sandbox: process`.
	Unisolated bool
	// OfferLogin explains `auth: login`, and Login turns it on.
	OfferLogin, Login bool
}

// WriteStudy writes the study, its arms and its tasks into folder. It overwrites nothing.
func WriteStudy(folder string, choices Choices) error {
	file := study.FileIn(folder)
	if paths.Exists(file) {
		return problem.At(problem.Pos{File: file}, "a study is already here", "name a new folder, as in `paircheck init my-study`")
	}
	if err := writeTasks(filepath.Join(folder, "tasks")); err != nil {
		return err
	}
	if err := writeArms(filepath.Join(folder, "arms"), choices.InstructionFile); err != nil {
		return err
	}
	return writeStudy(folder, "study.yaml.tmpl", choices)
}

// OutgrewSuite reports whether a folder's study has `scope: suite`, and enough tasks to generalise. One that does not load is left to `check`.
func OutgrewSuite(folder string) bool {
	s, _ := study.Load(folder)
	return s != nil && s.Analysis.Scope == manifest.ScopeSuite && len(s.Units().Group(s.TaskNames())) >= LeastToGeneralise
}

// WriteMinedStudy writes a study of the mined tasks in folder, which must have none yet.
// It compares the instructions with none, or if the agent reads none of them, tries one of ours.
func WriteMinedStudy(folder string, choices Choices, instructions Instructions) error {
	mined := minedChoices{Choices: choices, Instructions: instructions}
	if err := writeStudy(folder, "mined.yaml.tmpl", mined); err != nil {
		return err
	}
	mined.Generalises = OutgrewSuite(folder)
	if !mined.Generalises {
		return nil
	}
	return writeStudy(folder, "mined.yaml.tmpl", mined)
}

// LeastToGeneralise is the fewest units that can meet the study's margin with `scope: tasks`.
const LeastToGeneralise = 46

type minedChoices struct {
	Choices
	Instructions Instructions
	// Generalises writes `scope: tasks`. A suite has no look before two whole rounds, which hundreds of tasks make too dear.
	Generalises bool
}

// yamlList quotes each pattern, since YAML gives * a meaning.
func yamlList(patterns paths.Patterns) string {
	quoted := make([]string, len(patterns))
	for i, pattern := range patterns {
		quoted[i] = strconv.Quote(pattern)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

func writeStudy[T Choices | minedChoices](folder, name string, choices T) error {
	var text bytes.Buffer
	parsed := template.Must(template.New("").Funcs(template.FuncMap{"list": yamlList}).ParseFS(templates, "*.tmpl"))
	if err := parsed.ExecuteTemplate(&text, name, choices); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(folder, study.FileName), text.Bytes(), 0o644)
}

type file struct {
	name    string // relative, with slashes
	content []byte
}

// mode goes by the content, because embedding keeps no modes.
func (f file) mode() fs.FileMode {
	if bytes.HasPrefix(f.content, []byte("#!")) {
		return 0o755
	}
	return 0o644
}

// writeAll adds the files that dir lacks. It looks at them all first, so that a user's own task
// with the name of one of ours does not gain half of our files.
func writeAll(dir string, files []file) error {
	var missing []file
	for _, f := range files {
		path := filepath.Join(dir, f.name)
		existing, err := os.ReadFile(path)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			missing = append(missing, f)
		case err != nil:
			return cannotWrite(err)
		case !bytes.Equal(existing, f.content):
			return problem.At(problem.Pos{File: path}, "already exists, and differs from the starter file",
				"move it away, or choose another folder")
		}
	}
	for _, f := range missing {
		if err := f.create(dir); err != nil {
			return cannotWrite(err)
		}
	}
	return nil
}

func (f file) create(dir string) error {
	path := filepath.Join(dir, f.name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, f.mode())
	if err != nil {
		return err
	}
	_, err = out.Write(f.content)
	return errors.Join(err, out.Close())
}

func cannotWrite(err error) error {
	return problem.New("cannot write the starter files: "+err.Error(), "put that right, or choose another folder")
}
