package builtin

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"strconv"
	"strings"
	"time"

	"paircheck/internal/provider/wire"
)

const (
	maxTries     = 4
	firstWait    = 250 * time.Millisecond
	longestWait  = 30 * time.Second
	maxErrorText = 2 << 10
	// closeGrace is how long a server may take to close a stream after its last event.
	closeGrace = time.Second
)

var errCut = errors.New("the reply ended before it was complete")

// client sets no time limit: the meter ends a reply that stalls, and a slow one is no fault.
type client struct {
	http     *http.Client
	url      string
	header   http.Header
	warnings io.Writer
	sleep    func(time.Duration)
}

func newClient(url string, header http.Header, h host) client {
	header.Set("Content-Type", "application/json")
	return client{
		// Neither a proxy variable nor a redirect may lead a request away from the meter.
		http: &http.Client{
			Transport:     &http.Transport{Proxy: nil},
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
		url: url, header: header, warnings: h.stderr, sleep: h.sleep,
	}
}

// ask gets the dialogue's next reply, and retries after a temporary fault.
func (c client) ask(d dialogue) (reply, error) {
	body := d.request()
	for try := 1; ; try++ {
		said, head, err := c.send(body, d)
		if err == nil {
			return said, nil
		}
		wait, again := head.retry(try)
		if !again {
			return reply{}, err
		}
		_, _ = fmt.Fprintf(c.warnings, "%v; trying again in %s\n", err, wait)
		c.sleep(wait)
	}
}

// responseHead is zero if no response came.
type responseHead struct {
	status int
	header http.Header
}

// retry says whether, and after how long, to repeat a request that has failed try times.
func (h responseHead) retry(try int) (wait time.Duration, again bool) {
	permanent := h.status >= 300 && h.status < 500 && h.status != http.StatusTooManyRequests
	if permanent || try == maxTries || strings.EqualFold(h.header.Get("X-Should-Retry"), "false") {
		return 0, false
	}
	if seconds, err := strconv.ParseFloat(h.header.Get("Retry-After"), 64); err == nil && seconds >= 0 {
		return time.Duration(min(seconds, longestWait.Seconds()) * float64(time.Second)), true
	}
	return firstWait << (try - 1), true
}

func (c client) send(body []byte, d dialogue) (reply, responseHead, error) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url, bytes.NewReader(body))
	if err != nil {
		return reply{}, responseHead{}, err
	}
	request.Header = c.header
	response, err := c.http.Do(request)
	if err != nil {
		return reply{}, responseHead{}, err
	}
	defer response.Body.Close()
	head := responseHead{response.StatusCode, response.Header}
	if response.StatusCode != http.StatusOK {
		text, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorText))
		return reply{}, head, fmt.Errorf("the server answered %d: %s", response.StatusCode, bytes.TrimSpace(text))
	}
	said, err := readReply(bufio.NewReader(response.Body), d)

	// Reading to the end keeps the connection, and the meter does not see a client that left early.
	defer time.AfterFunc(closeGrace, cancel).Stop()
	_, _ = io.Copy(io.Discard, response.Body)
	return said, head, err
}

// readReply tells a stream from a plain reply by its first byte, since small servers mislabel them.
func readReply(body *bufio.Reader, d dialogue) (reply, error) {
	for {
		first, err := body.Peek(1)
		switch {
		case err != nil:
			return reply{}, errCut
		case blank(string(first)):
			_, _ = body.Discard(1)
		case first[0] != '{':
			return d.readStream(body)
		default:
			whole, err := io.ReadAll(body)
			if err != nil {
				return reply{}, errCut
			}
			return d.readWhole(whole)
		}
	}
}

// serverError describes an error that came inside a reply whose status was 200.
func serverError(detail []byte) error {
	return fmt.Errorf("the server reported an error: %s", detail[:min(len(detail), maxErrorText)])
}

func unreadable(err error) error { return fmt.Errorf("cannot read the reply: %w", err) }

// events yields the data of each server-sent event, until the stream ends or breaks. Whether a reply
// is whole shows in its events, so the two need not be told apart.
func events(stream io.Reader) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		scanner := wire.NewScanner(bufio.NewReader(stream))
		for {
			frame, err := scanner.Next()
			if len(frame.Data) > 0 && !yield(frame.Data) || err != nil {
				return
			}
		}
	}
}
