package study_test

import (
	"bytes"
	"fmt"
	"maps"
	"math/big"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"paircheck/internal/agent/known"
	"paircheck/internal/base/yamlfile"
	"paircheck/internal/study"
	"paircheck/internal/study/starter"
	"paircheck/test/testenv"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func compile(t *testing.T, text string) *jsonschema.Schema {
	t.Helper()
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("schema.json", must(jsonschema.UnmarshalJSON(strings.NewReader(text)))); err != nil {
		t.Fatal(err)
	}
	return compiler.MustCompile("schema.json")
}

func validate(s *jsonschema.Schema, text string) error {
	file, err := yamlfile.Parse("example.yaml", []byte(text))
	if err != nil {
		return err
	}
	return s.Validate(must(jsonschema.UnmarshalJSON(bytes.NewReader(file.Root.JSON()))))
}

// reader returns what study.Load says to a text in the named file of a study that is otherwise valid.
func reader(t *testing.T, name string) func(text string) string {
	t.Helper()
	folder := t.TempDir()
	write := func(name, text string) { testenv.WriteFiles(t, folder, 0o755, map[string]string{name: text}) }
	write("study.yaml", "arms: [{name: a, agent: claude, model: m}]")
	write("tasks/t/prompt.md", "Do it.")
	write("tasks/t/check", "#!/bin/sh\n")
	return func(text string) string {
		// Defaults are read only for an arm.
		write(name, strings.Replace(text, "{defaults:", "{arms: [{}], defaults:", 1))
		_, err := study.Load(folder)
		return fmt.Sprint(err)
	}
}

// stranger resembles no key or choice, so the reader answers it by listing all that it knows.
const stranger = "zzzzzzzzzzzzzzzzzzzz"

var listed = regexp.MustCompile(`use one of: ([\w, -]+)`)

func offered(complaint string) []string {
	match := listed.FindStringSubmatch(complaint)
	if match == nil {
		return nil
	}
	return slices.Sorted(slices.Values(strings.Split(match[1], ", ")))
}

// forms returns every schema that may describe a value.
func forms(s *jsonschema.Schema) []*jsonschema.Schema {
	all := []*jsonschema.Schema{s}
	if s.Ref != nil {
		all = append(all, forms(s.Ref)...)
	}
	for _, alternative := range s.AnyOf {
		all = append(all, forms(alternative)...)
	}
	return all
}

// agree compares the schema with the reader at one place, which is the %s in a document, and at all below it.
func agree(t *testing.T, s *jsonschema.Schema, place string, read func(string) string) {
	t.Helper()
	var keys, choices []string
	for _, form := range forms(s) {
		for key, child := range form.Properties {
			if child.Description == "" {
				t.Errorf("%s: %s has no description", place, key)
			}
			agree(t, child, fmt.Sprintf(place, "{"+key+": %s}"), read)
		}
		switch others := form.AdditionalProperties.(type) {
		case bool:
			keys = slices.Sorted(maps.Keys(form.Properties))
		case *jsonschema.Schema:
			agree(t, others, fmt.Sprintf(place, "{some_name: %s}"), read)
		}
		if form.Items2020 != nil {
			agree(t, form.Items2020, fmt.Sprintf(place, "[%s]"), read)
		}
		if form.Enum != nil {
			for _, choice := range form.Enum.Values {
				choices = append(choices, fmt.Sprint(choice))
			}
		}
		if form.Types != nil && slices.Contains(form.Types.ToStrings(), "integer") {
			agreeOnBound(t, form.Minimum, -1, place, read)
			agreeOnBound(t, form.Maximum, +1, place, read)
		}
	}
	slices.Sort(choices)
	if diff := cmp.Diff(choices, offered(read(fmt.Sprintf(place, stranger)))); diff != "" {
		t.Errorf("choices at %s (-schema +reader):\n%s", place, diff)
	}
	var readerKeys []string
	if complaint := read(fmt.Sprintf(place, "{"+stranger+": {}}")); strings.Contains(complaint, "unknown key") {
		readerKeys = offered(complaint)
	}
	if diff := cmp.Diff(keys, readerKeys); diff != "" {
		t.Errorf("keys at %s (-schema +reader):\n%s", place, diff)
	}
}

func agreeOnBound(t *testing.T, bound *big.Rat, outward int64, place string, read func(string) string) {
	t.Helper()
	if bound == nil {
		return
	}
	refused := func(n int64) bool {
		return strings.Contains(read(fmt.Sprintf(place, fmt.Sprint(n))), "must be a whole number")
	}
	if last := bound.Num().Int64(); refused(last) || !refused(last+outward) {
		t.Errorf("%s: the schema's range ends at %d, and the reader's does not", place, last)
	}
}

func TestSchemasAgreeWithTheReader(t *testing.T) {
	agree(t, compile(t, study.StudySchema), "%s", reader(t, "study.yaml"))
	agree(t, compile(t, study.TaskSchema), "%s", reader(t, "tasks/t/task.yaml"))
}

func TestWrittenStudiesAreValid(t *testing.T) {
	studies, tasks := compile(t, study.StudySchema), compile(t, study.TaskSchema)
	check := func(s *jsonschema.Schema, pattern string) {
		files := must(filepath.Glob(pattern))
		if len(files) == 0 {
			t.Errorf("nothing matches %s", pattern)
		}
		for _, file := range files {
			if err := validate(s, string(must(os.ReadFile(file)))); err != nil {
				t.Errorf("%s: %v", file, err)
			}
		}
	}
	for i, adapter := range known.All() {
		if adapter.Traits().StarterModel == "" {
			continue
		}
		choices := starter.Choices{Traits: adapter.Traits(), Study: "s", Repetitions: 3, Unisolated: i%2 == 0, OfferLogin: true, Login: i%2 == 0}
		starterFolder, mined := t.TempDir(), t.TempDir()
		instructions := starter.Instructions{Repo: "..", Commit: "1234", Read: []string{"AGENTS.md"}[:i%2]}
		if err := starter.WriteStudy(starterFolder, choices); err != nil {
			t.Fatal(err)
		}
		if err := starter.WriteMinedStudy(mined, choices, instructions); err != nil {
			t.Fatal(err)
		}
		check(studies, filepath.Join(starterFolder, study.FileName))
		check(studies, filepath.Join(mined, study.FileName))
		check(tasks, filepath.Join(starterFolder, "tasks", "*", "task.yaml"))
	}
}

// An example is a whole study or a part of one, which its first key tells.
func TestDocumentedExamplesAreValid(t *testing.T) {
	studies, tasks := compile(t, study.StudySchema), compile(t, study.TaskSchema)
	arm := studies.Properties["defaults"].Ref
	block := regexp.MustCompile("(?s)```yaml\n((?:#[^\n]*\n)*(- name|\\w+):.*?)```")
	checked := 0
	for _, page := range testenv.Manual() {
		for _, match := range block.FindAllStringSubmatch(string(must(os.ReadFile(page))), -1) {
			var err error
			switch text, key := match[1], match[2]; {
			case key == "- name":
				err = validate(studies.Properties["arms"], text)
			case studies.Properties[key] != nil && strings.Contains(text, "arms:"):
				err = validate(studies, text)
			case studies.Properties[key] != nil:
				err = validate(studies, text+"arms: []")
			case arm.Properties[key] != nil && !strings.Contains(text, "setup_inputs"):
				err = validate(arm, text)
			case tasks.Properties[key] != nil:
				err = validate(tasks, text)
			default:
				continue
			}
			checked++
			if err != nil {
				t.Errorf("%s:\n%s%v", page, match[1], err)
			}
		}
	}
	if checked < 8 {
		t.Errorf("found only %d examples", checked)
	}
}

func TestSchemaAndReaderJudgeValuesAlike(t *testing.T) {
	studies, read := compile(t, study.StudySchema), reader(t, "study.yaml")
	for text, valid := range map[string]bool{
		"canary: off":                            true,
		"canary: maybe":                          false,
		"tasks: [tasks]":                         true,
		"version: 2":                             false,
		"limits: {total_usd: $20}":               true,
		"limits: {total_usd: 0}":                 false,
		"limits: {timeout: 1h30m}":               true,
		"limits: {timeout: 15}":                  false,
		"limits:":                                true,
		"analysis: {margin: 0.2}":                true,
		"analysis: {margin: 10}":                 false,
		"defaults: {env: {DEBUG: 1}}":            true,
		"defaults: {env: [DEBUG]}":               false,
		"defaults: {provider: {key_env: $KEY}}":  false,
		"prices: {m: {input: 1, output: 2}}":     true,
		"prices: {m: {input: 1}}":                false,
		"prices: [{m: {input: -1, output: 2}}]":  false,
		"defaults: {mcp: {s: {command: serve}}}": true,
	} {
		text += "\narms: [{name: a, agent: claude, model: m}]"
		if err := validate(studies, text); (err == nil) != valid {
			t.Errorf("%s\nthe schema says: %v", text, err)
		}
		if complaint := read(text); (complaint == "<nil>") != valid {
			t.Errorf("%s\nthe reader says: %s", text, complaint)
		}
	}
}
