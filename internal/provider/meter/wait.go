package meter

import (
	"math/rand/v2"
	"net/http"
	"time"

	"paircheck/internal/provider/wire"
)

// recheck is how often a waiting request looks for room. Up to as much again keeps two from withdrawing in step.
const recheck = 25 * time.Millisecond

// leastHold is too short a wait to use up any client's patience.
const leastHold = 250 * time.Millisecond

// admit returns once the request is recorded, or may not leave. A wait is not charged to the attempt's time.
func (m *Meter) admit(incoming *http.Request, request wire.Request, size int) (*ticket, *refusal) {
	b := m.budget
	if b.config.Arrived != nil {
		b.arrived(request)
	}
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

func (b *budget) arrived(request wire.Request) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	select {
	case <-b.closing:
	default:
		b.config.Arrived(request)
	}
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
