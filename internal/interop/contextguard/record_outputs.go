package contextguard

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"paircheck/internal/base/paths"
	"paircheck/internal/base/problem"
)

// Outputs are the paths that a run writes. All but the CSV may be empty.
type Outputs struct{ CSV, Ledger, Report, Dashboard string }

// Check refuses outputs that would overwrite each other or one of the inputs, or that exist and cannot
// be written. It creates nothing.
func (o Outputs) Check(inputs ...string) error {
	type named struct{ name, path string }
	var seen []named
	for _, input := range inputs {
		seen = append(seen, named{"an input", input})
	}
	for _, output := range []named{{"--csv", o.CSV}, {"--ledger-jsonl", o.Ledger}, {"--report-json", o.Report}, {"--dashboard-md", o.Dashboard}} {
		if output.path == "" {
			continue
		}
		for _, other := range seen {
			if sameFile(output.path, other.path) {
				return problem.New(fmt.Sprintf("%s is the same file as %s", output.name, other.name), "give each output a path of its own")
			}
		}
		if file, err := open(output.path, os.O_WRONLY); err == nil {
			file.Close()
		} else if !errors.Is(err, fs.ErrNotExist) {
			return fileProblem(output.path, err)
		}
		seen = append(seen, output)
	}
	return nil
}

func sameFile(a, b string) bool {
	first, _ := os.Stat(a)
	second, _ := os.Stat(b)
	return paths.Real(a) == paths.Real(b) || os.SameFile(first, second)
}

// IfPresent is what Append does about rows that the CSV already has.
type IfPresent int

const (
	Add    IfPresent = iota // write every result
	Skip                    // leave out a result whose key has a row
	Once                    // leave out a result that was itself written before, but not another run of its key
	Refuse                  // write nothing, and return ErrNotEmpty, unless the CSV is empty
)

// ErrNotEmpty is Append's answer under Refuse.
var ErrNotEmpty = errors.New("the CSV is not empty")

// Append adds results to the CSV in one locked step, then to the ledger, and returns those it wrote.
func (o Outputs) Append(ifPresent IfPresent, results ...Result) ([]Result, error) {
	now := time.Now()
	written, err := appendCSV(o.CSV, now, ifPresent, results)
	if err != nil || o.Ledger == "" || len(written) == 0 {
		return written, err
	}
	return written, appendLedger(o.Ledger, now, written)
}
