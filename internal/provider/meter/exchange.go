package meter

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
	"time"

	"paircheck/internal/base/digest"
	"paircheck/internal/base/label"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/model"
	"paircheck/internal/provider/wire"
)

// busyStallFactor multiplies Limits.Stall for a reply that is expected to be quiet: one that is not streamed, or a
// stream that sends pings.
const busyStallFactor = 2

// exchange is one recorded request, on its way to the provider and back. It settles once, however many tries it takes.
// Writes to the client may fail unnoticed: the provider bills a reply whether or not anyone reads it.
type exchange struct {
	meter   *Meter
	client  http.ResponseWriter
	api     model.API
	request wire.Request
	*ticket

	started time.Time
	retries int
	// slept is the waits alone, and waited includes the failed tries.
	slept, waited time.Duration
	gaveUp        bool
	// begun says that the client has the header, so it can no longer be sent an error, nor another try's reply.
	begun bool

	try
}

// try is what belongs to one sending of the request.
type try struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	quiet  *silence
	tried  time.Time
	// header, status and firstByte are empty until the provider's header arrives.
	header    http.Header
	status    int
	firstByte time.Duration
	// sent says that the whole request was written, and source counts what came back.
	sent   *atomic.Bool
	source *watchedReader
	// held is the start of the reply, which the client does not get while the try may still be repeated.
	held     []byte
	listener *wire.Listener
}

// ending is how a try ended.
type ending struct {
	reply wire.Reply
	// retryable says that, if the provider was unavailable, another try may succeed.
	retryable bool
	// deliver gives the client the rest, once the reply is recorded.
	deliver func()
	// mayBeBilled says that the provider was unavailable only after it had taken the request.
	mayBeBilled bool
}

func (x *exchange) run(incoming *http.Request) {
	x.started = time.Now()
	for again := true; again; {
		again = x.tryOnce(incoming)
	}
}

func (x *exchange) tryOnce(incoming *http.Request) (again bool) {
	ctx, cancel := context.WithCancelCause(x.meter.upstreamCtx)
	defer cancel(nil)
	stall := x.meter.config.Limits.Stall
	quiet := &silence{limit: stall, idleLimit: stall * busyStallFactor, expired: func() { cancel(errStalled) }}
	if x.record.Generates && !x.request.Stream {
		quiet.limit = quiet.idleLimit
	}
	x.try = try{ctx: ctx, cancel: cancel, quiet: quiet, tried: time.Now(), sent: new(atomic.Bool), source: &watchedReader{silence: quiet}}
	x.listener = x.request.NewListener()

	var end ending
	if response, err := x.send(incoming); err != nil {
		end = x.breakOff(connectionFailed, err)
	} else {
		defer response.Body.Close()
		end = x.receive(response)
	}
	if end.mayBeBilled && x.record.Generates {
		x.meter.budget.mayHaveBilled(x.ticket, end.reply, time.Since(x.tried))
		end.reply.Usage = nil
	}
	if x.waitAndRetry(incoming.Context(), end) {
		return true
	}
	if incoming.Context().Err() != nil {
		x.meter.budget.gaveUpAfter(x.queued)
	}
	x.settle(end)
	end.deliver()
	return false
}

var connectionFailed = wire.Reply{Outcome: event.Unavailable, ErrorCode: "connection_failed"}

// send asks the provider once. Nothing has reached the client when it returns.
func (x *exchange) send(incoming *http.Request) (*http.Response, error) {
	target, sent := wire.Address(x.meter.config.Upstream.BaseURL, x.request.Endpoint, incoming.RequestURI), x.sent
	traced := httptrace.WithClientTrace(x.ctx, &httptrace.ClientTrace{WroteRequest: func(wrote httptrace.WroteRequestInfo) { sent.Store(wrote.Err == nil) }})
	outgoing, err := http.NewRequestWithContext(traced, incoming.Method, target, bytes.NewReader(x.request.Body))
	if err != nil {
		return nil, err
	}
	outgoing.Header = x.meter.providerHeader(incoming.Header, outgoing.URL.Path)
	defer x.quiet.watch()()
	return x.meter.config.Transport.RoundTrip(outgoing)
}

