package meter

import (
	"context"
	"crypto/tls"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/model"
	"paircheck/internal/evidence/usage"
	"paircheck/internal/provider/wire"
)

const (
	overloaded      = `{"type":"error","error":{"type":"overloaded_error"}}`
	overloadedEvent = "event: error\ndata: " + overloaded + "\n\n"
	pingEvent       = "event: ping\n" + `data: {"type": "ping"}` + "\n\n"
	emptyBlock      = `data: {"type":"content_block_start","content_block":{"type":"thinking"}}` + "\n\n"
	thought         = `data: {"type":"response.reasoning_summary_text.delta"}` + "\n\n"
	created         = `data: {"type":"response.created","response":{"model":"m"}}` + "\n\n"
	failed          = `data: {"type":"response.failed","response":{"error":{"code":"rate_limit_exceeded"}}}` + "\n\n"
	reasoning       = `data: {"type":"response.output_item.added"}` + "\n\n"
	completed       = `data: {"type":"response.completed","response":{"usage":{"input_tokens":100,"output_tokens":10}}}` + "\n\n"
)

// turn is what a provider does with one try.
type turn func(*http.Request) (*http.Response, error)

func (t turn) RoundTrip(request *http.Request) (*http.Response, error) { return t(request) }

// says answers with a header of names and values in turn.
func says(status int, body string, header ...string) turn {
	return func(*http.Request) (*http.Response, error) {
		response := &http.Response{StatusCode: status, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(body))}
		for pair := range slices.Chunk(header, 2) {
			response.Header.Set(pair[0], pair[1])
		}
		return response, nil
	}
}

func fails(err error) turn { return func(*http.Request) (*http.Response, error) { return nil, err } }

func resetsAfter(body string) turn {
	return func(*http.Request) (*http.Response, error) {
		broken := io.MultiReader(strings.NewReader(body), iotest.ErrReader(syscall.ECONNRESET))
		return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(broken)}, nil
	}
}

func slowly(delay time.Duration, then turn) turn {
	return func(request *http.Request) (*http.Response, error) {
		time.Sleep(delay)
		return then(request)
	}
}

// scripted is a meter with no sockets, for tests on a fake clock.
type scripted struct {
	*rig
	mutex sync.Mutex
	tries []time.Time
}

// newScripted repeats the last turn for ever.
func newScripted(t *testing.T, retries int, turns []turn, adjust ...func(*Config)) *scripted {
	s := &scripted{rig: &rig{t: t, tape: &tape{}}}
	config := Config{Upstream: Upstream{API: model.Anthropic, BaseURL: "http://provider.invalid"}, Recorder: s.tape}
	config.Limits = Limits{Retries: retries, Stall: 10 * time.Second}
	config.Transport = turn(func(request *http.Request) (*http.Response, error) {
		s.mutex.Lock()
		next := turns[min(len(s.tries), len(turns)-1)]
		s.tries = append(s.tries, time.Now())
		s.mutex.Unlock()
		return next(request)
	})
	for _, change := range adjust {
		change(&config)
	}
	s.Meter = New(config)
	return s
}

func (s *scripted) ask(ctx context.Context, path, body string) (got seen) {
	request, client := httptest.NewRequestWithContext(ctx, http.MethodPost, path, strings.NewReader(body)), httptest.NewRecorder()
	request.Header.Set("X-Api-Key", s.Key())
	defer func() {
		got = seen{status: client.Code, header: client.Header(), body: client.Body.String()}
		if cause := recover(); cause != nil {
			got.err = cause.(error)
		}
	}()
	s.handle(client, request)
	return got
}

func onFakeClock(t *testing.T, name string, test func(*testing.T)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, test) })
}

