package agent

import "paircheck/internal/evidence/event"

// Reader follows an agent's standard output.
type Reader interface {
	// Line takes each line with its newline, which only a last, unfinished line lacks. It must not keep the slice.
	Line(line []byte)
	// Resting reports whether the agent has printed its result and has no subagent at work.
	Resting() bool
	// SelfReport returns what the output came to.
	SelfReport(End) event.SelfReport
}

// End is how an agent's process ended.
type End struct {
	// Clean is an exit with status 0, of the agent's own accord.
	Clean bool
	// Killed is an end by a signal, ours or another's, which may have cut a line or a hook short.
	Killed bool
}

// Opaque is the reader for an agent whose output means nothing to paircheck.
type Opaque struct{}

// Line ignores the line.
func (Opaque) Line([]byte) {}

// Resting is always false: the agent is done when it exits.
func (Opaque) Resting() bool { return false }

// SelfReport is empty.
func (Opaque) SelfReport(End) event.SelfReport { return event.SelfReport{} }