// breakOffEmpty is breakOff for a successful status that no content followed.
func (x *exchange) breakOffEmpty(err error) ending {
	if x.holding() {
		return x.breakOff(connectionFailed, err)
	}
	return x.breakOff(wire.Reply{Outcome: event.Cut}, err)
}

// breakOff ends a try whose connection failed or was given up.
func (x *exchange) breakOff(reply wire.Reply, err error) ending {
	switch cause := context.Cause(x.ctx); {
	case errors.Is(cause, errStalled):
		reply.Outcome, reply.ErrorCode, err = event.Stalled, "", cause
	case errors.Is(cause, errAbandoned):
		reply.Outcome, reply.ErrorCode, err = event.Abandoned, "", cause
	case reply.Outcome == event.Answered:
		reply.Outcome = event.Cut
	}
	reply.Error = []byte(describe(err))
	mayBeBilled := reply.Outcome == event.Unavailable && x.sent.Load()
	return ending{reply: reply, retryable: retryableError(err), mayBeBilled: mayBeBilled, deliver: func() {
		if x.begun {
			// This resets the connection. Ending it in good order would pass the reply off as whole.
			panic(http.ErrAbortHandler)
		}
		x.forbidRetry()
		writeError(x.client, x.api, http.StatusBadGateway, string(x.meter.scrubber.diagnostic(reply.Error)))
	}}
}

func (x *exchange) settle(end ending) {
	reply, scrub := end.reply, x.meter.scrubber.diagnostic
	if reply.Error == nil && (reply.Outcome == event.Cut || reply.FalseStart && reply.Outcome == event.Unavailable) {
		reply.Error = []byte("the reply ended early, or was not in the protocol of its request")
	}
	served := x.servedModel(reply.Model)
	recorded := event.Reply{
		Number: x.record.Number, Outcome: reply.Outcome, Status: x.status,
		ErrorCode: label.Of(string(scrub([]byte(reply.ErrorCode)))),
		Model:     served, AsAsked: model.IsAlias(x.record.Model, served, x.meter.config.ServedAs), Helpers: reply.Helpers,
		Tools: reply.Tools, Usage: reply.Usage, FinalUsage: reply.FinalUsage, Charged: cmp.Or(reply.Charged, wire.Header(x.header).Charged()),
		FirstByteMillis: x.firstByte.Milliseconds(), Millis: time.Since(x.started).Milliseconds(),
		Retries: x.retries, WaitedMillis: x.waited.Milliseconds(), HeldMillis: x.queued.Milliseconds(), RetryAt: x.retryAt(end),
	}
	if reply.ID != "" {
		recorded.ID = label.Label(digest.OfText(reply.ID).Short())
	}
	if reply.Outcome == event.Abandoned {
		recorded.SilentMillis = x.quiet.idle.Milliseconds()
	}
	x.meter.budget.settle(x.ticket, settlement{
		Ended: Ended{Request: x.request, Model: x.record.Model, Sent: x.tried, Answer: x.listener.Answer()},
		reply: recorded, header: x.header, errorText: scrub(reply.Error), gaveUp: x.gaveUp,
		prompt: promptOf(x.request), begun: x.tried.Add(x.firstByte),
		received: int64(x.source.bytes), rewritten: reply.Rewritten,
	})
}

// servedModel returns the model that answered. OpenAI names a substitute only in a header, while the body
// repeats the request. A header that repeats the request does not hide a substitute in the body.
func (x *exchange) servedModel(inBody label.Label) label.Label {
	inHeader := label.Of(string(x.meter.scrubber.answer([]byte(x.header.Get("Openai-Model")))))
	if inHeader == "" || model.Matches(x.record.Model, inHeader) {
		return cmp.Or(inBody, inHeader)
	}
	return inHeader
}
