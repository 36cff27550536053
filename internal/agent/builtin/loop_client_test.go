package builtin

import (
	"net/http"
	"slices"
	"testing"
	"time"
)

func refusal(status int, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for pair := range slices.Chunk(header, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		http.Error(w, "not now", status)
	}
}

func broken(start http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		start(w, r)
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	}
}

func TestPassingFaultsAreRetried(t *testing.T) {
	// A whole call in both protocols, in a reply that never ends.
	unfinished := stream(`{"type":"content_block_start",` +
		`"content_block":{"type":"tool_use","id":"a","name":"shell","input":{"command":"echo >ran"}},` +
		`"choices":[{"delta":{"tool_calls":[{"id":"a","function":{"name":"shell","arguments":{"command":"echo >ran"}}}]}}]}`)
	for name, fault := range map[string]http.HandlerFunc{
		"429":                  refusal(429),
		"529":                  refusal(529),
		"no response":          func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"an empty reply":       plain(""),
		"a web page":           plain("<html></html>"),
		"other JSON":           plain(`{"status":"ok"}`),
		"half a plain reply":   plain(`{"content":[`),
		"half an event":        plain(`data: {"type":`),
		"only an ending":       stream("[DONE]"),
		"an early end":         unfinished,
		"a broken connection":  broken(unfinished),
		"an error in a stream": stream(`{"type":"error","error":{"type":"overloaded_error"}}`),
	} {
		for _, api := range apis {
			t.Run(api+"/"+name, func(t *testing.T) {
				listening := serve(t, fault, finished)
				s := new(session).run(t, listening.url, api)
				s.wantResult(t, done, 1, "")
				if requests, _ := listening.seen(); len(requests) != 2 || requests[0] != requests[1] {
					t.Errorf("want the same request twice, got %q", requests)
				}
				if s.file("ran") != "" {
					t.Error("a call from an unfinished reply ran")
				}
			})
		}
	}
}

func TestLastingFaults(t *testing.T) {
	const ms = time.Millisecond
	backOff := []time.Duration{250 * ms, 500 * ms, 1000 * ms}
	for name, test := range map[string]struct {
		fault http.HandlerFunc
		waits []time.Duration
		cause string
	}{
		"400":             {refusal(400), nil, "400: not now"},
		"401":             {refusal(401), nil, "401"},
		"a redirect":      {refusal(307, "Location", "/elsewhere"), nil, "307"},
		"told not to":     {refusal(429, "x-should-retry", "false"), nil, "429"},
		"500":             {refusal(500), backOff, "500"},
		"an error as 200": {plain(`{"error":{"message":"no model loaded"}}`), backOff, "no model loaded"},
		"told to wait":    {refusal(429, "Retry-After", "2"), slices.Repeat([]time.Duration{2000 * ms}, 3), "429"},
		"for too long":    {refusal(503, "Retry-After", "1e99"), slices.Repeat([]time.Duration{longestWait}, 3), "503"},
		"in nonsense":     {refusal(503, "Retry-After", "NaN"), backOff, "503"},
	} {
		for _, api := range apis {
			t.Run(api+"/"+name, func(t *testing.T) {
				listening := serve(t, test.fault)
				s := new(session).run(t, listening.url, api)
				s.wantResult(t, failed, 0, test.cause)
				if requests, _ := listening.seen(); !slices.Equal(s.waits, test.waits) || len(requests) != len(test.waits)+1 {
					t.Errorf("%d requests, with waits %v; want waits %v", len(requests), s.waits, test.waits)
				}
			})
		}
	}
}

func TestAWholeReplyIsNotPaidForTwice(t *testing.T) {
	const whole = `{"choices":[{"delta":{"content":"Done."},"finish_reason":"stop"}]}`
	for name, reply := range map[string]http.HandlerFunc{
		"cut in the usage": broken(plain("data: " + whole + "\n\ndata: {\"usa")),
		"never closed": func(w http.ResponseWriter, r *http.Request) {
			stream(whole, "[DONE]")(w, r)
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := new(session).run(t, serve(t, reply).url, "openai")
			s.wantResult(t, done, 1, "")
			if len(s.waits) > 0 {
				t.Errorf("it tried again: %s", &s.stderr)
			}
		})
	}
}

// Go never proxies loopback addresses, so no request to a test's server could show this.
func TestNoProxyIsUsed(t *testing.T) {
	transport, ok := newClient("", http.Header{}, host{}).http.Transport.(*http.Transport)
	if !ok || transport.Proxy != nil {
		t.Error("the client may use a proxy")
	}
}
