package board

import (
	"io"
	"strconv"

	"paircheck/internal/base/doc"
)

// Write writes a view of the board.
func Write(w io.Writer, b Board, format doc.Format, style doc.Style) error {
	switch format {
	case doc.JSON:
		return doc.WriteJSON(w, b)
	case doc.CSV:
		return writeCSV(w, b)
	default:
		document := doc.NewDocument(format, style)
		describe(document, b)
		_, err := io.WriteString(w, document.String())
		return err
	}
}

func describe(d doc.Document, b Board) {
	for _, banner := range b.Banners() {
		d.Banner(banner)
	}
	table := func(title string, rows [][]string, last ...doc.Column) {
		d.Section(title)
		d.Table(append([]doc.Column{
			{Heading: "Row"}, {Heading: "Solved", Right: true}, {Heading: "95% interval", Right: true}, {Heading: b.SpendHeading(), Right: true},
		}, last...), rows)
	}
	fields := func(name string, score Score, last ...string) []string {
		return append([]string{name, score.DescribeRate(), score.DescribeInterval(), score.DescribeSpend(b.Metric)}, last...)
	}
	for _, ranking := range b.Rankings {
		var rows [][]string
		for i, row := range ranking.Rows {
			rows = append(rows, fields(strconv.Itoa(i+1)+" "+row.Name, row.Shown(), ranking.Ranks(row.TiedWith), ranking.Ranks(row.CheaperThan)))
		}
		table(ranking.Title(), rows, doc.Column{Heading: "Tied with"}, doc.Column{Heading: "Cheaper than"})
	}
	var unranked [][]string
	for _, row := range b.Unranked() {
		unranked = append(unranked, fields(row.Name, row.Score, strconv.Itoa(row.Tasks), row.DescribeUnranked()))
	}
	if len(unranked) > 0 {
		table("Not ranked, each on its own tasks", unranked, doc.Column{Heading: "Tasks", Right: true}, doc.Column{Heading: "Why"})
	}
	var gaps []string
	for _, row := range b.Rows {
		if text := b.Gaps(row); text != "" {
			gaps = append(gaps, row.Name+": "+text)
		}
	}
	list(d, "Cells that do not count in full", gaps)
	list(d, "Notes", b.Notes())
}

func list(d doc.Document, title string, items []string) {
	if len(items) > 0 {
		d.Section(title)
	}
	for _, item := range items {
		d.Item(item)
	}
}
