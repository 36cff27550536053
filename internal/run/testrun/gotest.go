package testrun

import (
	"bufio"
	"io"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// readGoEvents takes the results from the lines of `go test -json`, and prints their text. Other lines are printed as they are.
func readGoEvents(printed io.Reader, out io.Writer) Results {
	results, unfinished := Results{}, map[string]bool{}
	lines := bufio.NewReaderSize(printed, 1<<20)
	for more := true; more; {
		line, err := lines.ReadSlice('\n')
		more = err == nil || err == bufio.ErrBufferFull //nolint:errorlint // ReadSlice returns it bare
		var event struct{ Action, Package, Test, Output string }
		if json.Unmarshal(line, &event, jsontext.AllowInvalidUTF8(true)) != nil || event.Action == "" {
			_, _ = out.Write(line)
			continue
		}
		// These lines would push the failures out of the part of the output that is kept.
		if text := strings.TrimSpace(event.Output); !strings.HasPrefix(text, "=== ") && !strings.HasPrefix(text, "--- PASS") {
			_, _ = io.WriteString(out, event.Output)
		}
		name := event.Package + Level + event.Test
		switch outcome, ended := goOutcomes[event.Action]; {
		case event.Test == "":
		case ended:
			delete(unfinished, name)
			results.add(name, outcome)
		case event.Action == "run" || event.Action == "cont":
			unfinished[name] = true
		case event.Action == "pause":
			delete(unfinished, name)
		}
	}
	// They were running when the program died.
	for name := range unfinished {
		results.add(name, Failed)
	}
	return results
}

var goOutcomes = map[string]Outcome{"pass": Passed, "fail": Failed, "skip": Skipped}
