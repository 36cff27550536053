package meter

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"paircheck/internal/evidence/event"
	"paircheck/internal/provider/wire"
)

const (
	// maxErrorBody bounds what is read of a provider's error.
	maxErrorBody = 256 << 10
	// maxHold bounds for how long a reply is held once the model has started, since clients wait only so long for a header.
	maxHold = 15 * time.Second
)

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
	x.listener.Hear(bytes.TrimSpace(data))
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
		data := scrubber.answer(frame.Data)
		step := decoder.Event(data)
		x.listener.Hear(bytes.TrimSpace(data))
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
