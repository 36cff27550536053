package source

import (
	"bytes"
	"context"
	_ "embed"
	"fmt"
	"os/exec"

	"github.com/go-json-experiment/json"

	"paircheck/internal/base/lazy"
	"paircheck/internal/base/problem"
)

//go:embed functions.py
var pythonScript string

var pythonLineEnding = lazy.Regexp(`\r\n|\r|\n`)

// parsePython adds to functions. It asks Python's own parser, which is there wherever the tests can run.
func parsePython(ctx context.Context, texts map[string]string, functions map[string][]Function) error {
	input, err := json.Marshal(texts)
	if err != nil {
		return err
	}
	var complaint bytes.Buffer
	python := exec.CommandContext(ctx, "python3", "-I", "-S", "-W", "ignore", "-c", pythonScript)
	python.Stdin, python.Stderr = bytes.NewReader(input), &complaint
	output, err := python.Output()
	if err != nil {
		return problem.New(fmt.Sprintf("python3 cannot parse the Python files: %v %s", err, complaint.String()), "put Python 3.8 or later on PATH as python3")
	}
	var parsed map[string][]Function
	if err := json.Unmarshal(output, &parsed, json.MatchCaseInsensitiveNames(true)); err != nil {
		return err
	}
	for file, found := range parsed {
		starts := lineStarts(texts[file], pythonLineEnding())
		for i, f := range found {
			found[i].Start, found[i].End = starts[f.Start], starts[f.End]
		}
		functions[file] = found
	}
	return nil
}
