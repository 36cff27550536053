package meter

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"paircheck/internal/base/digest"
	"paircheck/internal/base/label"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/model"
	"paircheck/internal/provider/wire"
)

const (
	// maxErrorBody bounds what is read of a provider's error.
	maxErrorBody = 256 << 10
	// busyStallFactor multiplies Limits.Stall for a reply that is expected to be quiet: one that is not streamed, or a
	// stream that sends pings.
	busyStallFactor = 2
	// maxHeld bounds what is held back. The events that open a Responses stream repeat the instructions and tools.
	maxHeld = 4 << 20
	// maxHold bounds for how long a reply is held once the model has started, since clients wait only so long for a header.
	maxHold = 15 * time.Second
)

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
	held []byte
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

func (x *exchange) receive(response *http.Response) ending {
	x.header, x.status, x.firstByte = response.Header, response.StatusCode, time.Since(x.tried)
	x.quiet.advance()
	source := x.source
	source.source = response.Body
	body, err := decompress(x.header, source)
	switch {
	case x.status >= http.StatusBadRequest:
		var text []byte
		if err == nil {
			// The status says enough if the body breaks off.
			text, _ = io.ReadAll(io.LimitReader(body, maxErrorBody))
		}
		return ending{
			reply: x.request.ReadFailure(x.status, wire.Header(x.header), text), retryable: retryableStatus(x.status),
			deliver: func() { x.writeWhole(x.meter.scrubber.diagnostic(text)) }, mayBeBilled: gatewayTimedOut(x.status),
		}
	case x.status/100 != 2:
		why := fmt.Sprintf("the provider answered with status %d, and redirects are not followed: check base_url", x.status)
		return ending{reply: wire.Reply{Outcome: event.Unavailable, ErrorCode: "redirect", Error: []byte(why)}, deliver: func() {
			(&refusal{http.StatusBadGateway, why}).write(x.client, x.api)
		}}
	case err != nil && source.bytes == 0 && !errors.Is(err, errEncoding):
		return x.breakOffEmpty(err)
	case err != nil:
		return x.breakOff(wire.Reply{Outcome: event.Cut}, err)
	default:
		return x.relay(bufio.NewReader(body))
	}
}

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

var errEncoding = errors.New("the reply has an encoding that was not asked for")

func decompress(header http.Header, body io.Reader) (io.Reader, error) {
	switch encoding := strings.ToLower(header.Get("Content-Encoding")); encoding {
	case "", "identity":
		return body, nil
	case "gzip", "x-gzip":
		return gzip.NewReader(body)
	default:
		return nil, fmt.Errorf("%w: %q", errEncoding, encoding)
	}
}

// relay passes on a successful reply. Its first byte says what it is, since servers mislabel both kinds.
func (x *exchange) relay(body *bufio.Reader) ending {
	if x.request.Stream {
		x.hold(nil)
	}
	for {
		first, err := body.Peek(1)
		// Blank space before a reply that is not streamed is sent while the model writes it.
		empty := x.request.Stream || len(x.held) == 0
		switch {
		case err != nil && empty && (!errors.Is(err, io.EOF) || x.record.Generates && x.holding()):
			return x.breakOffEmpty(err)
		case err != nil && !errors.Is(err, io.EOF):
			return x.breakOff(wire.Reply{Outcome: event.Cut}, err)
		case err == nil && bytes.ContainsAny(first, " \t\r\n"):
			// Gateways send blank space to keep a connection open.
			x.hold(first)
			_, _ = body.Discard(1)
		case err == nil && first[0] == '<' && x.record.Generates && !x.begun:
			page, _ := io.ReadAll(io.LimitReader(body, maxErrorBody))
			return x.turnAway(wire.GatewayPage(page))
		case err != nil || first[0] == '{' || first[0] == '[' || !x.record.Generates:
			return x.relayWhole(body)
		default:
			return x.relayStream(wire.NewScanner(body))
		}
	}
}

func (x *exchange) relayWhole(body io.Reader) ending {
	x.quiet.advance()
	data, err := readWhole(body, -1)
	data = x.meter.scrubber.answer(data)
	decoder := x.request.NewDecoder()
	decoder.Body(data)
	reply := decoder.Reply(err != nil)
	if err != nil {
		return x.breakOff(reply, err)
	}
	if reply.ErrorCode == event.GatewayPage && !x.begun {
		return x.turnAway(wire.GatewayPage(data[:min(len(data), maxErrorBody)]))
	}
	if reply.Error != nil {
		data = x.meter.scrubber.diagnostic(data)
	}
	return ending{reply: reply, retryable: true, deliver: func() { x.writeWhole(data) }}
}

