package history

import (
	"errors"
	"fmt"
	"slices"

	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/usage"
)

// GateRun is one session's run of one of the manifest's gates.
type GateRun struct {
	Index int
	// After counts the attempts that came before it.
	After     int
	Exchanges []Exchange
	Spend     usage.Spend
	// Result is nil while it runs, or if it was cut short.
	Result *event.GateResult
}

// Passed reports whether the gate ran to its end, and passed.
func (g *GateRun) Passed() bool { return g.Result != nil && g.Result.Verdict == event.GatePass }

// GatesPassed reports whether the latest session has passed every gate.
func (r *Run) GatesPassed() bool {
	for index := range r.Manifest.Gates {
		if gateRun := r.sessionGates[index]; gateRun == nil || !gateRun.Passed() {
			return false
		}
	}
	return true
}

func (r *Run) gate(e event.Event) (err error) {
	step := e.Gate
	if step.Index < 0 || step.Index >= len(r.Manifest.Gates) {
		return fmt.Errorf("the manifest has no gate %d", step.Index)
	}
	gateRun := r.sessionGates[step.Index]
	if gateRun == nil {
		gateRun = &GateRun{Index: step.Index, After: len(r.Attempts)}
		r.sessionGates[step.Index], r.GateRuns = gateRun, append(r.GateRuns, gateRun)
	}
	whose := fmt.Sprintf("gate %d", step.Index)
	switch {
	case gateRun.Result != nil:
		return fmt.Errorf("%s has already ended in this session", whose)
	case step.Request != nil:
		gateRun.Exchanges, err = withRequest(gateRun.Exchanges, e.Time, step.Request, whose)
	case step.Reply != nil:
		var spend usage.Spend
		spend, err = r.answer(gateRun.Exchanges, step.Reply, whose)
		gateRun.Spend = gateRun.Spend.Add(spend)
	case step.Result != nil && slices.Contains([]event.GateVerdict{event.GatePass, event.GateFail, event.GateInconclusive}, step.Result.Verdict):
		gateRun.Result = step.Result
	default:
		return errors.New("it is of no known kind")
	}
	return err
}
