package report

import (
	"fmt"
	"io"

	"paircheck/internal/base/doc"
	"paircheck/internal/base/problem"
)

// Formats lists the formats.
func Formats() []string {
	return []string{string(doc.Text), string(doc.JSON), string(doc.Markdown), string(doc.CSV)}
}

// Write writes a view of the report.
func Write(w io.Writer, r Report, format doc.Format, style doc.Style) error {
	switch format {
	case doc.Text, doc.Markdown:
		return writePage(w, r, format, style)
	case doc.JSON:
		return doc.WriteJSON(w, r)
	case doc.CSV:
		return writeCSV(w, r)
	}
	return problem.New(fmt.Sprintf("unknown format %q", format), problem.Suggest(string(format), Formats()))
}
