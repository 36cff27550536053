package study

import (
	"fmt"
	"time"

	"paircheck/internal/base/paths"
	"paircheck/internal/base/problem"
	"paircheck/internal/base/yamlfile"
)

// Setup is how a task or an arm installs what it depends on. Command is empty if it needs nothing.
type Setup struct {
	Command string
	// Inputs is empty if the command sees the whole workspace.
	Inputs  paths.Patterns
	Timeout time.Duration
}

const defaultSetupTimeout = 30 * time.Minute

func (s *Setup) keys() yamlfile.Keys {
	return yamlfile.Keys{
		"setup":         func(n yamlfile.Node) { s.Command = n.Text() },
		"setup_inputs":  func(n yamlfile.Node) { s.Inputs = readPatterns(n) },
		"setup_timeout": func(n yamlfile.Node) { s.Timeout = n.Duration() },
	}
}

func (t Task) checkSetup(problems *problem.List) {
	if t.Setup.Command == "" && len(t.Setup.Inputs) > 0 {
		problems.At(t.PosOf("setup_inputs"), "setup_inputs needs a setup", "add `setup:` with the command that installs the dependencies")
	}
}

func readPatterns(n yamlfile.Node) paths.Patterns {
	var patterns paths.Patterns
	for _, item := range n.List() {
		pattern, ok := paths.CleanPattern(item.Text())
		if !ok {
			item.Fail(fmt.Sprintf("%q is no pattern for paths in the workspace", item.Text()), `write a relative path, such as tests or "**/*_test.go"`)
		}
		patterns = append(patterns, pattern)
	}
	return patterns
}
