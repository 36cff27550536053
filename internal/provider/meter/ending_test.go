package meter

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"paircheck/internal/evidence/event"
)

func TestProviderErrorsReachTheClient(t *testing.T) {
	const body = `{"type":"error","error":{"type":"some_error"}}`
	for status, want := range map[int]event.Outcome{400: event.Rejected, 401: event.Refused, 429: event.Unavailable} {
		r := newRig(t, func(w http.ResponseWriter, request *http.Request) {
			w.Header().Set("Retry-After", "3")
			always(status, body)(w, request)
		})
		if got := r.post(messages, askStream); got.status != status || got.body != body || got.header.Get("Retry-After") != "3" {
			t.Errorf("got %+v", got)
		}
		reply := r.onlyReply(want, 0, false)
		if reply.Status != status || reply.ErrorCode != "some_error" || reply.Error == "" || r.tape.blobs[0] != body || r.isHalted() != (want == event.Refused) {
			t.Errorf("got %+v, halted %v", reply, r.isHalted())
		}
	}
}

func TestFailedConnection(t *testing.T) {
	r := newRig(t, func(w http.ResponseWriter, _ *http.Request) {
		connection, _, _ := http.NewResponseController(w).Hijack()
		_ = connection.(*net.TCPConn).SetLinger(0)
		_ = connection.Close()
	})
	got := r.post(messages, ask)
	reply := r.onlyReply(event.Unavailable, 0, false)
	if got.status != 502 || reply.Status != 0 || r.isHalted() || strings.Contains(got.body+r.tape.blobs[0], "127.0.0.1") {
		t.Errorf("got %+v, %+v and %q", got, reply, r.tape.blobs)
	}
}

func TestCutStreamKeepsItsUsage(t *testing.T) {
	for _, reset := range []bool{false, true} {
		r := newRig(t, func(w http.ResponseWriter, request *http.Request) {
			_, _ = io.Copy(io.Discard, request.Body)
			send(w, opening+text)
			if reset {
				panic(http.ErrAbortHandler)
			}
		})
		if got := r.post(messages, askStream); got.body != opening+text || (got.err != nil) != reset {
			t.Errorf("reset %v: got %+v", reset, got)
		}
		r.onlyReply(event.Cut, 101, false)
	}
}

func TestPageThatIsNoReply(t *testing.T) {
	r := newRig(t, always(200, "<html>Welcome</html>"))
	if got, reply := r.post(messages, ask), r.onlyReply(event.Unavailable, 0, false); got.status != 502 || reply.ErrorCode != event.GatewayPage {
		t.Errorf("got %+v and %+v", got, reply)
	}
}

func TestReplyIsRecordedBeforeTheClientSeesItsEnd(t *testing.T) {
	for name, whole := range map[string]string{"plain": answer, "streamed": opening + closing} {
		onFakeClock(t, name, func(t *testing.T) {
			r := newRigOn(t, pipes, always(200, whole))
			r.tape.lag = time.Second
			r.begin(whole)
			if _, replies := r.tape.soFar(); len(replies) != 1 {
				t.Error("the client overtook the record")
			}
		})
	}
}

func TestStreamThatStaysOpenAfterItsEnd(t *testing.T) {
	r := newRig(t, func(w http.ResponseWriter, request *http.Request) {
		_, _ = io.Copy(io.Discard, request.Body)
		send(w, opening+closing)
		<-request.Context().Done()
	})
	if got := r.post(messages, askStream); got.body != opening+closing || got.err != nil {
		t.Errorf("got %+v", got)
	}
	r.onlyReply(event.Answered, 110, true)
}

func TestFinalUsageIsReadWithoutTheClient(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		resume := make(chan struct{})
		r := newRigOn(t, pipes, pausing(resume, strings.Repeat(text, 2000)+closing))
		_ = r.begin(opening).Close()
		synctest.Wait()
		if _, idle := r.IdleSince(); idle {
			t.Error("idle with a reply in flight")
		}
		resumed := time.Now().Add(time.Second)
		time.AfterFunc(time.Second, func() { close(resume) })
		r.onlyReply(event.Answered, 110, true)
		if since, idle := r.IdleSince(); !idle || !since.Equal(resumed) {
			t.Errorf("idle %v since %v", idle, since)
		}
	})
}

