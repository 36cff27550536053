package contextguard

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"paircheck/internal/base/problem"
)

const maxPromptBytes = 128_000

// SuiteFile is one file of a fixture tree.
type SuiteFile struct {
	Path       string
	Data       []byte
	Executable bool
}

// Fixture is a task's starting files, in the order of their paths, and the Python program that judges them.
type Fixture struct {
	Files   []SuiteFile
	Checker []byte
}

// PromptFor returns the exact text that the task asks under a variant.
// Its errors name the task and the file, so a caller must not show them for a profiled task.
func (t Task) PromptFor(variant string) (string, error) {
	name, ok := t.PromptFiles[variant]
	if !ok {
		return t.Prompt, nil
	}
	data, err := readBelow(t.Folder, name)
	switch {
	case err != nil:
	case len(data) > maxPromptBytes:
		err = fmt.Errorf("it exceeds %d bytes", maxPromptBytes)
	case !utf8.Valid(data):
		err = errors.New("it must be UTF-8 text")
	default:
		return string(data), nil
	}
	return "", problem.New(fmt.Sprintf("task %s variant %s variant_prompt_files could not read prompt file: %s: %v", t.ID, variant, name, err),
		"the path starts at the folder of the tasks file")
}

// Fixture reads the task's fixture tree and checker. It is empty for a task without them.
func (t Task) Fixture() (fixture Fixture, err error) {
	if t.FixtureTree == "" {
		return fixture, nil
	}
	root := filepath.Join(t.Folder, t.FixtureTree)
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		name, _ := filepath.Rel(root, path)
		info, err := entry.Info()
		if err != nil {
			return err
		}
		data, err := readBelow(t.Folder, filepath.Join(t.FixtureTree, name))
		fixture.Files = append(fixture.Files, SuiteFile{name, data, info.Mode()&0o111 != 0})
		return err
	})
	slices.SortFunc(fixture.Files, func(a, b SuiteFile) int { return strings.Compare(a.Path, b.Path) })
	if err == nil && (len(fixture.Files) == 0 || fixture.Files[0].Path == ".") {
		err = errors.New("it must be a folder with at least one file")
	}
	if err != nil {
		return fixture, t.unreadable("fixture_tree", err)
	}
	fixture.Checker, err = readBelow(t.Folder, t.SuccessChecker)
	if err == nil && len(fixture.Checker) == 0 {
		err = errors.New("it is empty")
	}
	if err != nil {
		return fixture, t.unreadable("success_checker", err)
	}
	return fixture, nil
}

func (t Task) unreadable(key string, err error) error {
	if t.Profiled() {
		return rejected(schemaInvalid, key+" cannot be used")
	}
	return problem.New(fmt.Sprintf("task %s %s cannot be used: %v", t.ID, key, err), "the path starts at the folder of the tasks file")
}

func readBelow(folder, name string) ([]byte, error) {
	if err := checkBelow(folder, name); err != nil {
		return nil, err
	}
	return os.ReadFile(filepath.Join(folder, name))
}

// checkBelow allows no link below folder, so that a suite from elsewhere cannot send this machine's files to a provider.
func checkBelow(folder, name string) error {
	if !inside(name) {
		return fmt.Errorf("%s is outside %s", name, folder)
	}
	for path := filepath.Clean(name); path != "."; path = filepath.Dir(path) {
		info, err := os.Lstat(filepath.Join(folder, path))
		if err != nil {
			return err
		}
		if !info.IsDir() && !info.Mode().IsRegular() {
			return fmt.Errorf("%s must not be a symlink or a special file", path)
		}
	}
	return nil
}
