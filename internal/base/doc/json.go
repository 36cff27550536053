package doc

import (
	"bytes"
	"fmt"
	"io"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"paircheck/internal/base/termtext"
)

// WriteJSON writes a value as indented JSON that is safe to read in a terminal.
func WriteJSON[T any](w io.Writer, value T, options ...json.Options) error {
	// Unlike Marshal, an Encoder streams, and ends with a newline.
	encoder := jsontext.NewEncoder(controlEscaper{w}, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
	return json.MarshalEncode(encoder, &value, append(options, json.Deterministic(true))...)
}

// controlEscaper escapes the control characters that JSON allows in a string, since JSON is read in terminals too.
// The encoder writes whole tokens, so no character is split between two writes.
type controlEscaper struct{ to io.Writer }

func (e controlEscaper) Write(data []byte) (int, error) {
	rest := data
	for {
		at := bytes.IndexFunc(rest, func(r rune) bool { return r > '~' && termtext.Steers(r) })
		if at < 0 {
			_, err := e.to.Write(rest)
			return len(data), err
		}
		r, size := utf8.DecodeRune(rest[at:])
		escaped := bytes.Clone(rest[:at])
		for _, unit := range utf16.Encode([]rune{r}) {
			escaped = fmt.Appendf(escaped, `\u%04x`, unit)
		}
		if _, err := e.to.Write(escaped); err != nil {
			return 0, err
		}
		rest = rest[at+size:]
	}
}
