package manifest

import "paircheck/internal/evidence/metric"

// Scope says what a verdict is about.
type Scope string

const (
	ScopeTasks Scope = "tasks" // tasks like these: the task is the unit
	ScopeSuite Scope = "suite" // this exact suite: only the noise between runs counts
)

const (
	DefaultMargin = 0.10
	MaxMargin     = 0.20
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
	Method Method `json:"method,omitzero"`
}

func DefaultAnalysis() Analysis {
	return Analysis{Metric: metric.USD, Scope: ScopeTasks, Margin: DefaultMargin, Method: LatestMethod}
}

// Outside is what an arm declares about spend that the meter cannot see. It is empty if it says nothing.
type Outside string

const (
	OutsideNone     Outside = "none"
	OutsideReported Outside = "reported"
)
