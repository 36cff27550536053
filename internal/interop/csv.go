package interop

import (
	"bufio"
	"bytes"
	"io"

	"paircheck/internal/interop/contextguard"
	"paircheck/internal/report"
	"paircheck/internal/report/results"
)

// ReadCSV reads a results CSV, be it paircheck's own or the one that bench writes.
func ReadCSV(source io.Reader, name string, options results.Options) (report.Input, error) {
	buffered := bufio.NewReader(source)
	start, _ := buffered.Peek(buffered.Size()) // an error shows again when the file is read
	header, _, _ := bytes.Cut(start, []byte("\n"))
	if !contextguard.IsCSVHeader(string(header)) {
		return results.Read(buffered, name, options)
	}
	rows, err := contextguard.ParseCSV(name, buffered)
	if err != nil {
		return report.Input{}, err
	}
	return contextguard.ReportInput(rows, name, options)
}