func TestBriefTroubleIsRetried(t *testing.T) {
	for name, trouble := range map[string]turn{
		"408": says(408, ""), "429": says(429, ""), "500": says(500, "", "X-Should-Retry", "true"), "529": says(529, overloaded),
		"a reset":                     fails(syscall.ECONNRESET),
		"a reset after a 200":         resetsAfter(""),
		"a reset after pings":         resetsAfter(": wait\n\n" + pingEvent),
		"an empty 200":                says(200, ""),
		"an empty gzip":               says(200, "", "Content-Encoding", "gzip"),
		"an error as first event":     says(200, "\n"+pingEvent+overloadedEvent, "Request-Id", "failed"),
		"an overload after the start": says(200, opening+pingEvent+emptyBlock+overloadedEvent),
		"a reset after the start":     resetsAfter(opening),
		"a reset within an event":     resetsAfter("event: message_st"),
		"a gateway's 404":             says(404, "<html>Not Found</html>"),
		"a router's 404":              says(404, "404 page not found"),
		"a firewall's 403":            says(403, "<!DOCTYPE html>"),
		"a page with a 200":           says(200, "\n<html>Back soon</html>"),
		"JSON that is no reply":       says(200, `{"status":"maintenance"}`),
		"an error as the body":        says(200, overloaded),
	} {
		onFakeClock(t, name, func(t *testing.T) {
			const whole = pingEvent + opening + closing
			s := newScripted(t, 2, []turn{trouble, trouble, says(200, whole)}, func(c *Config) { c.Limits.Requests = 1 })
			if got := s.ask(t.Context(), messages, askStream); got.status != 200 || got.body != whole || len(got.header.Values("Request-Id")) > 0 {
				t.Errorf("got %+v", got)
			}
			reply, waited := s.onlyReply(event.Answered, 110, true), s.tries[2].Sub(s.tries[0])
			if reply.Retries != 2 || reply.WaitedMillis != waited.Milliseconds() || s.Waited() != waited || reply.Error != "" || s.isHalted() {
				t.Errorf("got %+v, waited %v, halted %v", reply, s.Waited(), s.isHalted())
			}
		})
	}
}

func TestRepeatedRequestIsSentWhole(t *testing.T) {
	var r *rig
	r = newRig(t, func(w http.ResponseWriter, request *http.Request) {
		if body, _ := io.ReadAll(request.Body); string(body) != ask || request.Header.Get("X-Api-Key") != realKey {
			t.Errorf("the provider got %q and %v", body, request.Header)
		}
		if r.forwarded.Load() == 1 {
			w.Header().Set("Retry-After-Ms", "1")
			w.WriteHeader(http.StatusTooManyRequests)
			return
		}
		send(w, "\n"+answer)
	}, func(c *Config) { c.Limits.Retries = 1 })
	if got := r.post(messages, ask); got.body != "\n"+answer || got.err != nil || r.onlyReply(event.Answered, 110, true).Retries != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestResponsesRateLimitComesAfterItsOpening(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newScripted(t, 1, []turn{says(200, created+failed), says(200, created+reasoning+completed)})
		if got := s.ask(t.Context(), "/v1/responses", askStream); got.body != created+reasoning+completed {
			t.Errorf("got %+v", got)
		}
		s.onlyReply(event.Answered, 110, true)
	})
}

func TestWhatIsNeverRepeated(t *testing.T) {
	for name, c := range map[string]struct {
		path, body string
		turn       turn
		outcome    event.Outcome
		tokens     int64
		halts      bool
	}{
		"an error after output":     {messages, askStream, says(200, opening+text+overloadedEvent), event.Cut, 101, false},
		"a reset after output":      {messages, askStream, resetsAfter(opening + text), event.Cut, 101, false},
		"a reset while it writes":   {messages, ask, resetsAfter("\n\n"), event.Cut, 0, false},
		"a failure after reasoning": {"/v1/responses", askStream, says(200, created+reasoning+thought+failed), event.Cut, 0, false},
		"a bad request":             {messages, ask, says(400, `{"error":{"type":"invalid_request_error"}}`), event.Rejected, 0, false},
		"a refused key":             {messages, ask, says(401, ""), event.Refused, 0, true},
		"an empty balance":          {messages, ask, says(429, `{"error":{"code":"insufficient_quota"}}`), event.Refused, 0, true},
		"told not to":               {messages, ask, says(500, "", "X-Should-Retry", "false"), event.Unavailable, 0, true},
		"a redirect":                {messages, ask, says(307, ""), event.Unavailable, 0, true},
		"a proxy's login":           {messages, ask, says(407, ""), event.Unavailable, 0, true},
		"a certificate":             {messages, ask, fails(&tls.CertificateVerificationError{Err: io.EOF}), event.Unavailable, 0, true},
	} {
		onFakeClock(t, name, func(t *testing.T) {
			s := newScripted(t, 5, []turn{c.turn})
			s.ask(t.Context(), c.path, c.body)
			if reply := s.onlyReply(c.outcome, c.tokens, false); len(s.tries) != 1 || s.isHalted() != c.halts || !reply.RetryAt.IsZero() {
				t.Errorf("got %+v after %d tries, halted %v", reply, len(s.tries), s.isHalted())
			}
		})
	}
}

