// Package tour shows the demo's run in four short parts: its profile, its noise, a failed cell and the decision.
package tour

import (
	"fmt"
	"io"
	"slices"
	"time"

	"paircheck/internal/base/doc"
	"paircheck/internal/base/phrase"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/report"
	"paircheck/internal/report/inspect"
	"paircheck/internal/report/spending"
)

// Write takes a rehearsal of two arms. One that is unfinished, or in which no cell failed, gets its ordinary report.
func Write(w io.Writer, r report.Report, source *inspect.Source, style doc.Style) error {
	at := slices.IndexFunc(r.Cells, func(c cell.Cell) bool { return !c.Solved.Or(true) })
	if !r.Complete || len(r.Excluded) > 0 || at < 0 {
		return report.Write(w, r, doc.Text, style)
	}
	var profile spending.Profile
	if err := profile.AddRun(source, "", time.Time{}); err != nil {
		return err
	}
	failed := []inspect.Cell{source.Cell(r.Cells[at])}
	const checkerBytes = 1 << 10
	if err := source.Load(failed, checkerBytes); err != nil {
		return err
	}

	page := doc.NewDocument(doc.Text, style)
	for _, banner := range r.Banners() {
		page.Banner(banner)
	}
	heading(page, "1. Where does the money go? (paircheck profile)")
	spending.WriteBrief(page, profile.Arms[0])
	heading(page, "2. Why is one attempt not enough?")
	noise(page, r, failed[0].Task)
	heading(page, "3. Why did an attempt fail? (paircheck show)")
	inspect.WriteBrief(page, failed[0])
	heading(page, "4. Should I keep the change? (paircheck run)")
	report.WriteAsIfReal(page, r)
	_, err := io.WriteString(w, page.String())
	return err
}

func heading(page doc.Document, title string) {
	page.Section("== " + title)
	page.Gap()
}

// noise gives every repetition of one task, and says how often a single pair goes against the whole.
func noise(page doc.Document, r report.Report, task string) {
	type block struct {
		task       string
		repetition int
	}
	c := r.Comparisons[0]
	pairs, rows := map[block]map[string]cell.Cell{}, map[string][]string{}
	for _, one := range r.Cells {
		key := block{one.Task, one.Repetition}
		if pairs[key] == nil {
			pairs[key] = map[string]cell.Cell{}
		}
		pairs[key][one.Arm] = one
	}
	columns := []doc.Column{doc.Left("Repetition")}
	for repetition := 0; pairs[block{task, repetition}] != nil; repetition++ {
		columns = append(columns, doc.Left(fmt.Sprint(repetition)))
		for arm, one := range pairs[block{task, repetition}] {
			rows[arm] = append(rows[arm], report.Dollars(one.USD)+phrase.When(!one.Solved.Or(true), " failed"))
		}
	}
	dearer := 0
	for _, pair := range pairs {
		if pair[c.Candidate].USD.Or(0) > pair[c.Control].USD.Or(0) {
			dearer++
		}
	}
	page.Paragraph(doc.Plain, doc.Indent, fmt.Sprintf("One task costs more or less each time. This is %s:", task))
	page.Gap()
	page.Table(columns, [][]string{append([]string{c.Control}, rows[c.Control]...), append([]string{c.Candidate}, rows[c.Candidate]...)})
	page.Gap()
	page.Paragraph(doc.Plain, doc.Indent, fmt.Sprintf("Over all tasks, %s cost more than %s in %d of %d pairs, so any one pair can mislead.",
		c.Candidate, c.Control, dearer, len(pairs)))
	page.Paragraph(doc.Plain, doc.Indent, "`paircheck plan` says how many it takes.")
}
