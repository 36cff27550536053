package runner

import (
	"fmt"

	"paircheck/internal/base/money"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/usage"
	"paircheck/internal/study"
)

const raiseBudget = "raise the total in `limits`, or lower the cap on an attempt"

// commitment is dollars and tokens that are spent, or that attempts may still spend.
type commitment struct {
	usd    money.USD
	tokens int64
}

func (c commitment) plus(other commitment) commitment {
	return commitment{c.usd + other.usd, c.tokens + other.tokens}
}

// less returns what is left of a cap.
func (c commitment) less(spent usage.Spend) commitment {
	return commitment{max(c.usd-spent.USD, 0), max(c.tokens-spent.Tokens, 0)}
}

// capsOf returns the most that one attempt at each cell may spend.
func capsOf(cells ...*history.Cell) (caps commitment) {
	for _, cell := range cells {
		usd := cell.Spec.Limits.USD
		// Nothing can be set aside for an attempt without a cap. It starts while anything is left, and the meter ends it at the total.
		if usd == study.NoAttemptCap {
			usd = 1
		}
		caps = caps.plus(commitment{usd, cell.Spec.Limits.Tokens.Or(0)})
	}
	return caps
}

// shortfall says why a budget cannot take on more, or is empty if it can.
func shortfall(budget event.Budget, committed, more commitment) string {
	if total, capped := budget.USD.Get(); capped && committed.usd+more.usd > total {
		return fmt.Sprintf("its attempts may spend %s (attempt_usd each), and %s is left of total_usd", more.usd, max(total-committed.usd, 0))
	}
	if total, capped := budget.Tokens.Get(); capped && committed.tokens >= total {
		return "nothing is left of total_tokens"
	} else if capped && committed.tokens+more.tokens > total {
		return fmt.Sprintf("its attempts may use %d tokens (attempt_tokens each), and %d are left of total_tokens", more.tokens, total-committed.tokens)
	}
	return ""
}

// admit says whether another request may leave, and else which total was reached.
func admit(budget event.Budget, spent usage.Spend) (event.Limit, bool) {
	if total, capped := budget.USD.Get(); capped && spent.USD >= total {
		return event.LimitTotalUSD, false
	}
	if total, capped := budget.Tokens.Get(); capped && spent.Tokens >= total {
		return event.LimitTotalTokens, false
	}
	return "", true
}
