package report

import (
	"encoding/csv"
	"io"
	"strconv"

	"paircheck/internal/base/csvtext"
	"paircheck/internal/base/phrase"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/evidence/metric"
)

// CSVHeader names the columns of the CSV view.
func CSVHeader() []string {
	return []string{"task", "arm", "repetition", "success", "tokens", "cost_usd", "status", "reasons", "attempts", "evidence"}
}

// writeCSV writes one row for each cell, as a results CSV. Spend is empty unless it counts.
func writeCSV(w io.Writer, r Report) error {
	rows := csv.NewWriter(w)
	_ = rows.Write(CSVHeader())
	for i := range r.Cells {
		c := &r.Cells[i]
		// Read back, a cell that the run has not got to would count as missing, against the candidate.
		if c.Pending && c.Status == cell.Absent {
			continue
		}
		var success, tokens, usd string
		if solved, known := c.Solved.Get(); known {
			success = strconv.FormatBool(solved)
		}
		if spent, known := metric.Tokens.Of(c); known && c.Status == cell.Valid {
			tokens = metric.Tokens.Info().Decimal(spent)
		}
		if spent, known := metric.USD.Of(c); known && c.Status == cell.Valid {
			usd = metric.USD.Info().Decimal(spent)
		}
		_ = rows.Write([]string{
			csvtext.Escape(c.Task), csvtext.Escape(c.Arm), strconv.Itoa(c.Repetition), success, tokens, usd,
			string(c.Status), phrase.Join(c.Reasons, " "), strconv.Itoa(c.Attempts), string(r.Evidence),
		})
	}
	rows.Flush()
	return rows.Error() // the first error of any Write
}
