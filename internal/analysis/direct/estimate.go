// Package direct works out what a change adds to an agent's requests or takes out of them, if the agent behaves as before.
// That is an estimate, and never a verdict.
package direct

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"paircheck/internal/analysis/forecast"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/metric"
	"paircheck/internal/evidence/part"
	"paircheck/internal/evidence/usage"
)

// Estimate is the direct effect of each candidate. Its JSON form is a public contract.
type Estimate struct {
	Schema string        `json:"schema"`
	Study  string        `json:"study"`
	Metric metric.Metric `json:"metric"`
	// Tasks are those that were tried.
	Tasks []string `json:"tasks"`
	// Typical is nil for a replay, which has its own attempts.
	Typical     *Typical     `json:"typical"`
	Comparisons []Comparison `json:"comparisons"`
	Notes       []string     `json:"notes"`
}

func New(design forecast.Design, tasks []string) Estimate {
	e := Estimate{Schema: "paircheck.estimate.v1", Study: design.Name, Metric: design.Analysis.Metric, Tasks: tasks}
	if e.Metric.Info().Reported == nil {
		e.Notes = append(e.Notes, fmt.Sprintf("The study's metric is %s, which cannot be estimated without running it. These figures are in tokens.", e.Metric))
		e.Metric = metric.Tokens
	}
	return e
}

// Comparison is a candidate less the control.
type Comparison struct {
	Control   string `json:"control"`
	Candidate string `json:"candidate"`
	// TokensPerRequest is unknown if no attempt of a replay could be followed.
	TokensPerRequest opt.Value[int64] `json:"tokens_per_request"`
	// TokensPerCall is what each tool call adds besides. A replay has that in TokensPerRequest.
	TokensPerCall int64      `json:"tokens_per_call"`
	Parts         []Shift    `json:"parts"`
	Direct        Direct     `json:"direct"`
	Attempts      *Following `json:"attempts"`
	Budget        Reach      `json:"budget"`
	Sentence      string     `json:"sentence"`
}

// Shift is how many more tokens a part has in a request.
type Shift struct {
	Path   []string `json:"path"`
	Tokens int64    `json:"tokens"`
}

// Direct is what an attempt costs in each arm.
type Direct struct {
	// Ratio is the candidate's over the control's, in the study's metric.
	Ratio     opt.Value[float64] `json:"ratio"`
	Control   usage.Amount       `json:"control"`
	Candidate usage.Amount       `json:"candidate"`
}

func directOf(control, candidate usage.Amount, measure metric.Metric) Direct {
	d := Direct{Control: control, Candidate: candidate}
	pick := measure.Info().Reported
	if before, after := pick(control), pick(candidate); before.Or(0) > 0 && after.Known() {
		d.Ratio = opt.Of(math.Round(1e6*float64(after.Or(0))/float64(before.Or(0))) / 1e6)
	}
	return d
}

// shiftsOf returns the parts that differ by a token or more, the largest difference first.
func shiftsOf(tokens map[part.Path]float64) (shifts []Shift) {
	for _, path := range slices.SortedFunc(maps.Keys(tokens), func(a, b part.Path) int {
		return cmp.Or(cmp.Compare(math.Abs(math.Round(tokens[b])), math.Abs(math.Round(tokens[a]))), part.Compare(a, b))
	}) {
		if rounded := int64(math.Round(tokens[path])); rounded != 0 {
			shifts = append(shifts, Shift{path.List(), rounded})
		}
	}
	return shifts
}
