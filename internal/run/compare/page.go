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
	page := doc.NewDocument(format, style)
	r.writeOutcome(page)
	if r.Estimate != nil {
		r.writeEstimate(page)
	}
	r.writeChanges(page)
	page.Gap()
	for _, note := range r.notes() {
		page.Paragraph(doc.Plain, "Note  ", note)
	}
	if r.report == nil {
		return page.String(), nil
	}
	page.Section("The study")
	var text strings.Builder
	text.WriteString(page.String() + "\n")
	err := report.Write(&text, *r.report, format, style)
	return text.String(), err
}

func (r Result) writeOutcome(page doc.Document) {
	say := func(ink doc.Ink, text string) { page.Paragraph(ink, "", text) }
	failure, failed := r.Failure.Get()
	switch {
	case failed:
		WriteFailure(page, failure)
	case r.Decision == Unchanged:
		say(doc.Bold, "paircheck: the agent configuration did not change, so nothing ran and nothing was spent.")
	case r.Decision == Estimated:
		say(doc.Bold, "paircheck: a free estimate of this change to the agent configuration")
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
		page.Paragraph(doc.Plain, "", "So the agent reads these files only later or never, as it does a skill's body or a subfolder's instructions, "+
			"or their size is the same. Only a paid study shows what they do.")
		return
	}
	text := "That is the direct effect, if the agent behaves as before. Its behaviour may move the bill more, either way, and only a paid study measures that."
	if usd, known := c.Direct.Control.USD.Get(); known {
		text += fmt.Sprintf(" A typical attempt is %.0f requests and %s, from published runs.", r.Estimate.Typical.Requests, usd.Fixed(2))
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