// turnAway ends a try whose successful status came with something that is no reply.
func (x *exchange) turnAway(reply wire.Reply) ending {
	return ending{reply: reply, retryable: true, deliver: func() {
		x.forbidRetry()
		writeError(x.client, x.api, http.StatusBadGateway, "the provider answered with a page, and not with a model's reply: check base_url")
	}}
}

func (x *exchange) relayStream(scanner *wire.Scanner) ending {
	scrubber, decoder := x.meter.scrubber, x.request.NewDecoder()
	onlyPings := true
	for {
		frame, err := scanner.Next()
		step := decoder.Event(scrubber.answer(frame.Data))
		raw := scrubber.answer(frame.Raw)
		if step == wire.Withhold {
			raw = nil
		}
		if step != wire.Ping {
			x.quiet.advance()
		}
		// A frame that broke off may have been anything.
		onlyPings = onlyPings && step == wire.Ping && (err == nil || len(frame.Raw) == 0)
		switch {
		case err != nil && onlyPings && x.request.Stream && x.holding():
			return x.breakOffEmpty(err)
		case step == wire.Last || errors.Is(err, io.EOF):
			reply := decoder.Reply(false)
			if reply.Outcome != event.Answered {
				raw = scrubber.diagnostic(raw)
			}
			return x.mendable(ending{reply: reply, retryable: true, deliver: func() {
				x.write(raw)
				x.relayTail(scanner, err)
			}})
		case err != nil:
			return x.mendable(x.breakOff(decoder.Reply(true), err))
		case decoder.Wrote(), decoder.Generating() && time.Since(x.tried) > x.firstByte+maxHold:
			x.write(raw)
		default:
			x.hold(raw)
		}
	}
}

// mendable lets a stream that was cut before any output be asked for again, unless the client has seen its start.
func (x *exchange) mendable(end ending) ending {
	if end.reply.Outcome == event.Cut && end.reply.FalseStart && x.holding() {
		end.reply.Outcome, end.reply.FinalUsage, end.mayBeBilled = event.Unavailable, false, true
	}
	return end
}

// relayTail reads briefly past the last event, so that the provider's connection can be used again.
func (x *exchange) relayTail(scanner *wire.Scanner, err error) {
	defer time.AfterFunc(closeGrace, func() { x.cancel(nil) }).Stop()
	for err == nil {
		var frame wire.Frame
		frame, err = scanner.Next()
		x.write(x.meter.scrubber.diagnostic(frame.Raw))
	}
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
		Model:     served, AsAsked: served != "" && model.IsAlias(x.record.Model, served, x.meter.config.ServedAs), Helpers: reply.Helpers,
		Tools: reply.Tools, Usage: reply.Usage, FinalUsage: reply.FinalUsage, Charged: cmp.Or(reply.Charged, wire.Header(x.header).Charged()),
		FirstByteMillis: x.firstByte.Milliseconds(), Millis: time.Since(x.started).Milliseconds(),
		Retries: x.retries, WaitedMillis: x.waited.Milliseconds(), RetryAt: x.retryAt(end),
	}
	if reply.ID != "" {
		recorded.ID = label.Label(digest.OfText(reply.ID).Short())
	}
	if reply.Outcome == event.Abandoned {
		recorded.SilentMillis = x.quiet.idle.Milliseconds()
	}
	x.meter.budget.settle(x.ticket, settlement{
		reply: recorded, header: x.header, errorText: scrub(reply.Error), gaveUp: x.gaveUp,
		prompt: promptOf(x.request), continues: x.request.Continues, tried: x.tried, begun: x.tried.Add(x.firstByte),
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

// holding reports whether the client has been sent nothing yet, so that the try can still be repeated.
func (x *exchange) holding() bool { return !x.begun && x.meter.config.Limits.Retries > 0 }

// hold is write for a part that comes before the model has started.
func (x *exchange) hold(data []byte) {
	if x.holding() && len(x.held)+len(data) <= maxHeld {
		x.held = append(x.held, data...)
	} else {
		x.write(data)
	}
}

// write sends the client the next part of a reply at once, after the header and what was held if it is the first.
func (x *exchange) write(data []byte) {
	if !x.begun {
		x.begun = true
		x.meter.copyHeader(x.client.Header(), x.header)
		x.forbidRetry()
		x.client.WriteHeader(x.status)
		_, _ = x.client.Write(x.held)
		x.held = nil
	}
	_, _ = x.client.Write(data)
	_ = http.NewResponseController(x.client).Flush()
}

// writeWhole is write for all that is left of a reply.
func (x *exchange) writeWhole(data []byte) {
	if !x.begun {
		x.client.Header().Set("Content-Length", strconv.Itoa(len(x.held)+len(data)))
	}
	x.write(data)
}

// forbidRetry keeps the agent's own retries from multiplying the meter's.
func (x *exchange) forbidRetry() {
	if x.gaveUp {
		x.client.Header().Set("X-Should-Retry", "false")
	}
}
