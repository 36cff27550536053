package check

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"paircheck/internal/base/doc"
	"paircheck/internal/base/phrase"
	"paircheck/internal/base/termtext"
)

func (s Status) words() string { return strings.ReplaceAll(string(s), "_", " ") }

func (r Report) WriteJSON(out io.Writer) error {
	escapeText := json.MarshalToFunc(func(encoder *jsontext.Encoder, text string) error {
		return encoder.WriteToken(jsontext.String(termtext.Lines(text)))
	})
	return doc.WriteJSON(out, r, json.WithMarshalers(escapeText))
}

// WriteText writes what the arms change, the warnings, the problems and last the totals, so that those stay on the screen.
func (r Report) WriteText(out io.Writer) error {
	page := doc.NewLines(0)
	for _, arm := range r.Arms {
		for _, sentence := range arm.effects() {
			page.Block("", sentence)
		}
	}
	for _, warning := range r.Warnings {
		page.Block("", "warning: "+warning)
	}
	for _, found := range r.Problems {
		page.Gap()
		page.Block("", strings.TrimPrefix(found.Place+": "+found.Cause, ": "))
		page.Quote(strings.ReplaceAll(found.Output, "\r\n", "\n"))
		page.Block(doc.Indent, found.Fix)
	}
	tasks, arms := map[Status]int{}, map[Status]int{}
	for _, task := range r.Tasks {
		tasks[task.Status]++
	}
	for _, arm := range r.Arms {
		arms[arm.Status]++
	}
	page.Gap()
	page.Printf("Tasks  %s", count(tasks))
	page.Printf("Arms   %s", count(arms))
	if r.OK {
		page.Printf("%s passed its check, with %s on each side of a solution, in the %s sandbox.", r.Study, phrase.Count(r.Rounds, "trial"), r.Sandbox.Or(""))
	}
	_, err := io.WriteString(out, page.String())
	return err
}

// effects says what an arm that passed was seen to change.
func (a Arm) effects() []string {
	if a.Status != Passed {
		return nil
	}
	sentences := a.Delivery.Describe(a.Name)
	for _, hook := range slices.Sorted(maps.Keys(a.Hooks)) {
		runs := a.Hooks[hook]
		sentences = append(sentences, fmt.Sprintf("In %s, hook %s changed what the model saw in %d of %s.",
			a.Name, hook, runs.Changed.Or(0), phrase.Count(runs.Fired(), "run")))
	}
	if a.Proxy != nil {
		sentences = append(sentences, fmt.Sprintf("In %s, the proxy changed %d of %s.", a.Name, a.Proxy.Changed, phrase.Count(a.Proxy.Requests, "request")))
	}
	return sentences
}

func count(statuses map[Status]int) string {
	var parts []string
	for _, status := range []Status{Sound, Passed, Unproven, Unsound, Failed, NotTried} {
		if statuses[status] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", statuses[status], status.words()))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "none")
}
