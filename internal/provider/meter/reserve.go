package meter

import (
	"fmt"
	"net/http"
	"time"

	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/usage"
	"paircheck/internal/provider/wire"
)

// Totals is the study's budget at one moment.
type Totals struct {
	event.Budget
	// Committed is all that counts against it so far, and Others what the other attempts have reserved.
	Committed, Others usage.Spend
}

// reserve gives a request its room, unless those in flight may use up a cap. It halts the meter at a cap that is used up.
// The attempt's caps go by likely costs, so that subagents run side by side. The totals are a promise, and go by the most.
func (b *budget) reserve(t *ticket) bool {
	likely, most, failed := b.inFlight()
	if b.refusal() != nil || !b.withinAttempt(failed, t.record.Generates) {
		return false
	}
	if _, room := b.attemptLimit(likely.Add(failed)); !room && t.record.Generates {
		return false
	}
	// Reserving before looking means that of two attempts which ask at once, at least one sees the other.
	b.tickets[t] = true
	totals := b.publish()
	_, room := totals.Admits(totals.Committed.Add(totals.Others).Add(most).Add(failed))
	if b.withinTotals(totals, failed) && (room || !t.record.Generates) {
		return true
	}
	b.release(t)
	return false
}

func (b *budget) release(t *ticket) {
	delete(b.tickets, t)
	b.publish()
}

func (b *budget) inFlight() (likely, most, failed usage.Spend) {
	for t := range b.tickets {
		likely, most, failed = likely.Add(t.likely), most.Add(t.most), failed.Add(t.failed)
	}
	return likely, most, failed
}

// publish tells the study what this attempt has reserved.
func (b *budget) publish() Totals {
	if b.config.Reserve == nil {
		return Totals{}
	}
	_, most, failed := b.inFlight()
	return b.config.Reserve(most.Add(failed))
}

// mayHaveBilled counts a try that failed after the provider had had the request for so long.
func (b *budget) mayHaveBilled(t *ticket, reported wire.Reply, took time.Duration) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	model := t.record.Model
	reasoning := b.estimator.cold(model, 0, min(t.maxOutput, hiddenTokens(took)))
	stated := b.config.Prices.Spend(model, event.Reply{Usage: reported.Usage})
	cost := stated.Add(reasoning)
	if stated.Unpriced || !wire.HasPrompt(reported.Usage) {
		cost = t.likely.Max(cost)
	}
	t.failed = t.failed.Add(cost)
}

// mayRepeat reports whether a recorded request may leave again. It is already counted among the requests.
func (b *budget) mayRepeat(t *ticket) bool {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	_, most, failed := b.inFlight()
	if b.refusal() != nil || !b.withinAttempt(failed, false) {
		return false
	}
	totals := b.publish()
	if t.failed != (usage.Spend{}) {
		// Its room may be used up. It cannot wait for more, since two such requests would wait for each other.
		failed = failed.Add(totals.Others).Add(most.Beyond(t.most))
	}
	return b.withinTotals(totals, failed)
}

// refusal returns the answer to every request, or nil while requests may leave.
func (b *budget) refusal() *refusal {
	if b.halt == nil && b.closed {
		return &refusal{http.StatusServiceUnavailable, "the attempt has ended"}
	}
	return b.halt
}

// withinAttempt halts the meter at a limit of the attempt. counts says that the request would add to Limits.Requests.
func (b *budget) withinAttempt(failed usage.Spend, counts bool) bool {
	limit, within := b.attemptLimit(failed)
	if most := b.config.Limits.Requests; within && counts && most > 0 && b.generating >= most {
		limit, within = event.LimitRequests, false
	}
	return within || b.reached(limit)
}

func (b *budget) withinTotals(totals Totals, failed usage.Spend) bool {
	limit, within := totals.Admits(totals.Committed.Add(failed))
	return within || b.reached(limit)
}

func (b *budget) reached(limit event.Limit) (within bool) {
	b.summary.Limit = limit
	b.stop(fmt.Sprintf("the study's limit %s is reached", limit))
	return false
}

// attemptLimit names the cap that the attempt would have reached after spending so much more.
func (b *budget) attemptLimit(more usage.Spend) (_ event.Limit, within bool) {
	limits, spend := b.config.Limits, b.summary.Spend.Add(b.unseen).Add(more)
	if most, capped := limits.USD.Get(); capped && spend.USD >= most {
		return event.LimitAttemptUSD, false
	}
	if most, capped := limits.Tokens.Get(); capped && spend.Tokens >= most {
		return event.LimitAttemptTokens, false
	}
	return "", true
}
