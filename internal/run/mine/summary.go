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
	"paircheck/internal/base/problem"
	"paircheck/internal/base/termtext"
)

func (r Result) Kept() []Outcome {
	return slices.DeleteFunc(slices.Clone(r.Outcomes), func(o Outcome) bool { return o.Dropped != "" })
}

func (r Result) dropped() map[Reason]int {
	counts := map[Reason]int{}
	for _, outcome := range r.Outcomes {
		if outcome.Dropped != "" {
			counts[outcome.Dropped]++
		}
	}
	return counts
}

func (r Result) WriteJSON(w io.Writer) error {
	return doc.WriteJSON(w, struct {
		Schema   string         `json:"schema"`
		History  int            `json:"history"`
		Kept     int            `json:"kept"`
		Dropped  map[Reason]int `json:"dropped"`
		Outcomes []Outcome      `json:"commits"`
	}{"paircheck.mined.v1", r.Commits, len(r.Kept()), r.dropped(), r.Outcomes})
}

func (r Result) Text() string {
	var text strings.Builder
	kept, counts := r.Kept(), r.dropped()
	fmt.Fprintf(&text, "Kept %s from %s", phrase.Count(len(kept), "task"), phrase.Count(len(r.Outcomes), "commit"))
	if len(r.Outcomes) < r.Commits {
		fmt.Fprintf(&text, ", of %d in the history", r.Commits)
	}
	text.WriteString(".\n")
	if len(counts) > 0 {
		fmt.Fprintf(&text, "\nDropped %d:\n", len(r.Outcomes)-len(kept))
	}
	for _, reason := range slices.SortedFunc(maps.Keys(counts), func(a, b Reason) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) }) {
		fmt.Fprintf(&text, "%6d  %s\n", counts[reason], reason.Explain())
	}
	flagged := slices.DeleteFunc(slices.Clone(kept), func(o Outcome) bool { return o.flags() == "" })
	if len(flagged) > 0 {
		fmt.Fprintf(&text, "\n%s may be unfair. Improve the prompt.md, or delete the task:\n", phrase.Count(len(flagged), "prompt"))
	}
	for _, outcome := range flagged {
		fmt.Fprintf(&text, "  %s: %s\n", outcome.Task, outcome.flags())
	}
	// With no task at all, the command is the likelier fault, and its output shows why.
	if first := slices.IndexFunc(r.Outcomes, func(o Outcome) bool { return o.Detail != "" }); len(kept) == 0 && first >= 0 {
		o := r.Outcomes[first]
		fmt.Fprintf(&text, "\nCommit %.10s, tested with `%s`:\n  %s\n", o.Commit, o.Test, strings.ReplaceAll(o.Detail, "\n", "\n  "))
	}
	return termtext.Lines(text.String())
}

func (o Outcome) flags() string {
	var flags []string
	if o.ThinPrompt {
		flags = append(flags, "the prompt is thin")
	}
	if len(o.UngivenNames) > 0 {
		flags = append(flags, "the tests need "+problem.Some(o.UngivenNames)+", which the prompt never gives")
	}
	return strings.Join(flags, "; ")
}
