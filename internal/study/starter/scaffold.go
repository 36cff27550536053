package starter

import (
	"bytes"
	"embed"
	"os"
	"path/filepath"
	"text/template"

	"paircheck/internal/agent"
	"paircheck/internal/base/paths"
	"paircheck/internal/base/problem"
	"paircheck/internal/study"
)

//go:embed *.tmpl
var templates embed.FS

// Choices are what differs between one starter study and another.
type Choices struct {
	agent.Traits
	Study       string
	KeyEnv      string
	Repetitions int
	// Unisolated writes `sandbox: process`.
	Unisolated bool
	// OfferLogin explains `auth: login`, and Login turns it on.
	OfferLogin, Login bool
}

// WriteStudy writes the study, its arms and its tasks into folder. It overwrites nothing.
func WriteStudy(folder string, choices Choices) error {
	file := filepath.Join(folder, study.FileName)
	if paths.Exists(file) {
		return problem.At(problem.Pos{File: file}, "a study is already here", "name a new folder, as in `paircheck init my-study`")
	}
	if err := WriteTasks(filepath.Join(folder, "tasks")); err != nil {
		return err
	}
	if err := WriteArms(filepath.Join(folder, "arms"), choices.InstructionFile); err != nil {
		return err
	}
	return writeStudy(folder, "study.yaml.tmpl", choices)
}

// WriteMinedStudy writes a study of the mined tasks in folder, which must have none yet.
func WriteMinedStudy(folder string, choices Choices) error {
	return writeStudy(folder, "mined.yaml.tmpl", choices)
}

func writeStudy(folder, name string, choices Choices) error {
	var text bytes.Buffer
	if err := template.Must(template.ParseFS(templates, "*.tmpl")).ExecuteTemplate(&text, name, choices); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(folder, study.FileName), text.Bytes(), 0o644)
}
