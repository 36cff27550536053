package contextguard

import (
	"bytes"
	"fmt"
	"io"

	"paircheck/internal/base/doc"
	"paircheck/internal/base/termtext"
)

// WriteSummary derives the report and the dashboard from the CSV, where outputs names them. Either way it
// prints paircheck's verdict on the same rows to out. replay is nil after live runs.
func WriteSummary(out io.Writer, outputs Outputs, baseline string, replay *ReplayedRun) error {
	var r Summary
	err := ViewCSV(outputs.CSV, func(rows []Row) error {
		r = Summarize(rows, outputs.CSV, baseline, replay)
		if outputs.Report != "" {
			var text bytes.Buffer
			if err := doc.WriteJSON(&text, r); err != nil {
				return err
			}
			if err := ReplaceFile(outputs.Report, text.Bytes()); err != nil {
				return err
			}
		}
		if outputs.Dashboard == "" {
			return nil
		}
		text, err := dashboard(r)
		if err != nil {
			return err
		}
		return ReplaceFile(outputs.Dashboard, text)
	})
	if err != nil {
		return err
	}
	if outputs.Report != "" {
		fmt.Fprintf(out, "report %s: %s\n", termtext.Line(outputs.Report), r.ClaimStatus)
	}
	if outputs.Dashboard != "" {
		fmt.Fprintf(out, "dashboard %s: %s\n", termtext.Line(outputs.Dashboard), r.Readiness.PublicStatus)
	}
	_, err = io.WriteString(out, r.Verdict.text())
	return err
}
