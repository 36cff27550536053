package meter

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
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
	r.post(messages, ask)
	r.onlyReply(event.Cut, 0, false)
}

func TestReplyIsRecordedBeforeTheClientSeesItsEnd(t *testing.T) {
	for _, whole := range []string{answer, opening + closing} {
		r := newRig(t, always(200, whole))
		r.tape.lag = 50 * time.Millisecond
		r.begin(whole)
		if _, replies := r.tape.soFar(); len(replies) != 1 {
			t.Errorf("the client overtook the record of %q", whole)
		}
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
	resume := make(chan struct{})
	r := newRig(t, pausing(resume, strings.Repeat(text, 2000)+closing))
	_ = r.begin(opening).Close()
	if _, idle := r.IdleSince(); idle {
		t.Error("idle with a reply in flight")
	}
	before := time.Now()
	time.AfterFunc(50*time.Millisecond, func() { close(resume) })
	r.onlyReply(event.Answered, 110, true)
	if since, idle := r.IdleSince(); !idle || since.Before(before) {
		t.Errorf("idle %v since %v", idle, since)
	}
}

// pipeListener hands out the connections that a test gives it.
type pipeListener struct{ connections chan net.Conn }

func (l pipeListener) Accept() (net.Conn, error) {
	if connection, open := <-l.connections; open {
		return connection, nil
	}
	return nil, net.ErrClosed
}
func (l pipeListener) Close() error   { close(l.connections); return nil }
func (l pipeListener) Addr() net.Addr { return &net.TCPAddr{} }

func TestClientThatStopsReadingLosesNoUsage(t *testing.T) {
	arrived := make(chan struct{})
	r := newRig(t, func(w http.ResponseWriter, _ *http.Request) {
		send(w, opening+closing)
		close(arrived)
	})
	// A pipe has no buffer, so the meter's first write blocks.
	client, server := net.Pipe()
	defer client.Close()
	listener := pipeListener{make(chan net.Conn, 1)}
	listener.connections <- server
	r.Serve(listener)
	request, _ := http.NewRequest(http.MethodPost, r.url+messages, strings.NewReader(askStream))
	request.Header.Set("X-Api-Key", r.Key())
	if err := request.Write(client); err != nil {
		t.Fatal(err)
	}
	<-arrived
	r.Close(time.Second)
	r.onlyReply(event.Answered, 110, true)
}

func TestCloseAbandonsWhatDoesNotDrain(t *testing.T) {
	r := newRig(t, pausing(nil, ""))
	r.begin(opening)
	r.Close(20 * time.Millisecond)
	if _, replies := r.tape.soFar(); len(replies) != 1 {
		t.Fatal("Close returned before the reply was recorded")
	}
	r.onlyReply(event.Abandoned, 101, false)
}

func TestCloseEndsAListenerThatNeverAccepted(t *testing.T) {
	meter, listener := New(Config{}), pipeListener{make(chan net.Conn)}
	meter.Serve(listener)
	meter.Close(patience)
	select {
	case <-listener.connections:
	default:
		t.Error("the listener is open")
	}
}

func TestSilenceIsAStall(t *testing.T) {
	const stall = 200 * time.Millisecond
	mute := func(_ http.ResponseWriter, request *http.Request) {
		_, _ = io.Copy(io.Discard, request.Body)
		<-request.Context().Done()
	}
	for name, c := range map[string]struct {
		provide http.HandlerFunc
		body    string
		tokens  int64
		least   time.Duration
	}{
		"within a stream": {pausing(nil, ""), askStream, 101, stall},
		"before a stream": {mute, askStream, 0, stall},
		"not streamed":    {mute, ask, 0, 2 * stall},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, c.provide, func(config *Config) { config.Limits.Stall = stall })
			got := r.post(messages, c.body)
			reply := r.onlyReply(event.Stalled, c.tokens, false)
			if got.err == nil && got.status == 200 || !r.isHalted() || reply.Millis < c.least.Milliseconds() {
				t.Errorf("got %+v and %+v, halted %v", got, reply, r.isHalted())
			}
		})
	}
}

func TestStallOverHTTP2(t *testing.T) {
	t.Parallel()
	provider := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.ProtoMajor != 2 {
			t.Errorf("spoke %s", request.Proto)
		}
		pausing(nil, "")(w, request)
	}))
	provider.EnableHTTP2 = true
	provider.StartTLS()
	t.Cleanup(provider.Close)
	r := newRig(t, nil, func(c *Config) {
		c.Upstream.BaseURL, c.Limits.Stall = provider.URL, time.Second
		c.Transport.(*http.Transport).TLSClientConfig = provider.Client().Transport.(*http.Transport).TLSClientConfig
	})
	r.post(messages, askStream)
	r.onlyReply(event.Stalled, 101, false)
}

func TestLongStreamIsNoStall(t *testing.T) {
	t.Parallel()
	r := newRig(t, func(w http.ResponseWriter, _ *http.Request) {
		send(w, opening)
		for range 30 {
			time.Sleep(25 * time.Millisecond)
			send(w, ": ping\n")
		}
		send(w, closing)
	}, func(c *Config) { c.Limits.Stall = 600 * time.Millisecond })
	r.post(messages, askStream)
	r.onlyReply(event.Answered, 110, true)
}
