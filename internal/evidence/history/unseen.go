package history

import (
	"slices"

	"paircheck/internal/base/label"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/evidence/model"
	"paircheck/internal/evidence/price"
	"paircheck/internal/evidence/usage"
)

// Committed returns all that counts against the study's totals.
func (r *Run) Committed() usage.Spend { return r.Spent.Add(r.Unseen) }

// closeAccount counts what an attempt may have cost beyond its replies, now that its agent has ended.
func (r *Run) closeAccount(attempt *Attempt, receipt *event.Receipt) {
	reported, cautious := r.selfReported(attempt.Cell, receipt)
	if limits := attempt.Cell.Spec.Limits; attempt.Cell.Arm.MeterOff {
		attempt.Spend, r.Spent = reported, r.Spent.Add(reported)
		// An agent that is cut short prints no total, so its caps stand in.
		finished := receipt.Ending == event.Quiet || receipt.Ending == event.Exited && receipt.ExitCode.Or(0) <= event.Signalled
		if receipt.Ending != event.LaunchFailed && (!finished || reported.Tokens == 0) {
			cautious = cautious.Max(usage.Spend{USD: limits.USD.Or(0), Tokens: limits.Tokens.Or(0)})
		}
		attempt.Unmetered = cautious.Beyond(reported)
	} else if OverReported(attempt, reported.Tokens) {
		attempt.Unmetered = cautious.Beyond(attempt.Spend)
	}
	r.Unseen = r.Unseen.Add(attempt.Unmetered).Add(unanswered(attempt.Exchanges))
}

// OverReported reports whether an agent that counts so many tokens knows of spend that the meter never saw.
// Claude Code adds a token of its own for each stream that was cut, hence the allowance. Behind a proxy, an agent is told
// whatever the proxy likes.
func OverReported(attempt *Attempt, tokens int64) bool {
	return !attempt.Cell.Arm.Proxy && tokens > attempt.Spend.Tokens+int64(len(attempt.Exchanges))
}

// selfReported prices an agent's own totals. They are no one request's, so long-context rates cannot apply.
func (r *Run) selfReported(cell *Cell, receipt *event.Receipt) (spend, cautious usage.Spend) {
	if len(receipt.SelfReport.Usage) == 0 {
		return spend, cautious
	}
	model, totals := cell.Spec.Bound(), event.Reply{Usage: receipt.SelfReport.Usage}
	spend = r.flatPrices.Spend(model, totals)
	cautious = spend
	if spend.Unpriced && r.flatPrices.Has(model) {
		cautious.USD = r.flatPrices.Cautious(model, totals)
	}
	return spend, cautious
}

func withoutBands(prices price.Table) price.Table {
	flat := price.Table{}
	for name, rates := range prices {
		rates.LongContext = nil
		flat[name] = rates
	}
	return flat
}

func unanswered(exchanges []Exchange) (estimate usage.Spend) {
	for _, exchange := range exchanges {
		if exchange.Reply == nil {
			estimate = estimate.Add(exchange.Request.Estimate)
		}
	}
	return estimate
}

// Unknown returns a cautious estimate of what the request was billed for beyond its recorded usage.
func (e Exchange) Unknown() usage.Spend {
	if e.Reply == nil {
		return e.Request.Estimate
	}
	return e.Reply.Unknown
}

// Unknown is Exchange.Unknown for all the attempt's requests.
func (a *Attempt) Unknown() (sum usage.Spend) {
	for _, exchange := range a.Exchanges {
		sum = sum.Add(exchange.Unknown())
	}
	return sum
}

// Repriced returns Spent and Unseen as a corrected study sees them, since the correction is often a price or a name.
// What still has no price is left to its estimate, so that the new run has a total in dollars.
func (r *Run) Repriced(corrected manifest.Manifest) (spent, unseen usage.Spend) {
	spent, unseen = r.Spent, r.Unseen
	spent.Unpriced = r.Manifest.Superseded.Unpriced
	prices := corrected.Prices.Table()
	for _, attempt := range r.Attempts {
		var servedAs []label.Label
		if at := slices.IndexFunc(corrected.Arms, func(arm manifest.Arm) bool { return arm.Name == attempt.Cell.Arm.Name }); at >= 0 {
			servedAs = corrected.Arms[at].ServedAs
		}
		for _, exchange := range attempt.Exchanges {
			if !exchange.Spend.Unpriced {
				continue
			}
			reply := *exchange.Reply
			reply.AsAsked = model.IsAlias(exchange.Request.Model, reply.Model, servedAs)
			now := prices.Spend(exchange.Request.Model, reply)
			if !now.Unpriced {
				spent.USD, unseen.USD = spent.USD+now.USD-exchange.Spend.USD, unseen.USD-reply.Underpriced
			}
			spent.Unpriced = spent.Unpriced || now.Unpriced && reply.Underpriced == 0
		}
	}
	return spent, unseen
}
