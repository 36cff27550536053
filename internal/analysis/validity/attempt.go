// Package validity decides what recorded attempts prove, on each of the two axes: outcome and spend.
package validity

import (
	"cmp"
	"fmt"
	"slices"

	"paircheck/internal/analysis/method"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/manifest"
)

// Solved reports whether the checker passed. How the agent ended does not matter.
func Solved(attempt *history.Attempt) bool {
	return attempt.Receipt.Check != nil && attempt.Receipt.Check.ExitCode == opt.Of(0)
}

// Reasons returns everything that is wrong with a finished attempt.
func Reasons(m *manifest.Manifest, attempt *history.Attempt) []cell.Reason {
	return method.Of(m.Analysis).Counted(allReasons(m, attempt))
}

func allReasons(m *manifest.Manifest, attempt *history.Attempt) []cell.Reason {
	receipt := attempt.Receipt
	switch {
	case receipt.Ending == event.LaunchFailed:
		return []cell.Reason{cell.LaunchFailed}
	case receipt.Ending == event.Interrupted:
		return []cell.Reason{cell.Interrupted}
	case cutByBudget(receipt):
		return []cell.Reason{cell.Interrupted.With(string(receipt.Limit))}
	}
	var reasons []cell.Reason
	if attempt.Cell.Arm.MeterOff {
		reasons = unmeteredReasons(attempt)
	} else {
		reasons = meteredReasons(m, attempt)
	}
	reasons = append(reasons, selfReportReasons(receipt)...)
	check := receipt.Check
	unjudged := check == nil || check.NoOutcome || event.CannotJudge(check.ExitCode) && event.CannotJudge(check.Untouched)
	if unjudged && !attempt.Cell.IsCanary() {
		reasons = append(reasons, cell.CheckerFault)
	}
	if m.Analysis.Metric.Info().Priced && attempt.Spend.Unpriced {
		unpriced := attempt.Cell.Spec.Bound()
		if at := slices.IndexFunc(attempt.Exchanges, func(e history.Exchange) bool { return e.Spend.Unpriced }); at >= 0 {
			unpriced = cmp.Or(attempt.Exchanges[at].Reply.Model, attempt.Exchanges[at].Request.Model)
		}
		reasons = append(reasons, cell.Unpriced.With(string(unpriced)))
	}
	return reasons
}

func meteredReasons(m *manifest.Manifest, attempt *history.Attempt) []cell.Reason {
	generating := slices.DeleteFunc(slices.Clone(attempt.Exchanges), func(e history.Exchange) bool { return !e.Request.Generates })
	answered := slices.DeleteFunc(slices.Clone(generating), func(e history.Exchange) bool { return !begun(e) })
	reasons := providerReasons(generating, Solved(attempt))
	if len(answered) == 0 {
		reasons = append(reasons, cell.ZeroWork)
	} else {
		reasons = append(reasons, bindingReasons(attempt, answered)...)
	}
	// No gateway stands in front of the rehearsal provider.
	if attempt.Cell.Arm.Route != nil && len(answered) > 0 && !m.Rehearsal {
		reasons = append(reasons, routeReasons(attempt, answered)...)
	}
	if slices.ContainsFunc(generating, UsageMissing) {
		reasons = append(reasons, cell.UsageMissing)
	}
	if overReported(attempt) {
		reasons = append(reasons, cell.UsageUnmetered)
	}
	return reasons
}

// cutByBudget is the study running out of money, which says nothing about the arm that happened to be running.
func cutByBudget(receipt *event.Receipt) bool {
	return receipt.Limit == event.LimitTotalUSD || receipt.Limit == event.LimitTotalTokens
}

func providerReasons(generating []history.Exchange, solved bool) []cell.Reason {
	var reasons []cell.Reason
	last := map[event.Role]history.Exchange{}
	for _, exchange := range generating {
		last[exchange.Request.Role] = exchange
		if outcome(exchange) == event.Refused {
			reasons = appendNew(reasons, cell.ProviderRefused)
		} else if outcome(exchange) == event.Stalled {
			reasons = appendNew(reasons, cell.Stall)
		}
	}
	// A failed request is no fault if a later one succeeded. Nor is a failed side call, if there was a main loop.
	if _, hadMain := last[event.Main]; hadMain {
		delete(last, event.Side)
	}
	for _, exchange := range last {
		// A broken last reply cannot have cost a solved task its outcome, only its usage.
		if outcome(exchange) == event.Unavailable || outcome(exchange) == event.Cut && !solved {
			reasons = appendNew(reasons, cell.ProviderUnavailable)
		}
	}
	return reasons
}

// outcome treats a request whose end was never recorded as abandoned.
func outcome(exchange history.Exchange) event.Outcome {
	if exchange.Reply == nil {
		return event.Abandoned
	}
	return exchange.Reply.Outcome
}

// begun reports whether a model began to answer.
func begun(exchange history.Exchange) bool {
	return mayBeBilled(exchange) && exchange.Reply != nil && exchange.Reply.Status/100 == 2
}

func mayBeBilled(exchange history.Exchange) bool {
	return !slices.Contains([]event.Outcome{event.Rejected, event.Refused, event.Unavailable}, outcome(exchange))
}

// UsageMissing reports whether a request may have cost more than was recorded.
func UsageMissing(exchange history.Exchange) bool {
	return exchange.Request.Generates && mayBeBilled(exchange) && (exchange.Reply == nil || !exchange.Reply.FinalUsage)
}

func appendNew(reasons []cell.Reason, more ...cell.Reason) []cell.Reason {
	for _, reason := range more {
		if !slices.Contains(reasons, reason) {
			reasons = append(reasons, reason)
		}
	}
	return reasons
}

// Ending says in a few words how an attempt ended, if not by the agent's finishing in good order.
func Ending(receipt *event.Receipt) string {
	switch code := receipt.ExitCode.Or(0); {
	case receipt.Limit != "":
		return "the " + string(receipt.Limit) + " limit"
	case receipt.SelfReport.TurnLimit:
		return "the max_turns limit"
	case receipt.Ending == event.TimedOut:
		return "timeout"
	case receipt.Ending == event.Exited && code != 0:
		return fmt.Sprintf("exit status %d", code)
	case receipt.Check != nil && !receipt.Check.ExitCode.Known():
		return "the checker's timeout"
	}
	return ""
}