func TestClientThatStopsReadingLosesNoUsage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRigOn(t, pipes, func(w http.ResponseWriter, _ *http.Request) { send(w, opening+closing) })
		// A pipe has no buffer, so the meter's first write blocks.
		listener, dial := pipes(t)
		r.Serve(listener)
		client, _ := dial(t.Context(), "", "")
		defer client.Close()
		request, _ := http.NewRequest(http.MethodPost, r.url+messages, strings.NewReader(askStream))
		request.Header.Set("X-Api-Key", r.Key())
		if err := request.Write(client); err != nil {
			t.Fatal(err)
		}
		synctest.Wait()
		r.Close(time.Second)
		r.onlyReply(event.Answered, 110, true)
	})
}

func TestCloseAbandonsWhatDoesNotDrain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRigOn(t, pipes, pausing(nil, ""))
		r.begin(opening)
		r.Close(time.Second)
		if _, replies := r.tape.soFar(); len(replies) != 1 {
			t.Fatal("Close returned before the reply was recorded")
		}
		r.onlyReply(event.Abandoned, 101, false)
	})
}

func TestCloseEndsAListenerThatNeverAccepted(t *testing.T) {
	meter, listener := New(Config{}), newPipeListener()
	meter.Serve(listener)
	meter.Close(patience)
	select {
	case <-listener.closed:
	default:
		t.Error("the listener is open")
	}
}

const stall = 5 * time.Second

func stalling(config *Config) { config.Limits.Stall = stall }

func TestSilenceIsAStall(t *testing.T) {
	mute := func(_ http.ResponseWriter, request *http.Request) {
		_, _ = io.Copy(io.Discard, request.Body)
		<-request.Context().Done()
	}
	for name, c := range map[string]struct {
		provide http.HandlerFunc
		body    string
		tokens  int64
		after   time.Duration
	}{
		"within a stream": {pausing(nil, ""), askStream, 101, stall},
		"before a stream": {mute, askStream, 0, stall},
		"not streamed":    {mute, ask, 0, 2 * stall},
	} {
		onFakeClock(t, name, func(t *testing.T) {
			r := newRigOn(t, pipes, c.provide, stalling)
			got := r.post(messages, c.body)
			reply := r.onlyReply(event.Stalled, c.tokens, false)
			if got.err == nil && got.status == 200 || !r.isHalted() || reply.Millis != c.after.Milliseconds() {
				t.Errorf("got %+v and %+v, halted %v", got, reply, r.isHalted())
			}
		})
	}
}

func TestStallOverHTTP2(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		handler := func(w http.ResponseWriter, request *http.Request) {
			if request.ProtoMajor != 2 {
				t.Errorf("spoke %s", request.Proto)
			}
			pausing(nil, "")(w, request)
		}
		listener, dial := pipes(t)
		provider := &httptest.Server{Listener: listener, Config: &http.Server{Handler: http.HandlerFunc(handler)}, EnableHTTP2: true}
		provider.StartTLS()
		t.Cleanup(provider.Close)
		r := newRigOn(t, pipes, nil, stalling, func(c *Config) {
			c.Upstream.BaseURL = provider.URL
			transport := c.Transport.(*http.Transport)
			transport.DialContext, transport.TLSClientConfig = dial, provider.Client().Transport.(*http.Transport).TLSClientConfig
		})
		r.post(messages, askStream)
		r.onlyReply(event.Stalled, 101, false)
	})
}

func TestLongStreamIsNoStall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRigOn(t, pipes, func(w http.ResponseWriter, _ *http.Request) {
			send(w, opening)
			for range busyStallFactor {
				time.Sleep(stall - time.Millisecond)
				send(w, ": ping\n")
			}
			send(w, closing)
		}, stalling)
		r.post(messages, askStream)
		r.onlyReply(event.Answered, 110, true)
	})
}