func TestGivingUp(t *testing.T) {
	for name, c := range map[string]struct {
		path    string
		role    event.Role
		retries int
		halts   bool
	}{
		"main": {messages, event.Main, 6, true}, "no role": {messages, "", 6, true}, "side": {messages, event.Side, 6, false},
		"free": {messages + "/count_tokens", event.Main, 6, false}, "no retries": {messages, event.Main, 0, false},
	} {
		onFakeClock(t, name, func(t *testing.T) {
			s := newScripted(t, c.retries, []turn{says(529, overloaded, "X-Should-Retry", "true")}, func(config *Config) {
				config.Inspect = func(_ http.Header, _ wire.Request, record *event.Request) { record.Role = c.role }
			})
			got := s.ask(t.Context(), c.path, ask)
			forbidden := slices.Equal(got.header.Values("X-Should-Retry"), []string{"false"})
			if got.status != 529 || got.body != overloaded || forbidden != (c.retries > 0) || s.isHalted() != c.halts {
				t.Errorf("got %+v, halted %v", got, s.isHalted())
			}
			if reply := s.onlyReply(event.Unavailable, 0, false); reply.Retries != c.retries || len(s.tries) != c.retries+1 {
				t.Fatalf("got %+v after %d tries", reply, len(s.tries))
			}
			for index, least := range []int64{250, 500, 1000, 2000, 4000, 4000}[:c.retries] {
				if wait := s.tries[index+1].Sub(s.tries[index]).Milliseconds(); wait < least || wait > least*6/5 {
					t.Errorf("wait %d took %d ms", index, wait)
				}
			}
		})
	}
}

func TestWhenToComeBack(t *testing.T) {
	for name, c := range map[string]struct {
		turn            turn
		outcome         event.Outcome
		waited, retryIn time.Duration
	}{
		"too long at once": {says(429, "", "Retry-After", "301"), event.Unavailable, 0, 301 * time.Second},
		"too long in all":  {says(429, "", "Retry-After", "150"), event.Unavailable, 5 * time.Minute, 150 * time.Second},
		"a usage window":   {says(429, `{"error":{"type":"usage_limit_reached","resets_in_seconds":60}}`), event.Refused, 0, time.Minute},
	} {
		onFakeClock(t, name, func(t *testing.T) {
			s := newScripted(t, 9, []turn{c.turn})
			s.ask(t.Context(), messages, askStream)
			want := time.Now().Add(c.retryIn)
			reply := s.onlyReply(c.outcome, 0, false)
			if !reply.RetryAt.Equal(want) || reply.RetryAt.Location() != time.UTC || s.Waited() != c.waited || !s.isHalted() {
				t.Errorf("got %+v, waited %v", reply, s.Waited())
			}
		})
	}
}

func TestWaitIsCutShort(t *testing.T) {
	for _, cause := range []string{"close", "hang-up", "halt", "budget"} {
		onFakeClock(t, cause, func(t *testing.T) {
			var spent atomic.Int64
			s := newScripted(t, 9, []turn{says(429, "", "Retry-After", "60"), says(401, "")}, func(c *Config) {
				c.Reserve = func(usage.Spend) Totals {
					return Totals{Budget: event.Budget{USD: opt.Of(money.Dollar)}, Committed: usage.Spend{USD: money.USD(spent.Load())}}
				}
			})
			ctx, hangUp := context.WithCancel(t.Context())
			defer hangUp()
			var asking sync.WaitGroup
			asking.Go(func() { s.ask(ctx, messages, ask) })
			time.Sleep(20 * time.Second)
			if _, idle := s.IdleSince(); idle || s.Waited() != 20*time.Second {
				t.Errorf("idle %v, waited %v", idle, s.Waited())
			}
			tries, waited, limit := 1, 20*time.Second, event.Limit("")
			switch cause {
			case "close":
				s.Close(time.Hour)
			case "hang-up":
				hangUp()
			case "halt":
				s.ask(ctx, messages, ask)
				tries++
			case "budget":
				spent.Store(int64(money.Dollar))
				waited, limit = time.Minute, event.LimitTotalUSD
			}
			asking.Wait()
			summary := s.Close(0)
			_, replies := s.tape.soFar()
			last := replies[len(replies)-1]
			if len(s.tries) != tries || s.Waited() != waited || summary.Limit != limit || last.Outcome != event.Unavailable || last.Retries != 0 ||
				s.isHalted() != (cause == "halt" || cause == "budget") {
				t.Errorf("%d tries, waited %v, halted %v, %+v, %+v", len(s.tries), s.Waited(), s.isHalted(), summary, last)
			}
		})
	}
}

func TestOverlappingWaitsCountOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limited, good := says(429, "", "Retry-After", "4"), slowly(9*time.Second, says(200, answer))
		// The first request fails at 3 s and is repeated at 7 s. The second fails at 1 s and is repeated at 5 s.
		s := newScripted(t, 1, []turn{slowly(3*time.Second, limited), limited, good})
		var asking sync.WaitGroup
		for range 2 {
			asking.Go(func() { s.ask(t.Context(), messages, ask) })
			time.Sleep(time.Second)
		}
		asking.Wait()
		if summary := s.Close(0); s.Waited() != 7*time.Second || summary.Spend.Tokens != 220 {
			t.Errorf("waited %v, %+v", s.Waited(), summary)
		}
	})
}

func TestEndlessPingsAreAStall(t *testing.T) {
	for name, c := range map[string]struct {
		first, repeated string
		outcome         event.Outcome
		tokens          int64
		lasts           time.Duration
	}{
		"events":      {opening, pingEvent, event.Stalled, 101, 20 * time.Second},
		"comments":    {"", ": wait\n\n", event.Stalled, 0, 20 * time.Second},
		"blank lines": {"", "\n", event.Stalled, 0, 20 * time.Second},
		"some text":   {opening, pingEvent + text, event.Answered, 110, time.Minute},
	} {
		onFakeClock(t, name, func(t *testing.T) {
			s := newScripted(t, 3, []turn{func(request *http.Request) (*http.Response, error) {
				body, provider := io.Pipe()
				context.AfterFunc(request.Context(), func() { provider.CloseWithError(context.Canceled) })
				go func() {
					_, _ = io.WriteString(provider, c.first)
					for range 20 {
						select {
						case <-time.After(3 * time.Second):
							_, _ = io.WriteString(provider, c.repeated)
						case <-request.Context().Done():
							return
						}
					}
					_, _ = io.WriteString(provider, closing)
				}()
				return &http.Response{StatusCode: http.StatusOK, Body: body}, nil
			}})
			s.ask(t.Context(), messages, askStream)
			if reply := s.onlyReply(c.outcome, c.tokens, c.outcome == event.Answered); reply.Millis != c.lasts.Milliseconds() || len(s.tries) != 1 {
				t.Errorf("got %+v after %d tries", reply, len(s.tries))
			}
		})
	}
}

func TestAFalseStartIsRepeatedInEachProtocol(t *testing.T) {
	const (
		role     = `data: {"model":"m","choices":[{"delta":{"role":"assistant","content":""}}]}` + "\n\n"
		broke    = `data: {"error":{"code":502},"choices":[{"delta":{},"finish_reason":"error"}]}` + "\n\n"
		finished = `data: {"choices":[{"delta":{"content":"a"},"finish_reason":"stop"}],"usage":{"prompt_tokens":100,"completion_tokens":10}}` + "\n\ndata: [DONE]\n\n"
	)
	for path, c := range map[string]struct{ first, whole string }{
		messages:        {opening + overloadedEvent, opening + closing},
		chat:            {role + broke, role + finished},
		"/v1/responses": {created + reasoning + failed, created + completed},
	} {
		onFakeClock(t, path, func(t *testing.T) {
			s := newScripted(t, 1, []turn{says(200, c.first), says(200, c.whole)})
			got := s.ask(t.Context(), path, askStream)
			// The first try may have been billed, so it is no part of the usage but is not forgotten.
			if reply := s.onlyReply(event.Answered, 110, true); got.body != c.whole || reply.Unknown.Tokens < 101 {
				t.Errorf("got %+v and %+v", got, reply)
			}
		})
	}
}

func TestAModelThatThinksForLongIsNotHeldBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRigOn(t, pipes, func(w http.ResponseWriter, request *http.Request) {
			_, _ = io.Copy(io.Discard, request.Body)
			send(w, opening+emptyBlock)
			time.Sleep(maxHold + time.Second)
			send(w, pingEvent)
			<-request.Context().Done()
		}, func(c *Config) { c.Limits.Retries = 1 })
		r.begin(opening + emptyBlock + pingEvent)
	})
}
