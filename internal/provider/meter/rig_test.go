package meter

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"paircheck/internal/base/digest"
	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/model"
	"paircheck/internal/evidence/price"
	"paircheck/internal/evidence/usage"
)

const (
	realKey  = "made/up+key-0123456789"
	messages = "/v1/messages"
	chat     = "/v1/chat/completions"

	ask       = `{"model":"m"}`
	askStream = `{"model":"m","stream":true}`
	// Each whole answer uses 110 tokens, which cost $0.12.
	answer  = `{"model":"m","usage":{"input_tokens":100,"cache_read_input_tokens":0,"output_tokens":10}}`
	opening = "event: message_start\n" +
		`data: {"type":"message_start","message":{"model":"m","usage":{"input_tokens":100,"cache_read_input_tokens":0,"output_tokens":1}}}` + "\n\n"
	text    = "event: content_block_delta\n" + `data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"some words"}}` + "\n\n"
	closing = `data: {"type":"message_delta","delta":{"stop_reason":"end_turn"},"usage":{"output_tokens":10}}` + "\n\n" +
		`data: {"type":"message_stop"}` + "\n\n"

	// patience is reached only by a test that is failing.
	patience = 20 * time.Second
)

// tape is a Recorder in memory.
type tape struct {
	sync.Mutex
	requests                      []event.Request
	replies                       []event.Reply
	blobs                         []string
	requestErr, replyErr, blobErr error
	// lag widens the gap in which a client could overtake the record.
	lag time.Duration
}

func (t *tape) Request(request event.Request) error {
	t.Lock()
	defer t.Unlock()
	if t.requestErr == nil {
		t.requests = append(t.requests, request)
	}
	return t.requestErr
}

func (t *tape) Reply(reply event.Reply) error {
	time.Sleep(t.lag)
	t.Lock()
	defer t.Unlock()
	t.replies = append(t.replies, reply)
	return t.replyErr
}

func (t *tape) Blob(data []byte) (digest.Hash, error) {
	t.Lock()
	defer t.Unlock()
	t.blobs = append(t.blobs, string(data))
	return digest.Of(data), t.blobErr
}

func (t *tape) soFar() ([]event.Request, []event.Reply) {
	t.Lock()
	defer t.Unlock()
	return slices.Clone(t.requests), slices.Clone(t.replies)
}

// rig is a meter between a client and a provider.
type rig struct {
	*Meter
	t         testing.TB
	tape      *tape
	provider  *httptest.Server
	url       string
	client    *http.Client
	forwarded atomic.Int64
}

func newRig(t testing.TB, provide http.HandlerFunc, adjust ...func(*Config)) *rig {
	return newRigOn(t, loopback, provide, adjust...)
}

func newRigOn(t testing.TB, network network, provide http.HandlerFunc, adjust ...func(*Config)) *rig {
	front, dialMeter := network(t)
	back, dialProvider := network(t)
	r := &rig{t: t, tape: &tape{}, url: "http://" + front.Addr().String()}
	r.client = &http.Client{Transport: &http.Transport{DialContext: dialMeter, MaxIdleConnsPerHost: 64}, Timeout: patience}
	handler := func(w http.ResponseWriter, request *http.Request) {
		r.forwarded.Add(1)
		provide(w, request)
	}
	r.provider = &httptest.Server{Listener: back, Config: &http.Server{Handler: http.HandlerFunc(handler)}}
	r.provider.Start()
	transport := NewTransport()
	transport.DialContext = dialProvider
	config := Config{
		Upstream: Upstream{API: model.Anthropic, BaseURL: r.provider.URL + "/tenant-7", Key: realKey},
		Prices:   price.Table{"m": {Input: opt.Of(1000 * money.Dollar), Output: opt.Of(2000 * money.Dollar)}},
		Recorder: r.tape, Transport: transport, Model: "m",
	}
	for _, change := range adjust {
		change(&config)
	}
	r.Meter = New(config)
	r.Serve(front)
	t.Cleanup(func() {
		r.Close(0)
		r.client.CloseIdleConnections()
		transport.CloseIdleConnections()
		r.provider.Close()
	})
	return r
}

func send(w http.ResponseWriter, data string) {
	_, _ = io.WriteString(w, data)
	_ = http.NewResponseController(w).Flush()
}

func always(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func echo(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	send(w, string(body))
}

// pausing sends the opening, and the rest once resume is closed.
func pausing(resume <-chan struct{}, rest string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		send(w, opening)
		select {
		case <-resume:
			send(w, rest)
		case <-r.Context().Done():
		}
	}
}

// open posts a request. header is names and values in turn; without any, the meter's key is sent.
func (r *rig) open(path, body string, header ...string) *http.Response {
	r.t.Helper()
	request, _ := http.NewRequest(http.MethodPost, r.url+path, strings.NewReader(body))
	if header == nil {
		header = []string{"X-Api-Key", r.Key()}
	}
	for pair := range slices.Chunk(header, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response, err := r.client.Do(request)
	if err != nil {
		r.t.Error(err)
		return &http.Response{Body: http.NoBody}
	}
	return response
}

type seen struct {
	status int
	header http.Header
	body   string
	err    error
}

func (r *rig) post(path, body string, header ...string) seen {
	r.t.Helper()
	response := r.open(path, body, header...)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	return seen{response.StatusCode, response.Header, string(data), err}
}

// begin starts a stream and reads exactly want from it.
func (r *rig) begin(want string) io.ReadCloser {
	r.t.Helper()
	body := r.open(messages, askStream).Body
	r.t.Cleanup(func() { _ = body.Close() })
	got := make([]byte, len(want))
	if _, err := io.ReadFull(body, got); err != nil || string(got) != want {
		r.t.Fatalf("got %q and %v, want %q", got, err, want)
	}
	return body
}

// onlyReply closes the meter and checks the one reply that it recorded.
func (r *rig) onlyReply(outcome event.Outcome, tokens int64, final bool) event.Reply {
	r.t.Helper()
	summary := r.Close(patience)
	requests, replies := r.tape.soFar()
	if len(requests) != 1 || len(replies) != 1 || replies[0].Outcome != outcome || replies[0].FinalUsage != final || summary.Spend.Tokens != tokens {
		r.t.Fatalf("want one %s reply of %d tokens, final %v; got %+v and %+v", outcome, tokens, final, replies, summary)
	}
	return replies[0]
}

func (r *rig) isHalted() bool {
	select {
	case <-r.Halted():
		return true
	default:
		return false
	}
}

// purse is a study's total, shared by some meters.
type purse struct {
	total money.USD

	mutex    sync.Mutex
	reserved map[*tape]usage.Spend
}

// share returns Config.Reserve for one meter.
func (p *purse) share(c *Config) func(usage.Spend) Totals {
	own, prices := c.Recorder.(*tape), c.Prices
	return func(amount usage.Spend) Totals {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		if p.reserved == nil {
			p.reserved = map[*tape]usage.Spend{}
		}
		p.reserved[own] = amount
		totals := Totals{Budget: event.Budget{USD: opt.Of(p.total)}}
		for each, reserved := range p.reserved {
			if each != own {
				totals.Others = totals.Others.Add(reserved)
			}
			_, replies := each.soFar()
			for _, reply := range replies {
				totals.Committed = totals.Committed.Add(prices.Spend("m", reply)).Add(reply.Unseen())
			}
		}
		return totals
	}
}
