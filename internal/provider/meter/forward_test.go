package meter

import (
	"bufio"
	"compress/gzip"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"paircheck/internal/base/money"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/usage"
	"paircheck/internal/provider/wire"
)

func TestRequestIsRecordedAndThenForwardedUnchanged(t *testing.T) {
	const body = "{ \"model\" : \"m\",\n\"output_config\":{\"effort\":\"low\"}, \"x\":\"\\u0041\", \"n\":1.0 }"
	var r *rig
	r = newRig(t, func(w http.ResponseWriter, request *http.Request) {
		got, _ := io.ReadAll(request.Body)
		if string(got) != body || request.RequestURI != "/tenant-7/v1/messages?beta=true" ||
			request.Header.Get("Anthropic-Beta") != "b" || request.Header.Get("X-Http-Method-Override") != "" {
			t.Errorf("the provider got %s %v %q", request.RequestURI, request.Header, got)
		}
		if requests, _ := r.tape.soFar(); len(requests) != 1 {
			t.Error("forwarded before it was recorded")
		}
		w.Header().Set("Request-Id", "r1")
		send(w, answer)
	}, func(c *Config) {
		c.Inspect = func(header http.Header, request wire.Request, record *event.Request) {
			if request.Contains("A") && header.Get("Anthropic-Beta") == "b" {
				record.Role = event.Subagent
			}
		}
	})
	got := r.post(messages+"?beta=true", body, "X-Api-Key", r.Key(), "Anthropic-Beta", "b", "X-Http-Method-Override", "DELETE")
	if got.status != 200 || got.body != answer || got.header.Get("Request-Id") != "r1" {
		t.Errorf("the client got %+v", got)
	}
	reply := r.onlyReply(event.Answered, 110, true)
	reply.Millis, reply.FirstByteMillis, reply.Prompt, r.tape.requests[0].Estimate = 0, 0, "", usage.Spend{}
	diff := cmp.Diff(event.Request{Number: 1, Endpoint: "messages", Generates: true, Role: event.Subagent, Model: "m", Effort: "low", Bytes: int64(len(body))}, r.tape.requests[0]) +
		cmp.Diff(event.Reply{Number: 1, Outcome: event.Answered, Status: 200, Model: "m", Usage: []usage.Usage{{Input: 100, Output: 10}}, FinalUsage: true}, reply) +
		cmp.Diff(Summary{Requests: 1, Spend: usage.Spend{Tokens: 110, USD: 12 * money.Cent}}, r.Close(0))
	if diff != "" {
		t.Error(diff)
	}
}

func TestRealKeyReplacesTheThrowawayOne(t *testing.T) {
	for _, c := range []struct{ header, scheme, key, want string }{
		{"X-Api-Key", "", realKey, realKey},
		{"Authorization", "bearer ", realKey, "Bearer " + realKey},
		{"Authorization", "Bearer ", "", ""},
	} {
		r := newRig(t, func(w http.ResponseWriter, request *http.Request) {
			if request.Header.Get(c.header) != c.want || request.Header.Get("Api-Key") != "" {
				t.Errorf("%+v: the provider got %v", c, request.Header)
			}
			send(w, answer)
		}, func(config *Config) { config.Upstream.Key = c.key })
		r.post(messages, ask, c.header, c.scheme+r.Key(), "Api-Key", "a key that the agent found")
		r.onlyReply(event.Answered, 110, true)
	}
}

func TestOtherKeysAreTurnedAway(t *testing.T) {
	r, other := newRig(t, always(200, answer)), newRig(t, always(200, answer))
	for _, key := range []string{"", realKey, other.Key(), r.Key() + "x"} {
		if got := r.post(messages, ask, "X-Api-Key", key); got.status != 401 {
			t.Errorf("%q: got %+v", key, got)
		}
	}
	if r.forwarded.Load() != 0 || r.isHalted() || len(r.Key()) != len(other.Key()) {
		t.Error("a request left, the meter halted, or keys differ in length")
	}
}

func TestOnlyMeteredOperationsAreForwarded(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("another server was reached") }))
	defer elsewhere.Close()
	r := newRig(t, always(200, `{"data":[]}`))
	status := func(line, header string) int {
		connection, err := net.Dial("tcp", strings.TrimPrefix(r.url, "http://"))
		if err != nil {
			t.Fatal(err)
		}
		defer connection.Close()
		_, _ = fmt.Fprintf(connection, "%s HTTP/1.1\r\nHost: %s\r\nX-Api-Key: %s\r\n%sContent-Length: 2\r\n\r\n{}", line, elsewhere.Listener.Addr(), r.Key(), header)
		response, err := http.ReadResponse(bufio.NewReader(connection), nil)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		return response.StatusCode
	}
	blocked := map[string]string{
		"POST /v1/messages/batches": "", "POST /v1/files": "", "GET /v1/models/../files": "", "POST /v1/%6dessages": "", "OPTIONS *": "",
		"POST " + elsewhere.URL + messages:              "",
		"CONNECT " + elsewhere.Listener.Addr().String(): "",
		"GET /v1/models":                                "Connection: Upgrade\r\nUpgrade: websocket\r\n",
	}
	for line, header := range blocked {
		if got := status(line, header); got != 404 {
			t.Errorf("%s: got %d", line, got)
		}
	}
	if got := r.post(messages, `{"model":"cheap","model":"dear"}`); got.status != 400 || !strings.Contains(got.body, "twice") || r.forwarded.Load() != 0 {
		t.Errorf("got %+v, and %d requests left", got, r.forwarded.Load())
	}
	if got := status("GET /v1/models", ""); got != 200 {
		t.Errorf("listing models: got %d", got)
	}
	r.onlyReply(event.Answered, 0, false)
	if got := r.Close(0).Blocked; got != len(blocked) {
		t.Errorf("%d blocked", got)
	}
}

