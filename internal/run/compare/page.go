package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"paircheck/internal/analysis/verdict"
	"paircheck/internal/base/doc"
	"paircheck/internal/base/phrase"
	"paircheck/internal/report"
)

const changesListed = 15

// Page writes the result for people, as text or as Markdown.
func (r Result) Page(format doc.Format, style doc.Style) (string, error) {
	top, rest := doc.NewDocument(format, style), doc.NewDocument(format, style)
	r.writeOutcome(top)
	var study strings.Builder
	if r.report != nil {
		top.Paragraph(doc.Plain, "", "The study spent "+r.report.DescribeSpent()+".")
		if err := report.Write(&study, *r.report, format, style); err != nil {
			return "", err
		}
		rest.Section("The change's direct effect, if the agent behaved as before")
	}
	if r.Estimate != nil {
		r.writeEstimate(rest)
	}
	r.writeChanges(rest)
	rest.Gap()
	for _, note := range r.notes() {
		rest.Paragraph(doc.Plain, "Note  ", note)
	}
	sections := slices.DeleteFunc([]string{top.String(), study.String(), rest.String()}, func(text string) bool { return text == "" })
	return strings.Join(sections, "\n"), nil
}

func (r Result) writeOutcome(page doc.Document) {
	say := func(ink doc.Ink, text string) { page.Paragraph(ink, "", text) }
	failure, failed := r.Failure.Get()
	switch {
	case failed && r.report != nil && r.report.Complete:
		cause, _, _ := strings.Cut(failure, "\n") // the report follows, and says the rest
		WriteFailure(page, cause)
	case failed:
		WriteFailure(page, failure)
	case r.Decision == Unchanged:
		say(doc.Bold, "paircheck: the agent configuration did not change, so nothing ran and nothing was spent.")
	case r.Decision == Estimated:
		say(doc.Bold, "paircheck: a free estimate of this agent configuration (head) against the one before (base)")
	case r.Decision == None:
		say(doc.Yellow, "paircheck: nothing has been measured yet.")
	case r.Decision == Decision(verdict.Adopt) || r.requirement != report.RequireNoHarm:
		say(doc.Green, fmt.Sprintf("paircheck passed: %s is met.", r.requirement))
	default:
		say(doc.Yellow, "paircheck passed: no harm is shown, which is not proof that there is none.")
	}
}

// WriteFailure writes a cause, and below it the lines that follow.
func WriteFailure(page doc.Document, failure string) {
	lines := strings.Split(strings.TrimSpace(failure), "\n")
	page.Paragraph(doc.Red, "", "paircheck failed: "+lines[0])
	for _, line := range slices.DeleteFunc(lines[1:], func(line string) bool { return strings.TrimSpace(line) == "" }) {
		page.Item(strings.TrimSpace(line))
	}
}

func (r Result) writeEstimate(page doc.Document) {
	c := r.Estimate.Comparisons[0]
	c.WriteEffect(page)
	if r.report != nil {
		return
	}
	page.Gap()
	if len(c.Parts) == 0 && c.TokensPerCall == 0 {
		page.Paragraph(doc.Plain, "", "The change may still act: a hook, a skill's body or a subfolder's instructions come in later, and other words can have the same size. "+
			"Only a paid study measures that."+phrase.When(r.instructionFile != "", fmt.Sprintf(" The instruction file of %s is %s.", r.Agent.Name, r.instructionFile)))
		return
	}
	text := "That is the direct effect, if the agent behaves as before. Its behaviour may move the bill more, either way, and only a paid study measures that."
	if usd, known := c.Direct.Control.USD.Get(); known {
		text += fmt.Sprintf(" A typical attempt at a task has %.0f requests, as in published runs, and costs %s with this model.", r.Estimate.Typical.Requests, usd.Fixed(2))
	}
	if usd, known := c.Budget.NeededUSD.Get(); known {
		text += " Showing an effect of this size would take about $" + humanize.Comma(int64(math.Ceil(usd.Dollars()))) + "."
	}
	page.Paragraph(doc.Plain, "", text)
}

func (r Result) writeChanges(page doc.Document) {
	if len(r.Changes) == 0 {
		return
	}
	largest := slices.SortedStableFunc(slices.Values(r.Changes), func(a, b Change) int {
		return cmp.Compare(max(b.Bytes, -b.Bytes), max(a.Bytes, -a.Bytes))
	})
	var rows [][]string
	for _, change := range largest[:min(len(largest), changesListed)] {
		rows = append(rows, []string{doc.Fit(change.Path, 80), change.Kind, phrase.When(change.Bytes > 0, "+") + humanize.Comma(change.Bytes)})
	}
	if more := len(largest) - len(rows); more > 0 {
		rows = append(rows, []string{fmt.Sprintf("and %d more", more), "", ""})
	}
	page.Gap()
	page.Table([]doc.Column{doc.Left("File"), doc.Left("Change"), doc.Right("Bytes")}, rows)
}

func (r Result) notes() []string {
	notes := slices.Clip(r.Notes)
	if r.Estimate != nil {
		notes = append(notes, r.Estimate.Notes...)
	}
	if r.Agent.Name != "" {
		notes = append(notes, fmt.Sprintf("base is commit %.12s and head is %.12s. The agent is %s, with %s.", r.Base, r.Head, r.Agent.Name, r.Agent.Model))
	}
	return notes
}
