package meter

import (
	"context"
	"crypto/tls"
	"errors"
	"math/rand/v2"
	"net/http"
	"strings"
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

// retryableStatus reports whether an error with this status may be gone at the next try.
func retryableStatus(status int) bool {
	return status == http.StatusRequestTimeout || status == http.StatusTooManyRequests || status/100 == 5
}

// retryableError is passingStatus for a connection that failed.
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

	wait, told := end.reply.Comeback.Wait(time.Now())
	if !told {
		wait = backoff(x.retries)
	}
	forbidden := strings.EqualFold(x.header.Get("X-Should-Retry"), "false")
	if !end.passing || forbidden || x.retries >= x.meter.config.Limits.Retries || x.slept+wait > maxWaiting {
		// A client that has gone did not need the reply.
		x.gaveUp = client.Err() == nil
		return false
	}
	x.cancel(nil)
	account := x.meter.account
	if !account.mayRepeat() {
		return false
	}
	select {
	case <-time.After(wait):
	case <-client.Done():
	case <-account.halted:
	case <-account.closing:
	}
	if client.Err() != nil || !account.mayRepeat() {
		return false
	}
	x.retries++
	x.slept += wait
	return true
}

// retryAt returns the end of a usage window, or of a wait that is too long. Otherwise it is zero.
func (x *exchange) retryAt(end ending) time.Time {
	now := time.Now()
	wait, told := end.reply.Comeback.Wait(now)
	tooLong := end.reply.Outcome == event.Unavailable && x.slept+wait > maxWaiting
	if told && (tooLong || end.reply.Outcome == event.Refused) {
		return now.Add(wait).UTC().Round(time.Second)
	}
	return time.Time{}
}
