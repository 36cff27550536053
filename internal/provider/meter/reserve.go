package meter

import (
	"fmt"
	"math/rand/v2"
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

// recheck is how often a waiting request looks for room. Up to as much again keeps two from withdrawing in step.
const recheck = 25 * time.Millisecond

// leastHold is too short a wait to use up any client's patience.
const leastHold = 250 * time.Millisecond

// admit returns once the request is recorded, or may not leave. A wait is not charged to the attempt's time.
func (m *Meter) admit(incoming *http.Request, request wire.Request, size int) (*ticket, *refusal) {
	b := m.budget
	t, refused := b.admit(incoming.Header, request, size)
	if t != nil || refused != nil {
		return t, refused
	}
	began := time.Now()
	endDelay := m.delays.begin(began)
	defer func() { endDelay(time.Now()) }()
	b.countWaiting(1)
	defer b.countWaiting(-1)
	for t == nil && refused == nil {
		select {
		case <-incoming.Context().Done():
			b.gaveUpAfter(time.Since(began))
			return nil, &refusal{http.StatusServiceUnavailable, "the client has hung up"}
		case <-time.After(recheck + rand.N(recheck)): //nolint:gosec // Jitter is no secret.
		}
		t, refused = b.admit(incoming.Header, request, size)
	}
	if t != nil {
		t.queued = time.Since(began)
		b.countHeld(t.queued)
	}
	return t, refused
}

// gaveUpAfter notes that a client hung up without its reply, whose request had waited so long for room.
func (b *budget) gaveUpAfter(held time.Duration) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.summary.HeldBack = b.summary.HeldBack || held >= leastHold
}

func (b *budget) countHeld(more time.Duration) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.summary.Held += more
}

// timedOut is the exit status by which timeout(1) says that the time was up.
const timedOut = 124

// WoreOut reports whether waits for room may have used up the patience of an agent that exited so.
// An agent under a deadline of its own can also reach it between two requests, where the meter sees no hang-up.
func (s Summary) WoreOut(exitCode int) bool {
	return s.HeldBack || s.Held >= leastHold && exitCode == timedOut
}

func (b *budget) countWaiting(more int) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.waiting += more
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
