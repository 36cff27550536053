package manifest

import (
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/metric"
)

// Scope says what a verdict is about.
type Scope string

const (
	ScopeTasks Scope = "tasks" // tasks like these: the task is the unit
	ScopeSuite Scope = "suite" // this exact suite: only the noise between runs counts
)

// Design says in what order a study runs, and when it ends.
type Design string

const (
	Fixed      Design = "fixed"      // task after task, to the end of the schedule
	Sequential Design = "sequential" // every task once before any twice, until it is decided or its budget is spent
)

// Question is what a candidate must show to be adopted.
type Question string

const (
	Saving  Question = "saving"   // it spends less, and success is within the margin
	Better  Question = "better"   // it solves more, and spend is within the spend margin if there is one
	NoWorse Question = "no_worse" // both are within their margins
)

func Scopes() []Scope       { return []Scope{ScopeTasks, ScopeSuite} }
func Designs() []Design     { return []Design{Fixed, Sequential} }
func Questions() []Question { return []Question{Saving, Better, NoWorse} }

const (
	DefaultMargin = 0.10
	MaxMargin     = 0.20
	// DefaultSpendMargin is that of NoWorse.
	DefaultSpendMargin = 0.10
	MaxSpendMargin     = 10
)

// Method is a version of the rules for validity, estimates and claims. Package method has the rules.
type Method int

const (
	// FirstMethod is that of the first release, whose manifests name none.
	FirstMethod Method = 1
	// LatestMethod judges new runs, and results from elsewhere.
	LatestMethod Method = 2
)

// Analysis is what is decided before the run and frozen in the manifest.
type Analysis struct {
	Metric metric.Metric `json:"metric"`
	Scope  Scope         `json:"scope"`
	// Margin is how much lower the candidate's success rate may be: 0.10 is 10 points.
	Margin float64 `json:"margin"`
	// Looks lets the run stop after half or three quarters of its tasks.
	Looks bool `json:"looks"`
	// Review makes a blinded review of the outputs a condition of any claim.
	Review bool `json:"review"`
	// Method names the rules that judge the run.
	Method   Method   `json:"method,omitzero"`
	Design   Design   `json:"design,omitzero"`
	Question Question `json:"question,omitzero"`
	// SpendMargin is how much more a solved task may cost: 0.10 is 10%. Saving has none, and Better need not.
	SpendMargin opt.Value[float64] `json:"spend_margin,omitzero"`
}

// Asking returns the analysis with a question, and with the spend margin that it has by default.
func (a Analysis) Asking(question Question) Analysis {
	a.Question = question
	if question == NoWorse {
		a.SpendMargin = opt.Of(a.SpendMargin.Or(DefaultSpendMargin))
	}
	return a
}

// AskingInstead is Asking, but a spend margin that was meant for another question is not kept.
func (a Analysis) AskingInstead(question Question) Analysis {
	if question != a.Question {
		a.SpendMargin = opt.Value[float64]{}
	}
	return a.Asking(question)
}

func DefaultAnalysis() Analysis {
	return Analysis{Metric: metric.USD, Scope: ScopeTasks, Margin: DefaultMargin, Method: LatestMethod, Design: Fixed, Question: Saving}
}

// Outside is what an arm declares about spend that the meter cannot see. It is empty if it says nothing.
type Outside string

const (
	OutsideNone     Outside = "none"
	OutsideReported Outside = "reported"
)
