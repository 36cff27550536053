package report

import (
	"fmt"
	"strings"

	"paircheck/internal/analysis/validity"
	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
	"paircheck/internal/base/phrase"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/price"
	"paircheck/internal/evidence/usage"
)

// UnknownSpend is what may have been billed beyond what was spent.
type UnknownSpend struct {
	// Requests counts those that lack their final usage, or of which a failed try may have been billed.
	Requests int `json:"requests"`
	// Amount is a cautious estimate. It is unknown if a request has none, as in a run of the first release.
	usage.Amount
}

// GatewayCost sets what a gateway says that it charged an arm beside our price, for the replies that state it.
type GatewayCost struct {
	Arm     string               `json:"arm"`
	Replies int                  `json:"replies"`
	Charged money.USD            `json:"charged_usd"`
	Ours    opt.Value[money.USD] `json:"our_usd"`
	Differs bool                 `json:"differs"`
}

func unknownOf(run *history.Run) UnknownSpend {
	var unknown UnknownSpend
	sum := run.Manifest.SupersededUnseen
	estimated := true
	add := func(exchanges []history.Exchange) {
		for _, exchange := range exchanges {
			if validity.UsageMissing(exchange) || exchange.Unknown() != (usage.Spend{}) {
				unknown.Requests++
				estimated = estimated && exchange.Unknown() != usage.Spend{}
			}
			sum = sum.Add(exchange.Unknown())
			if exchange.Spend.Unpriced {
				sum.USD += exchange.Reply.Underpriced
			}
		}
	}
	for _, gate := range run.GateRuns {
		add(gate.Exchanges)
	}
	for _, attempt := range run.Attempts {
		add(attempt.Exchanges)
		sum = sum.Add(attempt.Unmetered)
	}
	if estimated {
		unknown.Tokens = opt.Of(sum.Tokens)
	}
	// Without a price, tokens have no estimate in dollars.
	if estimated && (sum.USD > 0 || sum.Tokens == 0 && !run.Spent.Unpriced) {
		unknown.USD = opt.Of(sum.USD)
	}
	return unknown
}

func gatewayCostsOf(run *history.Run) (costs []GatewayCost) {
	for _, arm := range run.Manifest.Arms {
		cost, ours := GatewayCost{Arm: arm.Name}, usage.Spend{}
		for _, attempt := range run.Attempts {
			for _, exchange := range attempt.Exchanges {
				if attempt.Cell.Arm.Name == arm.Name && exchange.Reply != nil && exchange.Reply.Charged.Known() {
					cost.Replies, cost.Charged, ours = cost.Replies+1, cost.Charged+exchange.Reply.Charged.Or(0), ours.Add(exchange.Spend)
				}
			}
		}
		if cost.Replies > 0 {
			cost.Ours, cost.Differs = ours.Dollars(), !ours.Unpriced && price.Differ(ours.USD, cost.Charged)
			costs = append(costs, cost)
		}
	}
	return costs
}

// spendNotes says where what was spent is not the whole bill, or is more than the study allowed.
func spendNotes(run *history.Run, in Input) (notes []string) {
	budget, spent := run.Session.Budget, run.Spent
	if total, capped := budget.USD.Get(); capped && spent.USD > total {
		notes = append(notes, fmt.Sprintf("The run passed its total_usd of %s by %s.", total, spent.USD-total))
	}
	if total, capped := budget.Tokens.Get(); capped && spent.Tokens > total {
		notes = append(notes, fmt.Sprintf("The run passed its total_tokens of %s by %s.", Whole(total), Whole(spent.Tokens-total)))
	}
	if unknown := in.Unknown.Or(UnknownSpend{}); unknown.Tokens.Or(0) > 0 || unknown.USD.Or(0) > 0 {
		_, within := budget.Admits(spent.Add(usage.Spend{Tokens: unknown.Tokens.Or(0), USD: unknown.USD.Or(0)}))
		_, withinWithout := budget.Admits(spent)
		notes = append(notes, "Some spend is unknown. At a cautious estimate it is "+describeUnknown(unknown.Amount)+" more, which counts against the caps"+
			phrase.When(withinWithout && !within, " and may have passed the total")+".")
	}
	for _, cost := range in.GatewayCosts {
		if cost.Differs {
			notes = append(notes, fmt.Sprintf("Warning: the gateway of %s says that it charged %s for %s, and at the study's prices they cost %s. Check `prices`.",
				cost.Arm, cost.Charged, phrase.Count(cost.Replies, "reply"), Dollars(cost.Ours)))
		}
	}
	return notes
}

func describeUnknown(amount usage.Amount) string {
	var parts []string
	if tokens := amount.Tokens.Or(0); tokens > 0 {
		parts = append(parts, Whole(tokens)+" tokens")
	}
	if usd := amount.USD.Or(0); usd > 0 {
		parts = append(parts, usd.String())
	}
	return strings.Join(parts, " and ")
}
