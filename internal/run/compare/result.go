package compare

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"paircheck/internal/analysis/direct"
	"paircheck/internal/base/opt"
	"paircheck/internal/base/redact"
	"paircheck/internal/report"
	"paircheck/internal/study"
)

const schema = "paircheck.compare.v1"

// The files in which a Result is left.
const (
	JSONFile     = "comparison.json"
	MarkdownFile = "comparison.md"
)

// Decision is a run's decision, or one of these.
type Decision string

const (
	Unchanged Decision = "unchanged"
	Estimated Decision = "estimated"
	// None says that the comparison has not finished.
	None Decision = "none"
)

// Result is what a comparison has found so far. Its JSON form is a public contract.
type Result struct {
	Schema   string           `json:"schema"`
	Base     string           `json:"base"`
	Head     string           `json:"head"`
	Agent    Agent            `json:"agent"`
	Changes  []Change         `json:"changes"`
	Estimate *direct.Estimate `json:"estimate"`
	Decision Decision         `json:"decision"`
	// Failure says why the check does not pass.
	Failure opt.Value[string] `json:"failure"`
	// Run is the run folder, once anything may have been spent.
	Run   opt.Value[string] `json:"run"`
	Notes []string          `json:"notes"`

	instructionFile string
	report          *report.Report
	requirement     report.Requirement
}

// Agent is what both arms run. Executable and its npm Package are empty unless it must be on PATH.
type Agent struct {
	Name       string `json:"name"`
	Model      string `json:"model"`
	Executable string `json:"executable"`
	Package    string `json:"package"`
}

// Change is a file of the configuration that is added, changed or deleted. Bytes is how much it grew.
type Change struct {
	Path  string `json:"path"`
	Kind  string `json:"change"`
	Bytes int64  `json:"bytes"`
}

// Fail records an error in words that may be posted: without a key, and naming files only as the repository has them.
// It returns the error in those words.
func (c *Comparison) Fail(err error) error {
	unwritten := filepath.Join(c.folder("opening"), study.FileName)
	text := strings.NewReplacer(c.folder("base")+"/", "", unwritten+": ", "", study.OptionsFile+":1: ", "").Replace(err.Error())
	text = redact.New(os.Getenv(KeyVariable)).String(text)
	c.Failure = opt.Of(text)
	return reworded{text, err}
}

type reworded struct {
	text  string
	cause error
}

func (r reworded) Error() string { return r.text }
func (r reworded) Unwrap() error { return r.cause }

// Judge takes the report of the run, and returns why it does not pass.
func (c *Comparison) Judge(r report.Report) error {
	c.report, c.requirement = &r, c.options.Require
	if r.Complete {
		c.Decision = Decision(r.Comparisons[0].Decision)
	}
	if why := objection(r, c.options.Require); why != "" {
		return errors.New(why)
	}
	return nil
}
