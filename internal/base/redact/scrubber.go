// Package redact keeps secrets, and on request all free text, out of what paircheck stores and prints.
package redact

import (
	"bytes"
	"io"
	"slices"
)

// Marker stands where something was taken out.
const Marker = "[redacted]"

// Scrubber removes secrets from text. A line of JSON stays JSON. It is safe for concurrent use.
type Scrubber struct {
	values [][]byte
	// opens marks the first two bytes of every value and shape, so that most places cost one look-up.
	opens [1 << 16]bool
}

// New returns a scrubber for these secrets, in their usual encodings, and for well-known shapes of secret.
// It ignores a value that is too short to tell from ordinary text.
func New(secrets ...string) *Scrubber {
	scrubber := &Scrubber{}
	for _, form := range forms(secrets) {
		scrubber.values = append(scrubber.values, []byte(form))
		scrubber.opens[pair(form[0], form[1])] = true
	}
	for opening := range shapesByOpening {
		scrubber.opens[opening] = true
	}
	return scrubber
}

func pair(first, second byte) uint16 { return uint16(first)<<8 | uint16(second) }

func (s *Scrubber) String(text string) string {
	pass := pass{scrubber: s}
	return string(pass.feed(nil, []byte(text), true))
}

// Reader returns source without its secrets. It holds back only what may be the start of one.
func (s *Scrubber) Reader(source io.Reader) io.Reader {
	pass, chunk := pass{scrubber: s}, make([]byte, 64<<10)
	return &refilled{next: func(out []byte) ([]byte, error) {
		n, err := source.Read(chunk)
		return pass.feed(out, chunk[:n], err != nil), err
	}}
}

// pass is one run over a text. Its result does not depend on how the text is cut into chunks.
type pass struct {
	scrubber *Scrubber
	// text starts with `done` bytes that are already written, kept as context. hidden runs beside it.
	text   []byte
	hidden []bool
	done   int
	mask   mask
}

func (p *pass) feed(out, chunk []byte, last bool) []byte {
	p.text = append(p.text, chunk...)
	p.hidden = append(p.hidden, make([]bool, len(chunk))...)
	end := p.scan(last)
	out = p.mask.append(out, p.text[p.done:end], p.hidden[p.done:end])
	if last {
		out = p.mask.flush(out)
	}
	drop := max(0, end-lookBehind)
	p.text, p.hidden, p.done = slices.Delete(p.text, 0, drop), slices.Delete(p.hidden, 0, drop), end-drop
	return out
}

// scan hides what it finds, and returns the first place that cannot be judged without more text.
func (p *pass) scan(last bool) int {
	text, opens := p.text, &p.scrubber.opens
	for at := p.done; at < len(text)-1; at++ {
		if opens[pair(text[at], text[at+1])] && (!p.hideValues(at, last) || !p.hideShapes(at, last)) {
			return at
		}
	}
	if last || len(text) == p.done || p.endsLine() {
		return len(text)
	}
	return len(text) - 1
}

// endsLine relies on no value or shape starting with a newline.
func (p *pass) endsLine() bool { return p.text[len(p.text)-1] == '\n' }

func (p *pass) hideValues(at int, last bool) (decided bool) {
	rest := p.text[at:]
	for _, value := range p.scrubber.values {
		switch {
		case value[0] != rest[0]:
		case bytes.HasPrefix(rest, value):
			p.hide(at, at+len(value))
		case !last && bytes.HasPrefix(value, rest):
			return false
		}
	}
	return true
}

func (p *pass) hideShapes(at int, last bool) (decided bool) {
	for _, shape := range shapesByOpening[pair(p.text[at], p.text[at+1])] {
		// Looking for a token at every place inside another would take quadratic time.
		if shape.word && at > 0 && p.hidden[at-1] && p.hidden[at] {
			continue
		}
		from, to, decided := shape.find(p.text[:at], p.text[at:], last)
		if !decided {
			return false
		}
		p.hide(at+from, at+to)
	}
	return true
}

func (p *pass) hide(from, to int) {
	for i := from; i < to; i++ {
		p.hidden[i] = true
	}
}

// refilled is a reader over a function that appends the next piece to a buffer.
type refilled struct {
	next         func(out []byte) ([]byte, error)
	buffer, rest []byte
	err          error
}

func (r *refilled) Read(into []byte) (int, error) {
	for len(r.rest) == 0 {
		if r.err != nil {
			return 0, r.err
		}
		r.buffer, r.err = r.next(r.buffer[:0])
		r.rest = r.buffer
	}
	n := copy(into, r.rest)
	r.rest = r.rest[n:]
	return n, nil
}
