package profile

import "time"

// Arm is one account of a profile: an arm of a run, or an agent's logs.
type Arm struct {
	Name string
	Unit Unit
	// From and To are the times of its first and last request, if they are known.
	From, To time.Time
	// Remainder says that it is a small rest of the arm before it, and no ground for advice.
	Remainder bool
	*Account
}

// Unit is what an account's Units counts.
type Unit string

const (
	Attempt Unit = "attempt"
	Session Unit = "session"
	GateRun Unit = "gate run"
)
