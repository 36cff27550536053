package redact

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
)

// Finder looks for known secrets, and for nothing that merely has the shape of one. It is safe for concurrent use.
type Finder struct {
	forms   [][]byte
	longest int
}

// NewFinder returns a finder for these secrets in their usual encodings, and as Windows saves text.
func NewFinder(secrets ...string) *Finder {
	f := &Finder{}
	spellings := forms(secrets)
	for _, secret := range secrets {
		// Without its first and last zero, ASCII is the same in UTF-16 of either byte order.
		spellings = append(spellings, strings.Join(strings.Split(secret, ""), "\x00"))
	}
	for _, form := range spellings {
		f.forms, f.longest = append(f.forms, []byte(form)), max(f.longest, len(form))
	}
	return f
}

// In reports whether the content holds any of the secrets.
func (f *Finder) In(content io.Reader) (bool, error) {
	window := bufio.NewReaderSize(content, 16<<10+f.longest)
	for {
		text, err := window.Peek(window.Size())
		if slices.ContainsFunc(f.forms, func(form []byte) bool { return bytes.Contains(text, form) }) {
			return true, nil
		}
		if errors.Is(err, io.EOF) {
			return false, nil
		} else if err != nil {
			return false, err
		}
		_, _ = window.Discard(len(text) - f.longest) // it is buffered
	}
}
