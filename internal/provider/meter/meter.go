// Package meter is the loopback proxy through which one attempt reaches its provider.
// It holds the real key, records every request and its usage, and enforces the limits.
package meter

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"paircheck/internal/base/awake"
	"paircheck/internal/base/digest"
	"paircheck/internal/base/label"
	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/model"
	"paircheck/internal/evidence/price"
	"paircheck/internal/evidence/trace"
	"paircheck/internal/evidence/usage"
	"paircheck/internal/provider/wire"
)

// Upstream is the only place that a meter forwards to.
type Upstream struct {
	API model.API
	// BaseURL is as wire.TrimBase returns it.
	BaseURL string
	// Key is empty for a server that needs none.
	Key string
}

// Limits cap one attempt. A field left at its zero value is no cap.
type Limits struct {
	// Requests counts generating requests only.
	Requests int
	USD      opt.Value[money.USD]
	Tokens   opt.Value[int64]
	// Stall is the longest silence in a stream. A reply that is not streamed, or only pings, gets twice as long.
	Stall time.Duration
	// Retries is how often the meter asks again for one request. 0 is never.
	Retries int
}

// Recorder stores what the meter sees. Each method returns once that is durable.
type Recorder interface {
	Request(event.Request) error
	Reply(event.Reply) error
	Blob(data []byte) (digest.Hash, error)
}

// Config describes a meter. The meter calls Recorder and the functions below one at a time, takes
// requests in the order of their numbers, and calls nothing after Close. They must not call the meter.
type Config struct {
	Upstream Upstream
	Limits   Limits
	Prices   price.Table
	Recorder Recorder
	// Arrived is given each request, even one that is then turned away. It may be nil.
	Arrived func(wire.Request)
	// Inspect may add to a request's event before it is recorded. The header is the client's. It may be nil.
	Inspect func(http.Header, wire.Request, *event.Request)
	// InspectReply may add to the event of a reply that had a status. The header is the provider's. It may be nil.
	InspectReply func(http.Header, *event.Reply)
	// Observe may add to the event of a reply that a model may have written. It may be nil.
	Observe func(Ended, *event.Reply)
	// Reserve sets what this attempt holds of the study's budget, and then returns the state of that. It may be nil.
	Reserve func(usage.Spend) Totals
	// Model is the arm's, and Typical what its requests have cost in other attempts.
	Model   label.Label
	Typical usage.Spend
	// ServedAs lists the other names under which the provider answers.
	ServedAs []label.Label
	// Transport is shared among meters; see NewTransport.
	Transport http.RoundTripper
}

// Ended is a request, and what came of its last try.
type Ended struct {
	Request wire.Request
	Model   label.Label
	Sent    time.Time
	Answer  trace.Answer
}

// Summary is what a meter saw in all.
type Summary struct {
	// Limit is the one at which a request was turned away, if any.
	Limit event.Limit
	// Requests counts the recorded requests, free ones included.
	Requests int
	Spend    usage.Spend
	// Blocked counts requests to paths that are not forwarded.
	Blocked int
	// Held is how long requests waited for room under a cap, and HeldBack says that the agent gave up on one of them.
	Held     time.Duration
	HeldBack bool
	// Err is the first failure to record.
	Err error
}

// Meter serves one attempt.
type Meter struct {
	config   Config
	key      string
	scrubber scrubber
	budget   *budget
	delays   delays
	server   *http.Server
	serving  sync.WaitGroup

	// Requests to the provider run under upstreamCtx, not under the client's request, so they outlast a hang-up.
	upstreamCtx context.Context
	abandon     context.CancelCauseFunc
}

// NewTransport returns a transport for meters to share. It honours HTTPS_PROXY, HTTP_PROXY and NO_PROXY.
func NewTransport() *http.Transport {
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
		ForceAttemptHTTP2:   true,
		TLSHandshakeTimeout: 30 * time.Second,
		MaxIdleConnsPerHost: 128,
		IdleConnTimeout:     30 * time.Second,
		// Without pings, one dead HTTP/2 connection would stall every attempt that shares it.
		HTTP2: &http.HTTP2Config{SendPingTimeout: time.Minute},
	}
}

func New(config Config) *Meter {
	m := &Meter{config: config, key: "paircheck-" + rand.Text(), scrubber: newScrubber(config.Upstream), budget: newBudget(config)}
	m.upstreamCtx, m.abandon = context.WithCancelCause(context.Background())
	m.server = &http.Server{
		Handler:                      http.HandlerFunc(m.handle),
		ReadHeaderTimeout:            time.Minute,
		DisableGeneralOptionsHandler: true,
		ErrorLog:                     slog.NewLogLogger(slog.DiscardHandler, slog.LevelError),
	}
	return m
}

// Key returns the throwaway key that the agent must send. All such keys have the same length.
func (m *Meter) Key() string { return m.key }

// Serve accepts connections until Close, and returns at once. Closing the listener must end its Accept.
func (m *Meter) Serve(listener net.Listener) {
	m.serving.Go(func() {
		// A listener that fails shows as an agent that reached no model.
		_ = m.server.Serve(listener)
	})
}

// Halted is closed when the attempt should be ended: a request was turned away at a limit, the provider
// refused the key or stayed unavailable, a reply stalled, or recording failed. No request leaves after that.
func (m *Meter) Halted() <-chan struct{} { return m.budget.halted }

// IdleSince returns when the last reply ended, or the meter was made. It is false while a request is in flight.
func (m *Meter) IdleSince() (time.Time, bool) { return m.budget.idleSince() }

// Waited returns the time so far during which at least one request was being retried or held back. It never falls. A wait counts while it
// lasts, and a try once it has failed.
func (m *Meter) Waited() time.Duration { return m.delays.total(time.Now()) }

var errAbandoned = errors.New("the reply was still coming when the attempt ended")

// closeGrace is how long the end of a finished reply may take to cross a connection.
const closeGrace = 250 * time.Millisecond

// Close stops accepting, and reads replies in flight for at most drain.
// When it returns, the listener is closed and every recorded request has its reply.
func (m *Meter) Close(drain time.Duration) Summary {
	deadline := awake.AfterFunc(drain, func() { m.abandon(errAbandoned) })
	defer deadline.Stop()
	defer m.abandon(errAbandoned)
	drained := m.budget.close()

	// Clients get half of the time: one that has stopped reading would keep the meter from the final usage.
	clients, giveUp := context.WithTimeout(context.Background(), drain/2)
	defer giveUp()
	go func() {
		<-drained
		time.AfterFunc(closeGrace, giveUp)
	}()
	if m.server.Shutdown(clients) != nil {
		_ = m.server.Close()
	}
	<-drained
	m.serving.Wait()
	return m.budget.summarize()
}
