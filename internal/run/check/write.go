package check

import (
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"paircheck/internal/base/termtext"
)

func (s Status) words() string { return strings.ReplaceAll(string(s), "_", " ") }

// WriteJSON writes the report for scripts. Since JSON is read in terminals too, no text in it can steer one.
func (r Report) WriteJSON(out io.Writer) error {
	harmless := json.MarshalToFunc(func(encoder *jsontext.Encoder, text string) error {
		return encoder.WriteToken(jsontext.String(termtext.Lines(text)))
	})
	return json.MarshalEncode(jsontext.NewEncoder(out, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true)), r, json.WithMarshalers(harmless))
}

// WriteText writes the warnings, the problems and then the sum, which so stays on the screen.
func (r Report) WriteText(out io.Writer) error {
	var page strings.Builder
	for _, warning := range r.Warnings {
		fmt.Fprintf(&page, "warning: %s\n", warning)
	}
	for _, found := range r.Problems {
		fmt.Fprintf(&page, "\n%s\n", strings.TrimPrefix(found.Place+": "+found.Cause, ": "))
		for line := range strings.Lines(found.Output) {
			fmt.Fprintf(&page, "  | %s\n", strings.TrimRight(line, "\r\n"))
		}
		if found.Fix != "" {
			fmt.Fprintf(&page, "  %s\n", found.Fix)
		}
	}
	tasks, arms := map[Status]int{}, map[Status]int{}
	for _, task := range r.Tasks {
		tasks[task.Status]++
	}
	for _, arm := range r.Arms {
		arms[arm.Status]++
	}
	fmt.Fprintf(&page, "\nTasks  %s\nArms   %s\n", count(tasks), count(arms))
	if r.OK {
		fmt.Fprintf(&page, "%s passed its check, with %s on each side of a solution, in the %s sandbox.\n", r.Study, english.Plural(r.Rounds, "trial", ""), r.Sandbox.Or(""))
	}
	_, err := io.WriteString(out, termtext.Lines(strings.TrimLeft(page.String(), "\n")))
	return err
}

func count(statuses map[Status]int) string {
	var parts []string
	for _, status := range []Status{Sound, Passed, Unproven, Unsound, Failed, NotTried} {
		if statuses[status] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", statuses[status], status.words()))
		}
	}
	if len(parts) == 0 {
		return "none"
	}
	return strings.Join(parts, ", ")
}
