package spending

import (
	"io"
	"strings"

	"paircheck/internal/analysis/profile"
	"paircheck/internal/base/doc"
	"paircheck/internal/evidence/part"
	"paircheck/internal/report"
)

const (
	// Below the first level, a part is listed if it is this share of the whole, and among the largest beside it.
	leastListed = 0.01
	mostListed  = 5
)

func (p *Profile) WriteText(w io.Writer, style doc.Style) error {
	page := doc.NewDocument(doc.Text, style)
	for _, arm := range p.Arms {
		page.Section(arm.Name + ": " + Headline(arm))
		page.Gap()
		writeParts(page, arm.Account, arm.Tree())
		if summary, causes := Misses(arm.Account); summary != "" {
			page.Gap()
			page.Paragraph(doc.Plain, doc.Indent, summary)
			for _, cause := range causes {
				page.Item(cause)
			}
		}
	}
	page.Gap()
	for _, note := range append([]string{Method}, p.Notes...) {
		page.Paragraph(doc.Faint, "Note  ", note)
	}
	for _, arm := range p.Arms {
		for i, line := range Advice(arm) {
			if i == 0 {
				page.Section("What to try in " + arm.Name)
			}
			page.Item(line)
		}
	}
	_, err := io.WriteString(w, page.String())
	return err
}

// WriteBrief writes one arm's largest parts, and the first things to try.
func WriteBrief(page doc.Document, arm profile.Arm) {
	const partsShown, adviceShown = 3, 2
	page.Paragraph(doc.Plain, doc.Indent, arm.Name+": "+Headline(arm)+".")
	page.Paragraph(doc.Faint, doc.Indent, "These are the largest parts. A figure with ~ is an estimate.")
	page.Gap()
	parts := arm.Tree()
	writeParts(page, arm.Account, parts[:min(len(parts), partsShown)])
	page.Gap()
	advice := Advice(arm)
	for _, line := range advice[:min(len(advice), adviceShown)] {
		page.Item(line)
	}
}

func writeParts(page doc.Document, account *profile.Account, parts []*profile.Node) {
	page.Table([]doc.Column{doc.Left("Part"), doc.Right("Dollars"), doc.Right("Share"), doc.Right("Tokens")}, rowsOf(account, parts, 0))
}

func rowsOf(account *profile.Account, nodes []*profile.Node, depth int) (rows [][]string) {
	for i, node := range nodes {
		if depth > 0 && (i == mostListed || account.Share(node.Amount) < leastListed && (i > 0 || node.Path.Kind != part.Instructions)) {
			break
		}
		dollars, share, tokens := Figures(account, node)
		rows = append(rows, []string{strings.Repeat(doc.Indent, depth) + doc.Fit(node.Name(), report.NameWidth-2*depth), dollars, share, tokens})
		rows = append(rows, rowsOf(account, node.Below, depth+1)...)
	}
	return rows
}
