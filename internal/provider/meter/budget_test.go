package meter

import (
	"errors"
	"net/http"
	"strings"
	"sync"
	"testing"

	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/event"
)

func TestNoRequestLeavesAtALimit(t *testing.T) {
	for limit, set := range map[event.Limit]func(*Config){
		event.LimitRequests:      func(c *Config) { c.Limits.Requests = 2 },
		event.LimitAttemptUSD:    func(c *Config) { c.Limits.USD = opt.Of(24 * money.Cent) },
		event.LimitAttemptTokens: func(c *Config) { c.Limits.Tokens = opt.Of[int64](111) },
		event.LimitTotalUSD: func(c *Config) {
			c.Reserve = (&purse{total: 24 * money.Cent}).share(c)
		},
	} {
		r := newRig(t, always(200, answer), set)
		for _, path := range []string{messages + "/count_tokens", messages, messages} {
			if got := r.post(path, ask); got.status != 200 || r.isHalted() {
				t.Errorf("%s: turned away or halted early: %+v", limit, got)
			}
		}
		got := r.post(messages, ask)
		if got.status != 402 || got.header.Get("X-Should-Retry") != "false" || !strings.HasPrefix(got.body, `{"type":"error","error":`) || !strings.Contains(got.body, string(limit)) {
			t.Errorf("%s: got %+v", limit, got)
		}
		if got := r.post(chat, ask); got.status != 402 || !strings.HasPrefix(got.body, `{"error":`) {
			t.Errorf("%s: got %+v", limit, got)
		}
		if summary := r.Close(patience); summary.Limit != limit || summary.Requests != 3 || summary.Spend.Tokens != 220 || r.forwarded.Load() != 3 || !r.isHalted() {
			t.Errorf("%s: got %+v, and %d requests left", limit, summary, r.forwarded.Load())
		}
	}
}

func TestParallelRequestsShareOneLimit(t *testing.T) {
	r := newRig(t, always(200, opening+closing), func(c *Config) { c.Limits.Requests = 10 })
	var clients sync.WaitGroup
	for range 32 {
		clients.Go(func() { r.post(messages, askStream) })
	}
	clients.Wait()
	summary := r.Close(patience)
	requests, replies := r.tape.soFar()
	if r.forwarded.Load() != 10 || len(replies) != 10 || summary.Spend.Tokens != 1100 {
		t.Errorf("%d left, %d replies, %+v", r.forwarded.Load(), len(replies), summary)
	}
	for index, request := range requests {
		if request.Number != index+1 {
			t.Errorf("request %d has the number %d", index+1, request.Number)
		}
	}
}

func TestFailureToRecordHalts(t *testing.T) {
	full := errors.New("disk full")
	for name, c := range map[string]struct {
		provide           http.HandlerFunc
		fail              func(*tape)
		forwarded, tokens int64
	}{
		"request": {always(200, answer), func(t *tape) { t.requestErr = full }, 0, 0},
		"reply":   {always(200, answer), func(t *tape) { t.replyErr = full }, 1, 110},
		"blob":    {always(500, "oops"), func(t *tape) { t.blobErr = full }, 1, 0},
	} {
		r := newRig(t, c.provide)
		c.fail(r.tape)
		r.post(messages, ask)
		r.post(messages, ask)
		summary := r.Close(patience)
		requests, replies := r.tape.soFar()
		if !errors.Is(summary.Err, full) || !r.isHalted() || r.forwarded.Load() != c.forwarded || summary.Spend.Tokens != c.tokens || len(replies) != len(requests) {
			t.Errorf("%s: got %+v, and %d requests left", name, summary, r.forwarded.Load())
		}
	}
}
