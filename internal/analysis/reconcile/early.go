package reconcile

import (
	"fmt"
	"slices"
	"time"

	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
)

const (
	day = 24 * time.Hour
	// How long a provider is given to publish: usage after a request, and cost after the end of its day in UTC.
	usageLag, costLag = time.Hour, day
)

// Check compares exports that were saved at a time, and returns those to record. It leaves out one that lacks
// what the provider may not have published by then, since that says nothing about the ledger.
func Check(run *history.Run, given []event.Export, saved time.Time) (r Result, toRecord []event.Export) {
	r = Result{Schema: "paircheck.reconcile.v1", Matches: true, Tolerance: Tolerance}
	for _, export := range given {
		requests := requestsTo(export.Provider, run)
		c := compare(requests, export)
		due := completeAt(requests, export.Kind)
		if (c.Uncovered > 0 || c.differs(-1)) && saved.Before(due) && !run.Manifest.Rehearsal {
			c.WaitUntil = due
		} else {
			toRecord = append(toRecord, export)
		}
		c.explain(requests)
		r.Matches, r.Exports = r.Matches && c.Matches, append(r.Exports, c)
	}
	r.NotBilled = Judge(run, slices.Concat(Recorded(run), toRecord)).NotBilled
	for _, c := range r.Exports {
		if c.early() && c.Kind == event.CostExport && r.NotBilled == noCostExport(c.Provider) {
			r.NotBilled = fmt.Sprintf("the costs from %s are not out yet", c.Provider)
		}
	}
	r.Billed = r.NotBilled == ""
	return r, toRecord
}

func (c Comparison) early() bool { return !c.WaitUntil.IsZero() }

// OnlyEarly reports whether each export either matches or was saved too early.
func (r Result) OnlyEarly() bool {
	return !slices.ContainsFunc(r.Exports, func(c Comparison) bool { return !c.Matches && !c.early() })
}

// completeAt returns when an export should hold all these requests.
func completeAt(requests []request, kind event.ExportKind) time.Time {
	_, last := span(requests)
	if kind == event.CostExport {
		return last.Add(slack).UTC().Truncate(day).Add(day + costLag)
	}
	return last.UTC().Truncate(time.Minute).Add(time.Minute + usageLag)
}
