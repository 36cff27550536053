package validity

import (
	"slices"
	"time"

	"paircheck/internal/analysis/method"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/model"
	"paircheck/internal/evidence/usage"
)

// This file asks of each way in which an attempt ends whether something other than the agent caused it.

// Lost reports whether an outside event cost the attempt, so that it is replaced rather than counted.
func Lost(reasons []cell.Reason) bool { return LostTo(reasons) != "" }

// LostTo returns the first of the reasons that is an outside event, if one is.
func LostTo(reasons []cell.Reason) cell.Reason {
	for _, reason := range reasons {
		if slices.Contains([]cell.Reason{cell.Interrupted, cell.LaunchFailed, cell.Stall, cell.ProviderUnavailable, cell.ProviderRefused, cell.SetAside}, reason.Code()) {
			return reason
		}
	}
	return ""
}

// replacedFreely reports whether a loss uses up no replacement. One that hit the whole run, or came before any request,
// cannot depend on how the attempt was going.
func replacedFreely(attempt *history.Attempt, reasons []cell.Reason) bool {
	beforeAnyRequest := attempt.Receipt.Ending == event.Interrupted && len(attempt.Exchanges) == 0
	return attempt.Excused || beforeAnyRequest || cutByBudget(attempt.Receipt) || slices.Contains(reasons, cell.ProviderRefused)
}

// isInterruption reports whether a loss was the machine's or the user's doing, and not one that an agent brings on itself.
func isInterruption(reasons []cell.Reason) bool {
	return reasons[0].Code() == cell.Interrupted &&
		!slices.Contains([]cell.Reason{cell.AgentKilled, cell.UnknownSpend, cell.CheckerKilled}, reasons[0])
}

// outsideEnding returns what ended an attempt so that neither its outcome nor its spend means anything, if something did.
func outsideEnding(rules *method.Rules, attempt *history.Attempt) cell.Reason {
	switch receipt := attempt.Receipt; {
	case receipt.Ending == event.LaunchFailed:
		return cell.LaunchFailed
	case receipt.Ending == event.Interrupted:
		return cell.Interrupted.With(string(receipt.Fault))
	case cutByBudget(receipt):
		return cell.Interrupted.With(string(receipt.Limit))
	case rules.OutsideFaults && receipt.Ending == event.Exited && (receipt.ExitCode == opt.Of(event.KilledCode) || receipt.SelfReport.Interrupted):
		return cell.AgentKilled
	case receipt.Check != nil && receipt.Check.Void:
		return cell.Interrupted.With(string(receipt.Check.Reran))
	}
	return ""
}

// outsideDoubt returns what may be to blame if the attempt failed, if something is.
func outsideDoubt(rules *method.Rules, attempt *history.Attempt) cell.Reason {
	switch receipt := attempt.Receipt; {
	case receipt.Fault != "":
		return cell.Interrupted.With(string(receipt.Fault))
	// A wrapper script may end itself with one of these signals, along with its children.
	case rules.OutsideFaults && receipt.Ending == event.Exited && event.Killed(receipt.ExitCode):
		return cell.AgentKilled
	case !attempt.Cell.IsCanary() && cappedByEstimate(attempt):
		return cell.UnknownSpend
	}
	return ""
}

// failed is false for a canary, which has no outcome.
func failed(attempt *history.Attempt) bool { return !attempt.Cell.IsCanary() && !Solved(attempt) }

// cappedByEstimate reports whether an attempt was ended at a cap that its known spend had not reached.
func cappedByEstimate(attempt *history.Attempt) bool {
	known, estimated := attempt.Spend, false
	for _, exchange := range attempt.Exchanges {
		if reply := exchange.Reply; reply != nil {
			estimated = estimated || reply.Unseen() != usage.Spend{}
			known.USD += max(reply.Charged.Or(0)-exchange.Spend.USD, 0)
		}
	}
	limit, limits := attempt.Receipt.Limit, attempt.Cell.Spec.Limits
	return estimated && (limit == event.LimitAttemptUSD && known.USD < limits.USD.Most() ||
		limit == event.LimitAttemptTokens && known.Tokens < limits.Tokens.Or(0))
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

// withLateFailures adds the provider's failures from which an unsolved attempt never recovered, and names a gateway's page.
func withLateFailures(reasons []cell.Reason, attempt *history.Attempt, generating []history.Exchange) []cell.Reason {
	fromGateway := false
	for _, exchange := range generating {
		if exchange.Reply == nil || exchange.Reply.Outcome == event.Answered || recovered(exchange, generating) {
			continue
		}
		fromGateway = fromGateway || exchange.Reply.ErrorCode == event.GatewayPage
		if late := lateFailure(attempt, exchange, generating); late != "" && failed(attempt) && attempt.Receipt.Limit == "" {
			reasons = appendNew(reasons, late)
		}
	}
	if at := slices.Index(reasons, cell.ProviderUnavailable); at >= 0 && fromGateway {
		reasons[at] = cell.ProviderUnavailable.With(string(event.GatewayPage))
	}
	return reasons
}

// recovered reports whether the agent went on after a request had failed. After a helper's, any answer shows that.
func recovered(failure history.Exchange, generating []history.Exchange) bool {
	return slices.ContainsFunc(generating, func(later history.Exchange) bool {
		sameLoop := failure.Request.Role == event.Side || later.Request.Role == failure.Request.Role
		return later.Request.Number > failure.EndedAfter && outcome(later) == event.Answered && sameLoop
	})
}

func lateFailure(attempt *history.Attempt, failure history.Exchange, generating []history.Exchange) cell.Reason {
	const notFound = 404
	reply, receipt := failure.Reply, attempt.Receipt
	// An agent that ends in good order, with its own account of the work, did not need a title, say.
	if failure.Request.Role == event.Side && receipt.ExitCode.Or(0) == 0 && receipt.Ending != event.TimedOut && len(receipt.SelfReport.Usage) > 0 {
		return ""
	}
	// The arm's model is the study's choice, and not the agent's.
	modelVanished := reply.Status == notFound && (model.Matches(attempt.Cell.Spec.Bound(), failure.Request.Model) ||
		slices.ContainsFunc(generating, func(other history.Exchange) bool {
			return outcome(other) == event.Answered && other.Request.Model == failure.Request.Model && other.Request.Endpoint == failure.Request.Endpoint
		}))
	silence := time.Duration(reply.SilentMillis) * time.Millisecond
	switch {
	case reply.Outcome == event.Unavailable, reply.Outcome == event.Cut, modelVanished:
		return cell.ProviderUnavailable
	// The agent's time, or its patience, ran out before limits.stall did.
	case silence > 0 && silence >= time.Duration(attempt.Cell.Spec.Limits.Timeout)/4:
		return cell.Stall
	}
	return ""
}
