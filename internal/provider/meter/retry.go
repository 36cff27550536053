package meter

import (
	"context"
	"crypto/tls"
	"errors"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"paircheck/internal/evidence/event"
)

const (
	firstBackoff = 250 * time.Millisecond
	// doublings takes the backoff to four seconds.
	doublings = 4
	// maxWaiting bounds the sum of one request's waits.
	maxWaiting = 5 * time.Minute
)

// backoff is the wait after so many retries. Up to a fifth more keeps attempts from coming back together.
func backoff(retries int) time.Duration {
	wait := firstBackoff << min(retries, doublings)
	return wait + rand.N(wait/5) //nolint:gosec // Jitter is no secret.
}

// retryableStatus reports whether a provider that is unavailable with this status may be back at the next try.
func retryableStatus(status int) bool { return status != http.StatusProxyAuthRequired }

// gatewayTimedOut reports whether a gateway gave up on a model that may have gone on. 524 is Cloudflare's.
func gatewayTimedOut(status int) bool { return status == http.StatusGatewayTimeout || status == 524 }

// retryableError is retryableStatus for a connection that failed.
func retryableError(err error) bool {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	return !untrusted && !notTLS
}

// waitAndRetry waits after a try that found the provider unavailable, and reports whether to ask again.
// client is done once the client has hung up.
func (x *exchange) waitAndRetry(client context.Context, end ending) bool {
	if end.reply.Outcome != event.Unavailable || x.begun || x.meter.config.Limits.Retries == 0 {
		return false
	}
	endDelay := x.meter.delays.begin(x.tried)
	defer func() {
		now := time.Now()
		endDelay(now)
		x.waited = now.Sub(x.started)
	}()

	wait, told := end.reply.RetryAfter.Wait(time.Now())
	if !told {
		wait = backoff(x.retries)
	}
	forbidden := strings.EqualFold(x.header.Get("X-Should-Retry"), "false")
	if !end.retryable || forbidden || x.retries >= x.meter.config.Limits.Retries || x.slept+wait > maxWaiting {
		// A client that has gone did not need the reply.
		x.gaveUp = client.Err() == nil
		return false
	}
	x.cancel(nil)
	budget := x.meter.budget
	if !budget.mayRepeat(x.ticket) {
		return false
	}
	select {
	case <-time.After(wait):
	case <-client.Done():
	case <-budget.halted:
	case <-budget.closing:
	}
	if client.Err() != nil || !budget.mayRepeat(x.ticket) {
		return false
	}
	x.retries++
	x.slept += wait
	return true
}

// retryAt returns the end of a usage window, or of a wait that is too long. Otherwise it is zero.
func (x *exchange) retryAt(end ending) time.Time {
	now := time.Now()
	wait, told := end.reply.RetryAfter.Wait(now)
	tooLong := end.reply.Outcome == event.Unavailable && x.slept+wait > maxWaiting
	if told && (tooLong || end.reply.Outcome == event.Refused) {
		return now.Add(wait).UTC().Round(time.Second)
	}
	return time.Time{}
}

// delays is the time that an attempt lost to its provider. Delays that overlap count once.
type delays struct {
	mutex sync.Mutex
	// spans are in the order of their starts.
	spans []*span
}

// span has no end while it lasts.
type span struct{ start, end time.Time }

// begin opens a delay, which may have started in the past, and returns what ends it.
func (d *delays) begin(start time.Time) (end func(time.Time)) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	opened := &span{start: start}
	index, _ := slices.BinarySearchFunc(d.spans, start, func(s *span, t time.Time) int { return s.start.Compare(t) })
	d.spans = slices.Insert(d.spans, index, opened)
	return func(at time.Time) {
		d.mutex.Lock()
		defer d.mutex.Unlock()
		opened.end = at
	}
}

func (d *delays) total(now time.Time) time.Duration {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	var total time.Duration
	var counted time.Time
	for _, s := range d.spans {
		start, end := s.start, s.end
		if end.IsZero() {
			end = now
		}
		if start.Before(counted) {
			start = counted
		}
		if end.After(start) {
			total, counted = total+end.Sub(start), end
		}
	}
	return total
}
