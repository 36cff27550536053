package mine

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"paircheck/internal/base/doc"
	"paircheck/internal/base/phrase"
	"paircheck/internal/base/termtext"
)

func (r Result) Kept() []Outcome {
	return slices.DeleteFunc(slices.Clone(r.Outcomes), func(o Outcome) bool { return o.Dropped != "" })
}

// countDropped counts the dropped outcomes by a key.
func countDropped[K comparable](outcomes []Outcome, key func(Outcome) K) map[K]int {
	counts := map[K]int{}
	for _, outcome := range outcomes {
		if outcome.Dropped != "" {
			counts[key(outcome)]++
		}
	}
	return counts
}

func (r Result) WriteJSON(w io.Writer) error {
	type totals struct {
		Kept      int            `json:"kept"`
		Dropped   map[Reason]int `json:"dropped"`
		OutOfTime bool           `json:"out_of_time,omitzero"`
	}
	sums := totals{len(r.Kept()), countDropped(r.Outcomes, func(o Outcome) Reason { return o.Dropped }), r.OutOfTime}
	if r.Made {
		return doc.WriteJSON(w, struct {
			Schema     string `json:"schema"`
			Commit     string `json:"commit"`
			Candidates int    `json:"candidates"`
			totals
			Outcomes []Outcome `json:"tasks"`
		}{"paircheck.made.v1", r.Revision, r.Candidates, sums, r.Outcomes}, rawText)
	}
	return doc.WriteJSON(w, struct {
		Schema  string `json:"schema"`
		History int    `json:"history"`
		totals
		Outcomes []Outcome `json:"commits"`
	}{"paircheck.mined.v1", r.Candidates, sums, r.Outcomes}, rawText)
}

func (r Result) Text() string {
	var text strings.Builder
	kept, counts, noun, all := r.Kept(), countDropped(r.Outcomes, Outcome.Explain), "commit", "the history"
	if r.Made {
		noun, all = "candidate", "the code"
	}
	fmt.Fprintf(&text, "Kept %s from %s", phrase.Count(len(kept), "task"), phrase.Count(len(r.Outcomes), noun))
	if len(r.Outcomes) < r.Candidates {
		fmt.Fprintf(&text, ", of %d in %s", r.Candidates, all)
	}
	text.WriteString(".\n" + phrase.When(r.OutOfTime, "The --budget is used up; the same command goes on from here.\n"))
	having := func(test func(Outcome) bool) []Outcome {
		return slices.DeleteFunc(slices.Clone(kept), func(o Outcome) bool { return !test(o) })
	}
	if visible := len(having(func(o Outcome) bool { return o.Tests == Visible })); len(kept) > 0 {
		fmt.Fprintf(&text, "The tests are visible in %d, and hidden in %d.\n", visible, len(kept)-visible)
	}
	if weak := having(func(o Outcome) bool { return o.ExitStatusOnly }); len(weak) > 0 {
		fmt.Fprintf(&text, "In %d, %s: skipped tests would count as passed.\n", len(weak), exitStatusDoubt)
	}
	if len(counts) > 0 {
		fmt.Fprintf(&text, "\nDropped %d:\n", len(r.Outcomes)-len(kept))
	}
	for _, why := range slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) }) {
		fmt.Fprintf(&text, "%6d  %s\n", counts[why], why)
	}
	writeDoubts(&text, having(func(o Outcome) bool { return len(o.Doubts) > 0 }))
	// With no task at all, the command is the likelier fault, and its output shows why.
	if first := slices.IndexFunc(r.Outcomes, func(o Outcome) bool { return o.Detail != "" }); len(kept) == 0 && first >= 0 {
		o := r.Outcomes[first]
		fmt.Fprintf(&text, "\n%s%s:\n  %s\n", cmp.Or(o.Function, fmt.Sprintf("Commit %.10s", o.Commit)),
			phrase.When(o.Test != "", ", tested with `"+o.Test+"`"), strings.ReplaceAll(o.Detail, "\n", "\n  "))
	}
	return termtext.Lines(text.String())
}

func writeDoubts(text io.Writer, doubted []Outcome) {
	const mostListed = 20
	if len(doubted) > 0 {
		fmt.Fprintf(text, "\n%s may be unfair. Improve the prompt.md, or delete the task:\n", phrase.Count(len(doubted), "prompt"))
	}
	for _, outcome := range doubted[:min(mostListed, len(doubted))] {
		fmt.Fprintf(text, "  %s: %s\n", outcome.Task, strings.Join(outcome.Doubts, "; "))
	}
	if len(doubted) > mostListed {
		fmt.Fprintf(text, "  and %d more, each with `doubts` in its task.yaml\n", len(doubted)-mostListed)
	}
}
