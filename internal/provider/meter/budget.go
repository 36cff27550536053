package meter

import (
	"cmp"
	"fmt"
	"net/http"
	"sync"
	"time"

	"paircheck/internal/base/label"
	"paircheck/internal/evidence/event"
	"paircheck/internal/provider/wire"
)

// budget decides whether a request may leave, and records it. One lock covers both, so that
// parallel requests cannot slip past a limit together.
type budget struct {
	config Config
	// No request leaves once either is closed.
	halted, closing chan struct{}
	// handling counts requests from their recording until the client has the reply.
	handling sync.WaitGroup

	mutex      sync.Mutex
	summary    Summary
	generating int
	inFlight   int
	lastReply  time.Time
	closed     bool
	// halt is the answer to every request once the meter has halted.
	halt *refusal
}

func newBudget(config Config) *budget {
	return &budget{config: config, halted: make(chan struct{}), closing: make(chan struct{}), lastReply: time.Now()}
}

// admit records a request, or says why it may not leave. The caller must then call settle, and last handling.Done.
func (b *budget) admit(header http.Header, request wire.Request, size int) (event.Request, *refusal) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	generates := request.Endpoint.Generates()
	if refused := b.mayLeave(generates); refused != nil {
		return event.Request{}, refused
	}
	record := event.Request{
		Number: b.summary.Requests + 1, Endpoint: request.Endpoint.Name, Generates: generates,
		Model: label.Of(request.Model), Effort: label.Of(request.Effort), Stream: request.Stream, Bytes: int64(size),
	}
	if b.config.Inspect != nil {
		b.config.Inspect(header, request, &record)
	}
	if !b.recorded(b.config.Recorder.Request(record)) {
		return event.Request{}, b.halt
	}
	b.summary.Requests++
	if generates {
		b.generating++
	}
	b.inFlight++
	b.handling.Add(1)
	return record, nil
}

// mayRepeat reports whether a recorded request may leave again. It is already counted among the requests.
func (b *budget) mayRepeat() bool {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.mayLeave(false) == nil
}

// mayLeave halts the meter at a limit. counts says that the request would add to Limits.Requests.
func (b *budget) mayLeave(counts bool) *refusal {
	if b.halt != nil {
		return b.halt
	}
	if b.closed {
		return &refusal{http.StatusServiceUnavailable, "the attempt has ended"}
	}
	if limit, within := b.withinLimits(counts); !within {
		b.summary.Limit = limit
		b.stop(fmt.Sprintf("the study's limit %s is reached", limit))
	}
	return b.halt
}

func (b *budget) withinLimits(counts bool) (event.Limit, bool) {
	limits, spend := b.config.Limits, b.summary.Spend
	if most, capped := limits.USD.Get(); capped && spend.USD >= most {
		return event.LimitAttemptUSD, false
	}
	if most, capped := limits.Tokens.Get(); capped && spend.Tokens >= most {
		return event.LimitAttemptTokens, false
	}
	if counts && limits.Requests > 0 && b.generating >= limits.Requests {
		return event.LimitRequests, false
	}
	if b.config.Admit != nil {
		return b.config.Admit()
	}
	return "", true
}

// settle records how a request ended. header is nil if no status arrived. errorText is already scrubbed. gaveUp says that
// the meter's retries did not help.
func (b *budget) settle(request event.Request, header http.Header, reply event.Reply, errorText []byte, gaveUp bool) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.config.InspectReply != nil && reply.Status != 0 {
		b.config.InspectReply(header, &reply)
	}
	if len(errorText) > 0 {
		if hash, err := b.config.Recorder.Blob(errorText); b.recorded(err) {
			reply.Error = hash
		}
	}
	b.recorded(b.config.Recorder.Reply(reply))
	b.summary.Spend = b.summary.Spend.Add(b.config.Prices.Spend(request.Model, reply))
	b.inFlight--
	b.lastReply = time.Now()
	needed := request.Generates && request.Role != event.Side
	if reply.Outcome == event.Refused || reply.Outcome == event.Stalled || gaveUp && needed {
		b.stop("an earlier request was " + string(reply.Outcome))
	}
}

// recorded takes a recorder's result, and halts on a failure.
func (b *budget) recorded(err error) bool {
	if err != nil {
		b.summary.Err = cmp.Or(b.summary.Err, err)
		b.stop("requests cannot be recorded")
	}
	return err == nil
}

// stop halts the meter. Its status is 402, the one that agents retry least.
func (b *budget) stop(why string) {
	if b.halt == nil {
		b.halt = &refusal{http.StatusPaymentRequired, why}
		close(b.halted)
	}
}

func (b *budget) countBlocked() {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.summary.Blocked++
}

func (b *budget) idleSince() (time.Time, bool) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.lastReply, b.inFlight == 0
}

// close admits no more. The channel is closed once every admitted request is done.
func (b *budget) close() <-chan struct{} {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if !b.closed {
		b.closed = true
		close(b.closing)
	}
	drained := make(chan struct{})
	go func() {
		b.handling.Wait()
		close(drained)
	}()
	return drained
}

func (b *budget) summarize() Summary {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.summary
}
