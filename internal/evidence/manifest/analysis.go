package manifest

import "paircheck/internal/evidence/metric"

// Scope says what a verdict is about.
type Scope string

// The scopes.
const (
	ScopeTasks Scope = "tasks" // tasks like these: the task is the unit
	ScopeSuite Scope = "suite" // this exact suite: only the noise between runs counts
)

// The default and the largest margin.
const (
	DefaultMargin = 0.10
	MaxMargin     = 0.20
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
}

// Outside is what an arm declares about spend that the meter cannot see. It is empty if it says nothing.
type Outside string

// The declarations.
const (
	OutsideNone     Outside = "none"
	OutsideReported Outside = "reported"
)
