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

// admit records a request, or says why it may not leave. The caller owes settle, and then handling.Done.
func (a *budget) admit(header http.Header, request wire.Request, size int) (event.Request, *refusal) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	generates := request.Endpoint.Generates()
	if refused := a.mayLeave(generates); refused != nil {
		return event.Request{}, refused
	}
	record := event.Request{
		Number: a.summary.Requests + 1, Endpoint: request.Endpoint.Name, Generates: generates,
		Model: label.Of(request.Model), Effort: label.Of(request.Effort), Stream: request.Stream, Bytes: int64(size),
	}
	if a.config.Inspect != nil {
		a.config.Inspect(header, request, &record)
	}
	if !a.recorded(a.config.Recorder.Request(record)) {
		return event.Request{}, a.halt
	}
	a.summary.Requests++
	if generates {
		a.generating++
	}
	a.inFlight++
	a.handling.Add(1)
	return record, nil
}

// mayRepeat reports whether a recorded request may leave again. It is already counted among the requests.
func (a *budget) mayRepeat() bool {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return a.mayLeave(false) == nil
}

// mayLeave halts the meter at a limit. counts says that the request would add to Limits.Requests.
func (a *budget) mayLeave(counts bool) *refusal {
	if a.halt != nil {
		return a.halt
	}
	if a.closed {
		return &refusal{http.StatusServiceUnavailable, "the attempt has ended"}
	}
	if limit, within := a.withinLimits(counts); !within {
		a.summary.Limit = limit
		a.stop(fmt.Sprintf("the study's limit %s is reached", limit))
	}
	return a.halt
}

func (a *budget) withinLimits(counts bool) (event.Limit, bool) {
	limits, spend := a.config.Limits, a.summary.Spend
	if most, capped := limits.USD.Get(); capped && spend.USD >= most {
		return event.LimitAttemptUSD, false
	}
	if most, capped := limits.Tokens.Get(); capped && spend.Tokens >= most {
		return event.LimitAttemptTokens, false
	}
	if counts && limits.Requests > 0 && a.generating >= limits.Requests {
		return event.LimitRequests, false
	}
	if a.config.Admit != nil {
		return a.config.Admit()
	}
	return "", true
}

// settle records how a request ended. header is nil if no status arrived. errorText is already scrubbed.
// gaveUp says that the provider's trouble could not be ridden out.
func (a *budget) settle(request event.Request, header http.Header, reply event.Reply, errorText []byte, gaveUp bool) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.config.InspectReply != nil && reply.Status != 0 {
		a.config.InspectReply(header, &reply)
	}
	if len(errorText) > 0 {
		if hash, err := a.config.Recorder.Blob(errorText); a.recorded(err) {
			reply.Error = hash
		}
	}
	a.recorded(a.config.Recorder.Reply(reply))
	a.summary.Spend = a.summary.Spend.Add(a.config.Prices.Spend(request.Model, reply))
	a.inFlight--
	a.lastReply = time.Now()
	needed := request.Generates && request.Role != event.Side
	if reply.Outcome == event.Refused || reply.Outcome == event.Stalled || gaveUp && needed {
		a.stop("an earlier request was " + string(reply.Outcome))
	}
}

// recorded takes a recorder's result, and halts on a failure.
func (a *budget) recorded(err error) bool {
	if err != nil {
		a.summary.Err = cmp.Or(a.summary.Err, err)
		a.stop("requests cannot be recorded")
	}
	return err == nil
}

// stop halts the meter. Its status is 402, the one that agents retry least.
func (a *budget) stop(why string) {
	if a.halt == nil {
		a.halt = &refusal{http.StatusPaymentRequired, why}
		close(a.halted)
	}
}

func (a *budget) countBlocked() {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.summary.Blocked++
}

func (a *budget) idleSince() (time.Time, bool) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return a.lastReply, a.inFlight == 0
}

// close admits no more. The channel is closed once every admitted request is done.
func (a *budget) close() <-chan struct{} {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if !a.closed {
		a.closed = true
		close(a.closing)
	}
	drained := make(chan struct{})
	go func() {
		a.handling.Wait()
		close(drained)
	}()
	return drained
}

func (a *budget) summarise() Summary {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return a.summary
}
