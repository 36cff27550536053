package validity

import (
	"slices"
	"time"

	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
)

// addEffort gives a cell the time and the requests of its completed attempts.
func addEffort(judged *cell.Cell, completed []*history.Attempt) {
	judged.Millis = opt.Of[int64](0)
	var requests int64
	for _, attempt := range completed {
		judged.Millis = opt.Add(judged.Millis, workingTime(attempt))
		for _, exchange := range attempt.Exchanges {
			if exchange.Request.Generates {
				requests++
			}
		}
	}
	if !completed[0].Cell.Arm.MeterOff {
		judged.Requests = opt.Of(requests)
	}
}

// workingTime is an agent's wall time, less the waits that are no fault of its own.
func workingTime(attempt *history.Attempt) opt.Value[int64] {
	receipt := attempt.Receipt
	if receipt.Fault == event.Suspended {
		return opt.Value[int64]{}
	}
	waited := waits(attempt.Exchanges)
	if receipt.Ending == event.Quiet {
		waited += time.Duration(attempt.Cell.Spec.Limits.Quiet)
	}
	return opt.Of(max(0, receipt.Millis-waited.Milliseconds()))
}

// waits adds up the time that went on an unavailable provider, and on waiting for room under a cap. Waits that overlap count once.
func waits(exchanges []history.Exchange) (total time.Duration) {
	type span struct{ from, to time.Time }
	var spans []span
	for i, exchange := range exchanges {
		reply := exchange.Reply
		if reply == nil {
			continue
		}
		after := func(millis int64) time.Time { return exchange.Time.Add(time.Duration(millis) * time.Millisecond) }
		wait := span{after(-reply.HeldMillis), after(reply.WaitedMillis)}
		if reply.Outcome == event.Unavailable {
			wait.to = after(reply.Millis)
			// The agent backs off before it asks again.
			if next := exchange.EndedAfter; next > i && next < len(exchanges) && exchange.Request.Role == event.Main {
				wait.to = exchanges[next].Time
			}
		}
		if wait.to.After(wait.from) {
			spans = append(spans, wait)
		}
	}
	slices.SortFunc(spans, func(a, b span) int { return a.from.Compare(b.from) })
	var counted time.Time
	for _, wait := range spans {
		if wait.from.Before(counted) {
			wait.from = counted
		}
		if wait.to.After(wait.from) {
			total, counted = total+wait.to.Sub(wait.from), wait.to
		}
	}
	return total
}