func TestRedirectIsNotFollowed(t *testing.T) {
	r := newRig(t, func(w http.ResponseWriter, request *http.Request) {
		http.Redirect(w, request, "/moved", http.StatusTemporaryRedirect)
	})
	if got := r.post(messages, ask); got.status != 502 || got.header.Get("Location") != "" || r.forwarded.Load() != 1 {
		t.Errorf("got %+v", got)
	}
	r.onlyReply(event.Unavailable, 0, false)
}

func TestEchoedSecretsAreScrubbed(t *testing.T) {
	for name, c := range map[string]struct {
		status        int
		before, after string
	}{
		"an error":          {401, "", ""},
		"an error as a 200": {200, "", ""},
		"an error event":    {200, opening + "data: ", "\n\n"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, func(w http.ResponseWriter, request *http.Request) {
				w.Header().Set("X-Echo", realKey)
				w.WriteHeader(c.status)
				echoes := []string{realKey, url.QueryEscape(realKey), strings.NewReplacer("/", `\/`, "+", `\u002B`).Replace(realKey), request.Host + request.RequestURI}
				send(w, c.before+`{"error":{"code":"`+realKey+`","message":"bad: `+strings.Join(echoes, " ")+`"}}`+c.after)
			})
			got := r.post(messages, askStream)
			r.Close(patience)
			for _, everything := range []string{fmt.Sprint(got), fmt.Sprint(r.tape.blobs, r.tape.replies)} {
				if strings.Contains(everything, "0123456789") || !strings.Contains(everything, "bad: [key] [key] [key] [provider]/v1/messages") {
					t.Errorf("not scrubbed: %s", everything)
				}
			}
		})
	}
}

func TestAnswersLoseARealKeyButNotAWord(t *testing.T) {
	for key, want := range map[string]string{realKey: "[key]", "words": "words"} {
		r := newRig(t, always(200, opening+strings.Replace(text, "words", key, 1)+closing), func(c *Config) { c.Upstream.Key = key })
		if got := r.post(messages, askStream); got.body != opening+strings.Replace(text, "words", want, 1)+closing {
			t.Errorf("got %q", got.body)
		}
	}
}

func TestChatUsageReachesOnlyAClientThatAsked(t *testing.T) {
	const (
		content = "data: {\"model\":\"m\",\"choices\":[{\"finish_reason\":\"stop\"}]}\r\n\r\n"
		count   = "data: {\"choices\":[],\r\ndata: \"usage\":{\"prompt_tokens\":100,\"completion_tokens\":10}}\r\n\r\n"
		done    = "data: [DONE]\r\n\r\n"
		asking  = `{"model":"m","stream":true,"stream_options":{"include_usage":true}}`
	)
	for body, want := range map[string]string{askStream: content + done, asking: content + count + done} {
		r := newRig(t, func(w http.ResponseWriter, request *http.Request) {
			if got, _ := io.ReadAll(request.Body); string(got) != asking {
				t.Errorf("the provider got %s", got)
			}
			always(200, content+count+done)(w, request)
		})
		if got := r.post(chat, body); got.body != want || got.err != nil {
			t.Errorf("%s: got %+v", body, got)
		}
		r.onlyReply(event.Answered, 110, true)
	}
}

func TestReplyIsReadByItsBytesNotItsLabel(t *testing.T) {
	for _, c := range []struct{ request, reply string }{{askStream, answer}, {ask, opening + closing}, {ask, "\n \n" + answer}} {
		r := newRig(t, always(200, c.reply))
		if got := r.post(messages, c.request); got.body != c.reply {
			t.Errorf("got %+v", got)
		}
		r.onlyReply(event.Answered, 110, true)
	}
}

func TestGzipStreamsAsItComes(t *testing.T) {
	resume := make(chan struct{})
	r := newRig(t, func(w http.ResponseWriter, request *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		zipped := gzip.NewWriter(w)
		defer zipped.Close()
		_, _ = io.WriteString(zipped, opening)
		_ = zipped.Flush()
		send(w, "")
		select {
		case <-resume:
		case <-request.Context().Done():
		}
		_, _ = io.WriteString(zipped, closing)
	})
	body := r.begin(opening)
	close(resume)
	if rest, err := io.ReadAll(body); string(rest) != closing || err != nil {
		t.Errorf("got %q and %v", rest, err)
	}
	r.onlyReply(event.Answered, 110, true)
}
