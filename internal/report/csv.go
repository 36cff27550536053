package report

import (
	"encoding/csv"
	"io"
	"slices"
	"strconv"

	"paircheck/internal/base/csvtext"
	"paircheck/internal/base/phrase"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/evidence/metric"
)

// CSVHeader names the columns of the CSV view.
func CSVHeader(measure metric.Metric) []string {
	return withTime(measure, []string{"task", "arm", "repetition", "success", "tokens", "cost_usd", "status", "reasons", "attempts", "evidence"},
		metric.Time.Info().Column)
}

// withTime adds a field before the last, if time is the metric. Other studies keep the columns that scripts know.
func withTime(measure metric.Metric, row []string, field string) []string {
	if measure != metric.Time {
		return row
	}
	return slices.Insert(row, len(row)-1, field)
}

// writeCSV writes one row for each cell, as a results CSV. Spend is empty unless it counts.
func writeCSV(w io.Writer, r Report) error {
	rows := csv.NewWriter(w)
	_ = rows.Write(CSVHeader(r.Analysis.Metric))
	for i := range r.Cells {
		c := &r.Cells[i]
		// Read back, a cell that the run has not got to would count as missing, against the candidate.
		if c.AfterLook || c.Pending && c.Status == cell.Absent {
			continue
		}
		var success string
		if solved, known := c.Solved.Get(); known {
			success = strconv.FormatBool(solved)
		}
		spend := func(measure metric.Metric) string {
			spent, known := measure.Of(c)
			return phrase.When(known && c.Status == cell.Valid, measure.Info().Decimal(spent))
		}
		_ = rows.Write(withTime(r.Analysis.Metric, []string{
			csvtext.Escape(c.Task), csvtext.Escape(c.Arm), strconv.Itoa(c.Repetition), success, spend(metric.Tokens), spend(metric.USD),
			string(c.Status), phrase.Join(c.Reasons, " "), strconv.Itoa(c.Attempts), string(r.Evidence),
		}, spend(metric.Time)))
	}
	rows.Flush()
	return rows.Error() // the first error of any Write
}
