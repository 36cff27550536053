package event

import (
	"paircheck/internal/base/label"
	"paircheck/internal/evidence/usage"
)

// SelfReport is what an agent's own output says about an attempt: a cross-check on the meter.
type SelfReport struct {
	// Contradiction names the first way in which the output contradicts itself, such as "not_json".
	Contradiction label.Label `json:"contradiction,omitzero"`
	// Version is the one that the agent gives for itself, if it does.
	Version label.Label `json:"version,omitzero"`
	// Usage is the agent's own count in disjoint classes, by model where it names them. It is empty if it gave none.
	Usage []usage.Usage `json:"usage,omitempty"`
	// Hooks counts hook runs by the name of their event, such as "PreToolUse".
	Hooks map[label.Label]HookRuns `json:"hooks,omitempty"`
	// Tools counts tool calls by the tool's name.
	Tools map[label.Label]int `json:"tools,omitempty"`
	// TurnLimit says that the agent stopped at the arm's max_turns.
	TurnLimit bool `json:"turn_limit,omitzero"`
}

// HookRuns counts the runs of one event's hooks by how they ended. One cut short by a kill is in none.
type HookRuns struct {
	Passed int `json:"passed,omitzero"`
	// Blocked is a hook that refused something on purpose.
	Blocked int `json:"blocked,omitzero"`
	// Broken is one that failed, ran out of time, or whose start and end do not pair up.
	Broken int `json:"broken,omitzero"`
}
