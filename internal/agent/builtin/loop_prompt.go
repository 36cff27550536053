package builtin

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"paircheck/internal/base/problem"
)

// The system prompts hold nothing that differs between runs, so arms differ only as the study says.
const (
	systemWithShell = "You are a coding agent. Do the task in the current folder with the shell tool. " +
		"Nobody can answer questions. When you have finished, say briefly what you did."
	systemWithoutShell = "You are a coding assistant. You have no tools, and nobody can answer questions. " +
		"Give your whole answer in one reply."
)

func readPrompt(stdin io.Reader) (string, error) {
	prompt, err := io.ReadAll(stdin)
	if err != nil {
		return "", fmt.Errorf("read the prompt: %w", err)
	}
	if blank(string(prompt)) {
		return "", problem.New("the prompt is empty", "give it on standard input")
	}
	return string(prompt), nil
}

func systemPrompt(dir string, withShell bool) (string, error) {
	system := systemWithoutShell
	if withShell {
		system = systemWithShell
	}
	var previous string
	for _, name := range []string{"AGENTS.md", "CLAUDE.md"} {
		text, err := readInstructions(filepath.Join(dir, name))
		if err != nil {
			return "", problem.New(err.Error(), "make "+name+" readable, or remove it")
		}
		// One is often a link to the other, and should not be paid for twice.
		if !blank(text) && text != previous {
			system += "\n\n# " + name + "\n\n" + text
		}
		previous = text
	}
	return system, nil
}

func readInstructions(path string) (string, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) || (err == nil && !info.Mode().IsRegular()) {
		return "", nil
	}
	text, err := os.ReadFile(path)
	return string(text), err
}

func blank(text string) bool { return strings.TrimSpace(text) == "" }
