package testrun

import (
	"slices"

	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/event"
)

const (
	// RequiredFile lies beside the check, and holds a Required.
	RequiredFile = "required.json"
	Schema       = "paircheck.required.v1"
)

// Required is what a run of the tests must show.
type Required struct {
	Schema string `json:"schema"`
	// ExitZero is false where other tests fail even after the solution.
	ExitZero bool `json:"exit_zero"`
	// TurnGreen pass only after the solution, and StayGreen before it too.
	TurnGreen []string `json:"turn_green"`
	StayGreen []string `json:"stay_green"`
}

// Missing returns the required tests that did not pass.
func (r Required) Missing(results Results) []string {
	return slices.DeleteFunc(slices.Concat(r.TurnGreen, r.StayGreen), func(name string) bool { return results[name] == Passed })
}

// Status returns the check's exit status, given the runner's.
func (r Required) Status(runner int, results Results) int {
	switch status := opt.Of(runner); {
	// A runner that was killed or could not start says nothing of the work, so an attempt must see that status.
	case event.Killed(status), event.CannotJudge(status) && len(results) == 0:
		return runner
	case r.ExitZero && runner != 0, len(r.Missing(results)) > 0:
		return 1
	}
	return 0
}
