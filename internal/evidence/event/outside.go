package event

import "paircheck/internal/evidence/usage"

// Outside is what an arm's own tools reported about work that the meter cannot see.
type Outside struct {
	Spent     usage.Amount `json:"spent,omitzero"`
	Measures  Measures     `json:"measures,omitempty"`
	Malformed bool         `json:"malformed,omitzero"`
}

// Diagnostic names a figure that is shown, and never counted as a saving.
type Diagnostic string

// The diagnostics.
const (
	BytesBefore Diagnostic = "bytes_before"
	BytesAfter  Diagnostic = "bytes_after"
	Latency     Diagnostic = "latency_ms"
	PeakMemory  Diagnostic = "peak_memory_mb"
	Quality     Diagnostic = "quality"
)

// Measure sums up the values given for one diagnostic.
type Measure struct {
	Count int     `json:"count"`
	Sum   float64 `json:"sum"`
	Most  float64 `json:"most"`
}

// Measures holds the diagnostics that were given.
type Measures map[Diagnostic]Measure

// With adds to the measures in place, and returns them as append does.
func (m Measures) With(name Diagnostic, more Measure) Measures {
	if m == nil {
		m = Measures{}
	}
	old := m[name]
	m[name] = Measure{old.Count + more.Count, old.Sum + more.Sum, max(old.Most, more.Most)}
	return m
}
