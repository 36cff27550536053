package speed

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"paircheck/internal/agent/outline"
	"paircheck/internal/base/digest"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/model"
	"paircheck/internal/provider/meter"
	"paircheck/internal/run/attempt"
)

const (
	opening = "event: message_start\n" +
		`data: {"type":"message_start","message":{"model":"m","usage":{"input_tokens":100,"cache_read_input_tokens":0,"output_tokens":1}}}` + "\n\n"
	chunk   = "event: content_block_delta\n" + `data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"some words"}}` + "\n\n"
	closing = `data: {"type":"message_delta","delta":{"stop_reason":"end_turn"},"usage":{"output_tokens":10}}` + "\n\n" +
		`data: {"type":"message_stop"}` + "\n\n"
)

var request = `{"model":"m","stream":true,"system":"` + strings.Repeat("some words ", 8<<10) + `"}`

// unrecorded keeps the disk out of the meter's figures.
type unrecorded struct{}

func (unrecorded) Request(event.Request) error           { return nil }
func (unrecorded) Reply(event.Reply) error               { return nil }
func (unrecorded) Blob(data []byte) (digest.Hash, error) { return digest.Of(data), nil }

// route asks a provider for a stream.
type route func() (io.ReadCloser, error)

func routes(b *testing.B, provide func(send func(string))) (direct, metered route) {
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "text/event-stream")
		provide(func(data string) {
			_, _ = io.WriteString(w, data)
			_ = http.NewResponseController(w).Flush()
		})
	}))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(b, err)
	proxy := meter.New(meter.Config{
		Upstream: meter.Upstream{API: model.Anthropic, BaseURL: provider.URL, Key: "made-up-key-0123456789"},
		Recorder: unrecorded{}, Observe: attempt.NewTracer(outline.Place{}, true).Observe, Transport: meter.NewTransport(),
	})
	proxy.Serve(listener)
	b.Cleanup(func() {
		proxy.Close(0)
		provider.Close()
	})
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}}
	to := func(url string) route {
		return func() (io.ReadCloser, error) {
			asking, err := http.NewRequest(http.MethodPost, url+"/v1/messages", strings.NewReader(request))
			if err != nil {
				return nil, err
			}
			asking.Header.Set("X-Api-Key", proxy.Key())
			reply, err := client.Do(asking)
			if err != nil {
				return nil, err
			} else if reply.StatusCode != http.StatusOK {
				return nil, errors.Join(errors.New(reply.Status), reply.Body.Close())
			}
			return reply.Body, nil
		}
	}
	return to(provider.URL), to("http://" + listener.Addr().String())
}

// delays are the times to each stream's first event, and from the sending of each later one to its arrival.
type delays struct {
	sync.Mutex
	first, later []time.Duration
}

func (d *delays) follow(open route, origin time.Time) error {
	asked := time.Now()
	body, err := open()
	if err != nil {
		return err
	}
	defer body.Close()
	lines := bufio.NewScanner(body)
	lines.Scan()
	first, later := time.Since(asked), []time.Duration{}
	for lines.Scan() {
		if sent, err := strconv.ParseInt(strings.TrimPrefix(lines.Text(), "id: "), 10, 64); err == nil {
			later = append(later, time.Since(origin)-time.Duration(sent))
		}
	}
	d.Lock()
	defer d.Unlock()
	d.first, d.later = append(d.first, first), append(d.later, later...)
	return lines.Err()
}

func BenchmarkMeterDelay(b *testing.B) {
	const streams, chunks, pace = 64, 20, 20 * time.Millisecond
	origin := time.Now()
	direct, metered := routes(b, func(send func(string)) {
		send(opening)
		for range chunks {
			time.Sleep(pace)
			send(fmt.Sprintf("id: %d\n%s", time.Since(origin), chunk))
		}
		send(closing)
	})
	wave := func(open route, seen *delays) {
		var clients sync.WaitGroup
		for range 2 * streams {
			time.Sleep(chunks * pace / streams)
			clients.Go(func() {
				if err := seen.follow(open, origin); err != nil {
					b.Error(err)
				}
			})
		}
		clients.Wait()
	}
	var floor, took delays
	for b.Loop() {
		for range 3 {
			wave(direct, &floor)
			wave(metered, &took)
		}
	}
	if b.Failed() {
		return
	}
	added := func(what string, took, floor time.Duration) {
		row{what: what, measured: show(took), floor: show(floor), result: "+" + show(took-floor), target: "+1 ms", holds: took-floor < time.Millisecond}.add()
	}
	added("Meter: first byte", median(took.first), median(floor.first))
	added("Meter: each chunk", median(took.later), median(floor.later))
}

func BenchmarkMeterMemory(b *testing.B) {
	// live is the heap of client, meter and provider together, just before a stream ends.
	live := func(thousands int) float64 {
		resume := make(chan struct{})
		defer close(resume)
		_, metered := routes(b, func(send func(string)) {
			send(opening)
			for range thousands {
				send(strings.Repeat(chunk, 1000))
			}
			<-resume
			send(closing)
		})
		body, err := metered()
		must(b, err)
		defer body.Close()
		_, err = io.CopyN(io.Discard, body, int64(thousands*1000*len(chunk)))
		must(b, err)
		var memory runtime.MemStats
		runtime.GC()
		runtime.GC() // the first leaves what pools hold
		runtime.ReadMemStats(&memory)
		return float64(memory.HeapAlloc) / megabyte
	}
	var short, long float64
	for b.Loop() {
		short, long = live(1), live(500)
	}
	row{
		what: "Meter: live heap, 500,000 chunks against 1,000", measured: fmt.Sprintf("%.1f MB", long), floor: fmt.Sprintf("%.1f MB", short),
		result: fmt.Sprintf("%+.1f MB", long-short), target: "flat (+1 MB)", holds: long-short < 1,
	}.add()
}
