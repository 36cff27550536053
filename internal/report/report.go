// Package report builds one report value from a study's cells and writes views of it.
package report

import (
	"slices"

	"paircheck/internal/analysis/movement"
	"paircheck/internal/analysis/verdict"
	"paircheck/internal/base/digest"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/evidence/metric"
	"paircheck/internal/evidence/usage"
)

const (
	schema = "paircheck.report.v1"
	// unisolatedSandbox is the level that hides nothing from the agent.
	unisolatedSandbox = "process"
)

// Arm is what the manifest says about an arm.
type Arm = verdict.Arm

// Spent is everything the meter saw: lost attempts and invalid cells too.
type Spent = usage.Amount

// Diagnostic sums up a figure of one arm that is not spend, such as bytes or latency.
type Diagnostic struct {
	Arm  string `json:"arm"`
	Name string `json:"name"`
	// Reported says that the figure is the arm's own word, and not the meter's.
	Reported bool    `json:"reported"`
	Count    int     `json:"count"`
	Mean     float64 `json:"mean"`
	Most     float64 `json:"most"`
}

// Input is all that a report depends on.
type Input struct {
	Study    string
	Complete bool
	Evidence verdict.Evidence
	// Manifest, Head and Sandbox are empty where there is none.
	Manifest, Head digest.Hash
	Sandbox        string
	Analysis       manifest.Analysis
	// Arms has the control first.
	Arms []Arm
	// Cells holds at most one cell for each task, repetition and arm.
	Cells []cell.Cell
	Spent Spent
	// InFlight counts the requests that Spent misses because their end was never recorded.
	InFlight opt.Value[int]
	// Look and Billed are as in verdict.Study.
	Look        int
	Billed      bool
	Diagnostics []Diagnostic
	Gates       []Gate
	// Notes are sentences for the reader.
	Notes []string
}

// Report is the result of a study. Its JSON form is a public contract.
type Report struct {
	Schema      string                 `json:"schema"`
	Study       string                 `json:"study"`
	Complete    bool                   `json:"complete"`
	Evidence    verdict.Evidence       `json:"evidence"`
	Manifest    opt.Value[digest.Hash] `json:"manifest"`
	Head        opt.Value[digest.Hash] `json:"head"`
	Sandbox     opt.Value[string]      `json:"sandbox"`
	Analysis    manifest.Analysis      `json:"analysis"`
	Spent       Spent                  `json:"spent"`
	InFlight    opt.Value[int]         `json:"requests_in_flight"`
	Arms        []ArmTotals            `json:"arms"`
	Comparisons []verdict.Comparison   `json:"comparisons"`
	Movements   []movement.Movement    `json:"movements"`
	Diagnostics []Diagnostic           `json:"diagnostics"`
	Gates       []Gate                 `json:"gates,omitempty"`
	Billed      bool                   `json:"billed"`
	Excluded    []Exclusion            `json:"excluded"`
	Notes       []string               `json:"notes"`
	Cells       []cell.Cell            `json:"cells"`
}

// Build analyses the input, which it does not change. The report may share the input's cells.
func Build(in Input) Report {
	cells := withHonestStatus(in.Cells, in.Analysis.Metric)
	return Report{
		Schema: schema, Study: in.Study, Complete: in.Complete, Evidence: in.Evidence,
		Manifest: opt.UnlessEmpty(in.Manifest), Head: opt.UnlessEmpty(in.Head), Sandbox: opt.UnlessEmpty(in.Sandbox),
		Analysis: in.Analysis, Spent: in.Spent,
		Arms: totalsOf(in.Arms, cells),
		Comparisons: verdict.Compare(verdict.Study{
			Analysis: in.Analysis, Arms: in.Arms, Cells: cells, Complete: in.Complete, Evidence: in.Evidence,
			Manifest: in.Manifest, Look: in.Look, Billed: in.Billed, Unisolated: in.Sandbox == unisolatedSandbox,
		}),
		Excluded: exclusionsOf(in.Arms, cells),
		InFlight: in.InFlight, Movements: movements(in, cells), Diagnostics: in.Diagnostics, Billed: in.Billed,
		Notes: notesOn(in), Gates: in.Gates,
		Cells: cells,
	}
}

func movements(in Input, cells []cell.Cell) []movement.Movement {
	var all []movement.Movement
	for i := 1; i < len(in.Arms); i++ {
		if m, known := movement.Between(in.Arms[0].Name, in.Arms[i].Name, cells, in.Analysis.Metric); known {
			all = append(all, m)
		}
	}
	return all
}

// HasEvidence reports whether any cell has an outcome that counts.
func (r Report) HasEvidence() bool {
	return slices.ContainsFunc(r.Arms, func(arm ArmTotals) bool { return arm.Cells.Valid+arm.Cells.CostInvalid > 0 })
}

// withHonestStatus marks as cost-invalid each valid cell whose spend is unknown in the study's metric.
func withHonestStatus(given []cell.Cell, measure metric.Metric) []cell.Cell {
	cells, copied := given, false
	for i := range given {
		if _, known := measure.Of(&given[i]); known || given[i].Status != cell.Valid {
			continue
		}
		if !copied {
			cells, copied = slices.Clone(given), true
		}
		reason := cell.UsageMissing
		if cells[i].Tokens.Total.Known() {
			reason = cell.Unpriced
		}
		cells[i].Status, cells[i].Reasons = cell.CostInvalid, []cell.Reason{reason}
	}
	return cells
}

func notesOn(in Input) []string {
	notes := slices.Clone(in.Notes)
	for i := range in.Cells {
		c := &in.Cells[i]
		unsplit := c.Tokens.Total.Known() && !c.Tokens.Input.Known()
		if in.Evidence == verdict.Metered && c.Status == cell.Valid && unsplit && c.USD.Known() {
			return append(notes, "Some replies gave no cache details, so their input is priced as uncached.")
		}
	}
	return notes
}
