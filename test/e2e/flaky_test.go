package e2e

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"
)

// flaky is a provider that fails at random and keeps its own bill.
// A reply's input tokens are its number on that bill, by which it can be found in a ledger.
type flaky struct {
	// arrived gets a value for each request, if anyone is waiting for one.
	arrived chan struct{}

	mutex  sync.Mutex
	random *rand.Rand
	calls  []call
}

// call is one request, whose text is "TASK ARM LAUNCH". LAUNCH differs each time an agent starts.
type call struct {
	cell, launch string
	// tokens is what was billed: none for an error.
	tokens int64
}

func (f *flaky) log() []call {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return slices.Clone(f.calls)
}

type luck int

const (
	answered luck = iota
	rateLimited
	overloaded
	reset
	cutShort
)

func (f *flaky) receive(words []string) (_ luck, number int64, delay time.Duration) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	drawn := luck(f.random.IntN(25))
	if drawn > cutShort {
		drawn = answered
	}
	number = int64(len(f.calls) + 1)
	tokens := map[luck]int64{answered: number + 1, cutShort: number}[drawn]
	f.calls = append(f.calls, call{words[0] + " " + words[1], words[2], tokens})
	return drawn, number, time.Duration(f.random.IntN(20)) * time.Millisecond
}

func (f *flaky) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	drawn, number, delay := f.receive(strings.Fields(gjson.GetBytes(body, "messages.0.content").Str))
	select {
	case f.arrived <- struct{}{}:
	default:
	}
	switch drawn {
	case rateLimited:
		refuse(w, http.StatusTooManyRequests, "slow down")
		return
	case overloaded:
		refuse(w, http.StatusServiceUnavailable, "overloaded")
		return
	case reset:
		panic(http.ErrAbortHandler)
	case answered, cutShort:
	}
	send := func(kind, members string) {
		_, _ = fmt.Fprintf(w, "event: %s\ndata: {\"type\":%[1]q%s}\n\n", kind, members)
		_ = http.NewResponseController(w).Flush()
	}
	w.Header().Set("Content-Type", "text/event-stream")
	send("message_start", fmt.Sprintf(`,"message":{"model":%s,"usage":{"input_tokens":%d,"output_tokens":0}}`, gjson.GetBytes(body, "model").Raw, number))
	send("content_block_delta", "")
	time.Sleep(delay)
	if drawn == cutShort {
		panic(http.ErrAbortHandler)
	}
	send("message_delta", `,"delta":{"stop_reason":"end_turn"},"usage":{"output_tokens":1}`)
	send("message_stop", "")
}
