package gate

import (
	"context"
	"net/http/httptrace"
	"sync"
	"sync/atomic"
	"time"
)

// abort disconnects during the prefill of a new prompt, and then sends it again, twice.
func (s *session) abort(ctx context.Context) {
	open := s.openEach(ctx, markerFirst)
	if open == nil {
		return
	}
	rounds := max(len(open), s.Rounds/2)
	for i := range rounds {
		q := open[i%len(open)]
		// From round to round the disconnection falls from a quarter to three quarters of the way in.
		delay := q.prefill/4 + q.prefill/2*time.Duration(i)/time.Duration(rounds-1)
		for _, wait := range []time.Duration{delay, delay / 4, 0, 0, 0} {
			q.Prompt.Nonce = s.nonce()
			if s.disconnect(ctx, q.Prompt, wait) {
				s.warm(ctx, i+1, "retry", q)
				s.warm(ctx, i+1, "second retry", q)
				break
			}
		}
	}
	if len(s.evidence.Trials) == 0 {
		s.evidence.Unexercised = "every reply began before the gate could disconnect"
	}
}

// disconnect hangs up some time after sending a prompt, and reports whether that came before the first token.
func (s *session) disconnect(ctx context.Context, p prompt, after time.Duration) bool {
	ctx, cancelRequest := context.WithCancel(ctx)
	defer cancelRequest()
	var disconnected, late atomic.Bool
	// The wait starts once the request is written, or the server might never see it.
	sent := sync.OnceFunc(func() { time.AfterFunc(after, func() { disconnected.Store(true); cancelRequest() }) })
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{WroteRequest: func(httptrace.WroteRequestInfo) { sent() }})
	_, err := s.post(ctx, s.request(p), func() { late.Store(true); cancelRequest() })
	s.progress.Requests++
	return err != nil && disconnected.Load() && !late.Load()
}
