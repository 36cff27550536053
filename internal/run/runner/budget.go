package runner

import (
	"fmt"

	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/usage"
)

const raiseBudget = "raise the total in `limits`, or lower the cap on an attempt"

// capsOf returns the most that one attempt at each cell may spend.
func capsOf(cells ...*history.Cell) (caps usage.Spend) {
	for _, cell := range cells {
		// An attempt without a cap sets aside the smallest amount. So it starts while anything is left of the total.
		limits := cell.Spec.Limits
		caps = caps.Add(usage.Spend{USD: limits.USD.Or(1), Tokens: limits.Tokens.Or(0)})
	}
	return caps
}

// shortfall says why a budget cannot take on more, or is empty if it can.
func shortfall(budget event.Budget, committed, more usage.Spend) string {
	if total, capped := budget.USD.Get(); capped && committed.USD+more.USD > total {
		return fmt.Sprintf("its attempts may spend %s (attempt_usd each), and %s is left of total_usd", more.USD, max(total-committed.USD, 0))
	}
	if total, capped := budget.Tokens.Get(); capped && committed.Tokens >= total {
		return "nothing is left of total_tokens"
	} else if capped && committed.Tokens+more.Tokens > total {
		return fmt.Sprintf("its attempts may use %d tokens (attempt_tokens each), and %d are left of total_tokens", more.Tokens, total-committed.Tokens)
	}
	return ""
}
