package contextguard

import "fmt"

// Outcome is the line that tells a terminal how the run went. Only what was measured goes by its plain name.
func (r Result) Outcome() string {
	status, tokens, cost := "FAIL", "tokens=unknown", "cost=unavailable"
	if total := r.Tokens.Total(); r.TokensMeasured {
		tokens = fmt.Sprintf("tokens=%d", total)
	} else if total != 0 {
		tokens = fmt.Sprintf("tokens_unmeasured=%d", total)
	}
	if r.Success {
		status = "ok"
	}
	switch {
	case r.CostMeasured():
		cost = fmt.Sprintf("cost=$%.4f", r.Cost.Dollars())
	case r.CostProvenance == ClientEstimate:
		cost = fmt.Sprintf("cost_estimate=$%.4f", r.Cost.Dollars())
	case r.Cost != 0:
		cost = fmt.Sprintf("cost_unmeasured=$%.4f", r.Cost.Dollars())
	}
	return fmt.Sprintf("%s %s %s wall_time=%.3fs %s", status, tokens, cost, r.WallSeconds, CleanText(r.Notes))
}
