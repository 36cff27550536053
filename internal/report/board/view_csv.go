package board

import (
	"encoding/csv"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/report"
)

// writeCSV writes one line for each row. What is unknown is empty.
func writeCSV(w io.Writer, b Board) error {
	lines := csv.NewWriter(w)
	_ = lines.Write(strings.Fields(`ranking rank name model arm source evidence unranked tasks solve_rate solve_lower solve_upper
		usd_per_solved tokens_per_solved cells_with_outcome cells_with_spend tied_with cheaper_than
		valid cost_invalid invalid absent unpriced invalid_by_reason cost_invalid_by_reason`))
	text, number := report.SpreadsheetText, strconv.Itoa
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

func histogram(counts map[cell.Reason]int) string {
	var parts []string
	for _, reason := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%s=%d", reason, counts[reason]))
	}
	return strings.Join(parts, " ")
}
