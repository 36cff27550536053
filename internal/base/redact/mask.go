package redact

import "strings"

// mask writes text with its hidden bytes replaced. It follows each line as JSON for as long as it
// can be JSON, so that it never splits an escape, removes a quote or puts a word where a number was.
type mask struct {
	line     lineKind
	inString bool
	// escape counts the bytes that an open escape still needs; afterBackslash says that the next one names it.
	escape         int
	afterBackslash bool
	// marked says that the last thing written was the marker.
	marked bool
	// bare holds hidden bytes outside a string until it is known whether they are part of a number or literal.
	bare []byte
}

type lineKind uint8

const (
	blankSoFar lineKind = iota
	jsonSoFar
	plainText
)

const (
	punctuation = "{}[],:\" \t\r"
	numberBytes = "0123456789+-.eE"
	literals    = "true false null"
	// longestBare is beyond any number that a program writes.
	longestBare = 64
)

func (m *mask) append(out, text []byte, hidden []bool) []byte {
	for i, b := range text {
		if m.inString && m.escape == 0 && !hidden[i] && b != '"' && b != '\\' && b != '\n' {
			out, m.marked = append(out, b), false
			continue
		}
		out = m.appendByte(out, b, hidden[i])
	}
	return out
}

func (m *mask) appendByte(out []byte, b byte, hidden bool) []byte {
	switch {
	case b == '\n':
		out = append(m.flush(out), b)
		*m = mask{}
		return out
	case m.escape > 0:
		// An escape is kept or dropped whole, as its backslash was.
		m.escape--
		if m.afterBackslash && b == 'u' {
			m.escape = 4
		}
		m.afterBackslash = false
		return m.write(out, b, m.marked)
	case m.inString:
		m.inString = b != '"'
		if b == '\\' {
			m.escape, m.afterBackslash = 1, true
		}
		return m.write(out, b, hidden && m.inString)
	}
	m.classify(b)
	if m.line == jsonSoFar && strings.IndexByte(punctuation, b) >= 0 {
		m.inString = b == '"'
		return m.write(m.flush(out), b, false)
	}
	if m.line == jsonSoFar && hidden && len(m.bare) < longestBare {
		m.bare = append(m.bare, b)
		return out
	}
	if hidden {
		m.bare = m.bare[:0]
	}
	return m.write(m.flush(out), b, hidden)
}

func (m *mask) classify(b byte) {
	switch {
	case m.line == blankSoFar && strings.IndexByte(`{["`, b) >= 0:
		m.line = jsonSoFar
	case m.line == blankSoFar && b != ' ' && b != '\t',
		m.line == jsonSoFar && strings.IndexByte(punctuation+numberBytes+literals, b) < 0:
		m.line = plainText
	}
}

func (m *mask) write(out []byte, b byte, hidden bool) []byte {
	wasMarked := m.marked
	m.marked = hidden
	switch {
	case !hidden:
		return append(out, b)
	case wasMarked:
		return out
	}
	return append(out, Marker...)
}

// flush writes the hidden bytes that stood outside a string. In a number, every digit becomes a 1.
func (m *mask) flush(out []byte) []byte {
	if len(m.bare) == 0 {
		return out
	}
	bare := string(m.bare)
	m.bare = m.bare[:0]
	if strings.Trim(bare, numberBytes) != "" && !strings.Contains(literals, bare) {
		return m.write(out, 0, true)
	}
	for _, b := range []byte(bare) {
		if b >= '0' && b <= '9' {
			b = '1'
		}
		out = m.write(out, b, false)
	}
	return out
}
