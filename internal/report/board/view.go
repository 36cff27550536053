package board

import (
	"encoding/csv"
	"io"
	"strconv"
	"strings"

	"paircheck/internal/base/csvtext"
	"paircheck/internal/base/doc"
	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
	"paircheck/internal/base/phrase"
	"paircheck/internal/evidence/cell"
)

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
		d.Table(append([]doc.Column{doc.Left("Row"), doc.Right("Solved"), doc.Right("95% interval"), doc.Right(b.SpendHeading())}, last...), rows)
	}
	fields := func(name string, score Score, last ...string) []string {
		return append([]string{name, score.DescribeRate(), score.DescribeInterval(), score.DescribeSpend(b.Metric)}, last...)
	}
	for _, ranking := range b.Rankings {
		var rows [][]string
		for i, row := range ranking.Rows {
			rows = append(rows, fields(strconv.Itoa(i+1)+" "+row.Name, row.Shown(), ranking.Ranks(row.TiedWith), ranking.Ranks(row.CheaperThan)))
		}
		table(ranking.Title(), rows, doc.Left("Tied with"), doc.Left("Cheaper than"))
	}
	var unranked [][]string
	for _, row := range b.Unranked() {
		unranked = append(unranked, fields(row.Name, row.Score, strconv.Itoa(row.Tasks), row.DescribeUnranked()))
	}
	if len(unranked) > 0 {
		table("Not ranked, each on its own tasks", unranked, doc.Right("Tasks"), doc.Left("Why"))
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

// writeCSV writes one line for each row. What is unknown is empty.
func writeCSV(w io.Writer, b Board) error {
	lines := csv.NewWriter(w)
	_ = lines.Write(strings.Fields(`ranking rank name model arm source evidence unranked tasks solve_rate solve_lower solve_upper
		usd_per_solved tokens_per_solved cells_with_outcome cells_with_spend tied_with cheaper_than
		valid cost_invalid invalid absent unpriced invalid_by_reason cost_invalid_by_reason`))
	text, number := csvtext.Escape, strconv.Itoa
	for _, row := range b.Rows {
		score := row.Shown()
		var rate, lower, upper string
		if success, known := score.Success.Get(); known {
			rate, lower, upper = fraction(success.Value), fraction(success.Lower), fraction(success.Upper)
		}
		_ = lines.Write([]string{
			ifKnown(row.Ranking, number), ifKnown(row.Rank, number), text(row.Name), text(row.Model.Or("")), text(row.Arm), text(row.Source),
			string(row.Evidence), string(row.Unranked.Or("")), number(score.Tasks), rate, lower, upper,
			ifKnown(score.PerSolved.USD, money.USD.Decimal), ifKnown(score.PerSolved.Tokens, func(n int64) string { return strconv.FormatInt(n, 10) }),
			number(score.Outcomes), number(score.WithSpend), text(strings.Join(row.TiedWith, "; ")), text(strings.Join(row.CheaperThan, "; ")),
			number(row.Cells.Valid), number(row.Cells.CostInvalid), number(row.Cells.Invalid), number(row.Cells.Absent), number(row.Unpriced),
			text(histogram(row.InvalidByReason)), text(histogram(row.CostInvalidByReason)),
		})
	}
	lines.Flush()
	return lines.Error() // the first error of any Write
}

func fraction(x float64) string { return strconv.FormatFloat(x, 'f', 6, 64) }

func ifKnown[T comparable](value opt.Value[T], write func(T) string) string {
	if known, ok := value.Get(); ok {
		return write(known)
	}
	return ""
}

func histogram(counts map[cell.Reason]int) string { return phrase.JoinCounts(counts, "%s=%d", " ") }
