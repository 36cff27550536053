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
	reasons := method.Of(m.Analysis).Counted(allReasons(m, attempt))
	if attempt.SetAside && !Lost(reasons) {
		return []cell.Reason{cell.SetAside}
	}
	return reasons
}

// Kept reports whether an attempt has ended, and was neither lost nor set aside.
func Kept(m *manifest.Manifest, attempt *history.Attempt) bool {
	return attempt.Receipt != nil && !Lost(Reasons(m, attempt))
}

func allReasons(m *manifest.Manifest, attempt *history.Attempt) []cell.Reason {
	receipt, rules := attempt.Receipt, method.Of(m.Analysis)
	if ended := outsideEnding(rules, attempt); ended != "" {
		return []cell.Reason{ended}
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
	// These may do no harm, so an attempt that came through them stands.
	if doubt := outsideDoubt(rules, attempt); doubt != "" && (failed(attempt) || cell.StatusOf(reasons) == cell.Invalid) {
		return []cell.Reason{doubt}
	}
	return reasons
}

// without copies only if it drops something, since a report judges each attempt many times. Its result must not be changed.
func without(exchanges []history.Exchange, drop func(history.Exchange) bool) []history.Exchange {
	if !slices.ContainsFunc(exchanges, drop) {
		return exchanges
	}
	return slices.DeleteFunc(slices.Clone(exchanges), drop)
}

func meteredReasons(m *manifest.Manifest, attempt *history.Attempt) []cell.Reason {
	generating := without(attempt.Exchanges, func(e history.Exchange) bool { return !e.Request.Generates })
	answered := without(generating, func(e history.Exchange) bool { return !begun(e) })
	rules := method.Of(m.Analysis)
	reasons := providerReasons(generating, Solved(attempt))
	if rules.OutsideFaults {
		reasons = withLateFailures(reasons, attempt, generating)
	}
	if len(answered) == 0 {
		reasons = append(reasons, cell.ZeroWork)
	} else {
		reasons = append(reasons, bindingReasons(attempt, answered)...)
	}
	// No gateway stands in front of the rehearsal provider.
	if attempt.Cell.Arm.Route != nil && len(answered) > 0 && !m.Rehearsal {
		reasons = append(reasons, routeReasons(attempt, answered)...)
	}
	if slices.ContainsFunc(generating, UsageMissing) && (!rules.BoundsCutReplies || !bounded(generating)) {
		reasons = append(reasons, cell.UsageMissing)
	}
	if history.OverReported(attempt, selfReported(attempt).Or(0)) {
		reasons = append(reasons, cell.UsageUnmetered)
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
	return outcome(exchange).MayBeBilled() && exchange.Reply != nil && exchange.Reply.Status/100 == 2
}

// UsageMissing reports whether a request may have cost more than was recorded.
func UsageMissing(exchange history.Exchange) bool {
	return exchange.Request.Generates && outcome(exchange).MayBeBilled() && (exchange.Reply == nil || !exchange.Reply.FinalUsage)
}

// bounded reports whether each reply that lacks its usage was cut short and has an estimate, and at least as many are whole.
func bounded(generating []history.Exchange) bool {
	spare := 0
	for _, exchange := range generating {
		switch {
		case !outcome(exchange).MayBeBilled():
		case !UsageMissing(exchange):
			spare++
		case outcome(exchange) == event.Answered || exchange.Unknown().Tokens == 0:
			return false
		default:
			spare--
		}
	}
	return spare >= 0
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
