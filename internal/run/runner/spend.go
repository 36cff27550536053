package runner

import (
	"cmp"
	"fmt"
	"slices"

	"paircheck/internal/base/money"
	"paircheck/internal/base/problem"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/price"
	"paircheck/internal/evidence/usage"
)

// maxUnmeasuredLead stops a study that would pay for its whole schedule and learn little of spend.
const maxUnmeasuredLead = 5

// requestCost sums up the requests of an arm's main loop.
type requestCost struct {
	total    usage.Spend
	requests int64
}

func (c *requestCost) add(attempt *history.Attempt) {
	for _, exchange := range attempt.Exchanges {
		if exchange.Request.Role == event.Main && exchange.Reply != nil && exchange.Reply.FinalUsage {
			c.total = c.total.Add(exchange.Spend).Add(usage.Spend{USD: exchange.Reply.Underpriced})
			c.requests++
		}
	}
}

func (c requestCost) mean() usage.Spend {
	requests := max(c.requests, 1)
	return usage.Spend{Tokens: c.total.Tokens / requests, USD: c.total.USD / money.USD(requests)}
}

// watchSpend stops a run whose attempts keep coming back without usable spend, and warns once of a gateway's other price.
func (s *session) watchSpend(health *health, attempt *history.Attempt, result Result) {
	if slices.ContainsFunc(result.Reasons, func(reason cell.Reason) bool { return reason.OnCostAxis() || reason == cell.UnknownSpend }) {
		health.unmeasured++
	} else if len(result.Reasons) == 0 {
		health.measured++
	}
	if lead := health.unmeasured - health.measured; lead <= 0 {
		health.unmeasured, health.measured = 0, 0
	} else if lead >= maxUnmeasuredLead {
		s.excuseLosses(health.streak.excusable())
		s.halt(event.StopInvalid, problem.New(
			fmt.Sprintf("%d of the last %d attempts of arm %q came back without usable spend (%s)", health.unmeasured, health.unmeasured+health.measured, result.Arm, result.Summary()),
			cmp.Or(result.Advice, "find out why before paying for more: have the provider report usage, or give the model its `prices`")))
	}
	for _, exchange := range attempt.Exchanges {
		if reply := exchange.Reply; reply != nil && reply.Charged.Known() && !exchange.Spend.Unpriced && !health.pricesDoubted &&
			price.Differ(exchange.Spend.USD, reply.Charged.Or(0)) {
			health.pricesDoubted = true
			s.observer.Notice(fmt.Sprintf("warning: the gateway of arm %q says that it charged %s for a reply that costs %s at the study's prices; check `prices`",
				result.Arm, reply.Charged.Or(0), exchange.Spend.USD))
		}
	}
}
