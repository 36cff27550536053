package event

import (
	"bytes"

	"github.com/go-json-experiment/json"

	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/usage"
)

// Outside is what an arm's own tools reported about work that the meter cannot see.
type Outside struct {
	Spent     usage.Amount `json:"spent,omitzero"`
	Measures  Measures     `json:"measures,omitempty"`
	Malformed bool         `json:"malformed,omitzero"`
}

// Diagnostic names a figure that is shown, and never counted as a saving.
type Diagnostic string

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

// MaxOutsideBytes bounds a report.
const MaxOutsideBytes = 16 << 20

// outsideLine is one line of a report.
type outsideLine struct {
	usage.Amount
	BytesBefore opt.Value[float64] `json:"bytes_before"`
	BytesAfter  opt.Value[float64] `json:"bytes_after"`
	Latency     opt.Value[float64] `json:"latency_ms"`
	Memory      opt.Value[float64] `json:"peak_memory_mb"`
	Quality     opt.Value[float64] `json:"quality"`
}

func (r outsideLine) diagnostics() map[Diagnostic]opt.Value[float64] {
	return map[Diagnostic]opt.Value[float64]{
		BytesBefore: r.BytesBefore, BytesAfter: r.BytesAfter, Latency: r.Latency, PeakMemory: r.Memory, Quality: r.Quality,
	}
}

// Bounds on one line, far above any real figure, which keep sums from overflowing.
const (
	mostTokens = 1e10
	mostUSD    = 1000 * money.Dollar
	mostValue  = 1e15
)

// ReadOutside sums up a report of JSON lines. One line that is wrong voids it all: a part of the spend would pass for the whole.
// For the same reason, tokens or dollars are known only if every line that reports spend gives them.
func ReadOutside(data []byte) Outside {
	malformed := Outside{Malformed: true}
	if len(data) > MaxOutsideBytes {
		return malformed
	}
	var sum Outside
	spent := false
	for line := range bytes.Lines(data) {
		var r outsideLine
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		if json.Unmarshal(line, &r, json.RejectUnknownMembers(true)) != nil || !within(r.Tokens, mostTokens) || !within(r.USD, mostUSD) {
			return malformed
		}
		if r.Tokens.Known() || r.USD.Known() {
			if spent {
				r.Amount = r.Add(sum.Spent)
			}
			sum.Spent, spent = r.Amount, true
		}
		for name, measured := range r.diagnostics() {
			if value, known := measured.Get(); !within(measured, mostValue) {
				return malformed
			} else if known {
				sum.Measures = sum.Measures.With(name, Measure{Count: 1, Sum: value, Most: value})
			}
		}
	}
	if !within(sum.Spent.USD, 10*mostUSD) {
		return malformed
	}
	return sum
}

func within[T ~int64 | ~float64](value opt.Value[T], most T) bool {
	return value.Or(0) >= 0 && value.Or(0) <= most
}
