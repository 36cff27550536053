package reconcile

import (
	"cmp"
	"slices"
	"time"

	"paircheck/internal/analysis/validity"
	"paircheck/internal/base/label"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/model"
	"paircheck/internal/evidence/usage"
)

// request is one that a provider may have billed.
type request struct {
	start, end time.Time
	charges    []event.Charge
	// partial says that the provider may have counted more than the meter saw.
	partial           bool
	unpriced, unsplit bool
}

// requestsTo includes those of gates, canaries, lost attempts and invalid cells. A subscription's are on no bill.
func requestsTo(provider label.Label, run *history.Run) (requests []request) {
	for _, gateRun := range run.GateRuns {
		if arm := run.Manifest.Arms[run.Manifest.Gates[gateRun.Index].Arms[0]]; label.Label(arm.Provider.API) == provider {
			for _, exchange := range gateRun.Exchanges {
				requests = append(requests, requestOf(exchange, run))
			}
		}
	}
	for _, attempt := range run.Attempts {
		if arm := attempt.Cell.Arm; label.Label(arm.Provider.API) != provider || arm.Login != "" {
			continue
		}
		for _, exchange := range attempt.Exchanges {
			if exchange.Request.Generates {
				requests = append(requests, requestOf(exchange, run))
			}
		}
	}
	return requests
}

func requestOf(exchange history.Exchange, run *history.Run) request {
	asked, reply := exchange.Request.Model, exchange.Reply
	r := request{start: exchange.Time, end: exchange.Time, partial: validity.UsageMissing(exchange), unpriced: exchange.Spend.Unpriced}
	if reply == nil {
		r.charges = []event.Charge{{Item: model.Family(asked)}}
		return r
	}
	r.end = r.start.Add(time.Duration(reply.Millis) * time.Millisecond)
	spend := func(pass usage.Usage) usage.Spend {
		return run.Prices().Spend(asked, event.Reply{Model: reply.Model, Usage: []usage.Usage{pass}})
	}
	for _, pass := range reply.Usage {
		// Providers bill searches on a line of their own.
		tokensOnly := pass
		tokensOnly.Searches = 0
		charge := event.Charge{
			Item:  model.Family(cmp.Or(pass.Model, reply.Model, asked)),
			Input: pass.Input, CacheRead: pass.CacheRead, CacheWrite: pass.CacheWrite(), Output: pass.Output,
			USD: spend(tokensOnly).USD,
		}
		r.charges, r.unsplit = append(r.charges, charge), r.unsplit || pass.Unsplit
		if pass.Searches > 0 {
			r.charges = append(r.charges, event.Charge{Item: event.ItemSearch, USD: spend(pass).USD - charge.USD})
		}
	}
	return r
}

// span needs at least one request.
func span(requests []request) (first, last time.Time) {
	return slices.MinFunc(requests, func(a, b request) int { return a.start.Compare(b.start) }).start,
		slices.MaxFunc(requests, func(a, b request) int { return a.end.Compare(b.end) }).end
}

func modelsOf(requests []request) map[label.Label]bool {
	models := map[label.Label]bool{}
	for _, r := range requests {
		for _, charge := range r.charges {
			if charge.Item != event.ItemSearch {
				models[charge.Item] = true
			}
		}
	}
	return models
}

// Trim returns the part of an export that bears on the run, and whether the run used that provider.
// It drops other times and the names of other models, which a shared ledger must not disclose.
func Trim(run *history.Run, export event.Export) (event.Export, bool) {
	requests := requestsTo(export.Provider, run)
	if len(requests) == 0 {
		return export, false
	}
	first, last := span(requests)
	first, last = first.Add(-slack), last.Add(slack)
	models, given := modelsOf(requests), export.Buckets
	export.Buckets = nil
	for _, bucket := range given {
		if !bucket.End.After(first) || bucket.Start.After(last) {
			continue
		}
		bucket.Charges = slices.Clone(bucket.Charges)
		for i := range bucket.Charges {
			item := &bucket.Charges[i].Item
			if family := model.Family(*item); models[family] {
				*item = family
			} else if *item != event.ItemUngrouped && *item != event.ItemSearch {
				*item = event.ItemOther
			}
		}
		export.Buckets = append(export.Buckets, bucket)
	}
	return export, true
}
