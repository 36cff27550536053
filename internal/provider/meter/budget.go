package meter

import (
	"cmp"
	"net/http"
	"sync"
	"time"

	"paircheck/internal/base/label"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/usage"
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
	lastReply  time.Time
	closed     bool
	// waiting counts the requests that are held back near a cap.
	waiting int
	// unseen is what the attempt may have spent beyond summary.Spend.
	unseen usage.Spend
	// tickets holds the requests in flight.
	tickets   map[*ticket]bool
	estimator estimator
	sent      sentText
	// halt is the answer to every request once the meter has halted.
	halt *refusal
}

func newBudget(config Config) *budget {
	return &budget{
		config: config, halted: make(chan struct{}), closing: make(chan struct{}), lastReply: time.Now(),
		tickets: map[*ticket]bool{}, estimator: newEstimator(config), sent: sentText{},
	}
}

// ticket is an admitted request, and the room that it holds under the caps.
type ticket struct {
	record event.Request
	estimate
	// failed is what its earlier tries may have been billed.
	failed usage.Spend
	// queued is how long it waited for that room.
	queued time.Duration
}

// admit records a request, or says why it may not leave. With neither, it must wait for others to end.
// After a ticket the caller must call settle, and last handling.Done.
func (b *budget) admit(header http.Header, request wire.Request, size int) (*ticket, *refusal) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	t := &ticket{record: event.Request{
		Number: b.summary.Requests + 1, Endpoint: request.Endpoint.Name, Generates: request.Endpoint.Generates(),
		Model: label.Of(request.Model), Effort: label.Of(request.Effort), Stream: request.Stream, Bytes: int64(size),
	}}
	t.estimate = b.estimator.request(t.record, request.Demand)
	t.record.Estimate = t.unanswered(request.Stream)
	if !b.reserve(t) {
		return nil, b.refusal()
	}
	if b.config.Inspect != nil {
		b.config.Inspect(header, request, &t.record)
	}
	if !b.recorded(b.config.Recorder.Request(t.record)) {
		b.release(t)
		return nil, b.halt
	}
	b.summary.Requests++
	if t.record.Generates {
		b.generating++
	}
	b.handling.Add(1)
	return t, nil
}

// settle records how a request ended.
func (b *budget) settle(t *ticket, end settlement) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	request, reply := t.record, end.reply
	if b.config.InspectReply != nil && reply.Status != 0 {
		b.config.InspectReply(end.header, &reply)
	}
	if len(end.errorText) > 0 {
		if hash, err := b.config.Recorder.Blob(end.errorText); b.recorded(err) {
			reply.Error = hash
		}
	}
	spend := b.config.Prices.Spend(request.Model, reply)
	if request.Generates {
		b.addEstimates(t, end, spend, &reply)
	}
	if b.config.Observe != nil && request.Generates && (reply.Outcome.MayBeBilled() || len(reply.Usage) > 0) {
		reply = b.observed(end.Ended, reply)
	}
	b.recorded(b.config.Recorder.Reply(reply))
	b.summary.Spend, b.unseen = b.summary.Spend.Add(spend), b.unseen.Add(reply.Unseen())
	b.release(t)
	b.lastReply = time.Now()
	needed := request.Generates && request.Role != event.Side
	if reply.Outcome == event.Refused || reply.Outcome == event.Stalled || end.gaveUp && needed {
		b.stop("an earlier request was " + string(reply.Outcome))
	}
}

// observed returns the reply as it was if the observer panics. It reads what an agent wrote, and the reply is paid for.
func (b *budget) observed(ended Ended, reply event.Reply) (result event.Reply) {
	result = reply
	defer func() { _ = recover() }()
	b.config.Observe(ended, &reply)
	return reply
}

// settlement is a request's last try.
type settlement struct {
	Ended
	reply event.Reply
	// header is nil if no status arrived. errorText is already scrubbed.
	header    http.Header
	errorText []byte
	// gaveUp says that the meter's retries did not help.
	gaveUp bool
	prompt prompt
	// begun is when its reply began.
	begun time.Time
	// received counts the reply's bytes, and rewritten is as in wire.Reply.
	received, rewritten int64
}

func (b *budget) addEstimates(t *ticket, end settlement, spend usage.Spend, reply *event.Reply) {
	model := t.record.Model
	reply.Unknown = t.failed.Add(usage.Spend{USD: b.estimator.cold(model, end.rewritten, 0).USD})
	reply.Underpriced = b.estimator.underpriced(model, *reply, spend)
	if reply.FinalUsage {
		b.estimator.learn(model, spend.Add(usage.Spend{USD: reply.Underpriced}))
	} else if reply.Outcome.MayBeBilled() {
		reply.Unknown = reply.Unknown.Add(b.estimator.rest(t, *reply, end.received, time.Since(end.Sent)))
	}
	if len(reply.Usage) > 0 {
		tokens := reply.Usage[0].Prompt()
		reply.Prompt, reply.SentBefore = end.prompt.hash, b.sent.add(model, end.prompt, tokens, end.Sent, end.begun)
		if end.Request.Continues {
			reply.SentBefore = min(tokens, b.estimator.longest)
		}
		b.estimator.longest = max(b.estimator.longest, spend.Tokens)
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
	return b.lastReply, len(b.tickets)+b.waiting == 0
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
