package wire

import (
	"bufio"
	"bytes"
	"errors"
)

// MaxBytes bounds a request, a reply that is not a stream, and one event of a stream.
const MaxBytes = 64 << 20

// ErrTooLong is for something larger than MaxBytes.
var ErrTooLong = errors.New("larger than 64 MiB")

// Frame is a piece of a server-sent event stream: one event, or a comment or blank line between events.
type Frame struct {
	// Raw is the bytes as sent. A stream is the concatenation of its frames.
	Raw []byte
	// Data is the event's data lines, joined by newlines.
	Data []byte
}

// Scanner splits a stream into frames. It never waits for a byte beyond the frame that it returns.
type Scanner struct {
	source *bufio.Reader
	frame  Frame
	// afterCR says that a line ended in CR at the end of the input so far, so an LF may still belong to it.
	afterCR bool
}

func NewScanner(source *bufio.Reader) *Scanner { return &Scanner{source: source} }

// Next returns the next frame, which is valid until the next call.
// With an error, io.EOF included, it returns whatever came of an unfinished frame.
func (s *Scanner) Next() (Frame, error) {
	s.frame = Frame{s.frame.Raw[:0], s.frame.Data[:0]}
	for inEvent := false; ; inEvent = true {
		line, err := s.line(inEvent)
		line = bytes.TrimPrefix(line, []byte("\uFEFF"))
		if name, value, _ := bytes.Cut(line, []byte(":")); string(name) == "data" {
			s.frame.Data = append(append(s.frame.Data, bytes.TrimPrefix(value, []byte(" "))...), '\n')
		}
		if err != nil || len(line) == 0 || line[0] == ':' && !inEvent {
			return Frame{s.frame.Raw, bytes.TrimSuffix(s.frame.Data, []byte("\n"))}, err
		}
	}
}

// line adds one line to the frame's raw bytes, and returns it without its ending.
func (s *Scanner) line(inEvent bool) ([]byte, error) {
	start := len(s.frame.Raw)
	for {
		if len(s.frame.Raw) > MaxBytes {
			return nil, ErrTooLong
		}
		if _, err := s.source.Peek(1); err != nil {
			return s.frame.Raw[start:], err
		}
		ready, _ := s.source.Peek(s.source.Buffered())
		lateLF := s.afterCR && ready[0] == '\n'
		s.afterCR = false
		if lateLF && inEvent {
			s.take(ready[:1])
			start++
			continue
		}
		end := bytes.IndexAny(ready, "\r\n")
		if end < 0 {
			s.take(ready)
			continue
		}
		length, ending := len(s.frame.Raw)-start+end, 1
		if bytes.HasPrefix(ready[end:], []byte("\r\n")) {
			ending = 2
		}
		s.afterCR = ready[end] == '\r' && end+1 == len(ready)
		s.take(ready[:end+ending])
		return s.frame.Raw[start : start+length], nil
	}
}

func (s *Scanner) take(buffered []byte) {
	s.frame.Raw = append(s.frame.Raw, buffered...)
	_, _ = s.source.Discard(len(buffered)) // Discarding what is buffered cannot fail.
}
