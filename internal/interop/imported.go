// Package interop recognises which tool wrote a file or a folder of results, so that its callers need not know the formats.
package interop

import (
	"bufio"
	"bytes"
	"io"

	"paircheck/internal/interop/contextguard"
	"paircheck/internal/interop/harborjob"
	"paircheck/internal/interop/needlebench"
	"paircheck/internal/report"
	"paircheck/internal/report/board"
	"paircheck/internal/report/results"
)

// Kinds names the folders that ReadResults understands.
const Kinds = "a needle-bench score tree (runs/<model>-<native|kernel|kernel-cpu>/<benchmark>.score.json) or a Harbor job"

// ReadResults returns nothing if the folder holds no results of a known kind.
func ReadResults(folder string, rules *needlebench.Rules) ([]board.Entry, error) {
	scores, err := needlebench.Read(folder, rules)
	if err != nil {
		return nil, err
	}
	jobs, err := harborjob.ReadJobs(folder)
	return append(scores, jobs...), err
}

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
