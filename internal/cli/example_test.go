package cli

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"paircheck/test/testenv"
)

// The worked example quotes what `report` says of the published runs.
func TestWorkedExampleIsTrue(t *testing.T) {
	arms := map[string]string{"qwen480b-raw": "Raw Agent", "qwen480b-masking": "Observation Masking", "qwen480b-summary": "LLM-Summary"}
	runs := "task,arm,repetition,success,cost_usd\n"
	for line := range strings.Lines(readPage(t, testenv.Shared(t, "runs", "swe-context-management.csv")).text) {
		if row := strings.Split(line, ","); arms[row[1]] != "" {
			runs += fmt.Sprintf("%s,%s,0,%s,%s\n", row[0], arms[row[1]], row[3], row[4])
		}
	}
	folder := t.TempDir()
	testenv.WriteFiles(t, folder, 0o644, map[string]string{"trap.csv": runs})

	example := readPage(t, filepath.Join(testenv.Root(), "docs", "example.md")).text
	steps := regexp.MustCompile("(?s)\n\n(    (?:grep|paircheck) .*?)\n\n.*?```text\n(.*?)```").FindAllStringSubmatch(example, -1)
	if len(steps) != 2 {
		t.Fatalf("found %d steps", len(steps))
	}
	words := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	for _, step := range steps {
		command := exec.CommandContext(t.Context(), "/bin/sh", "-ec", step[1])
		command.Dir = folder
		output, err := command.CombinedOutput()
		for quoted := range strings.SplitSeq(step[2], "\n\n") {
			if err != nil || !strings.Contains(words(string(output)), words(quoted)) {
				t.Errorf("%s: %v\ndoes not say\n%s\nbut\n%s", step[1], err, quoted, output)
			}
		}
	}
}
