// Package textfile turns text as editors and spreadsheets save it into plain UTF-8.
package textfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"unicode/utf16"
	"unicode/utf8"
)

var (
	markUTF8    = []byte("\xef\xbb\xbf")
	markUTF16LE = []byte("\xff\xfe")
	markUTF16BE = []byte("\xfe\xff")
	markUTF32LE = []byte("\xff\xfe\x00\x00")
	markUTF32BE = []byte("\x00\x00\xfe\xff")
)

// Decode returns data as UTF-8 with LF line ends and no byte order mark. It reads UTF-8 and UTF-16.
// The result may share memory with data, which is not changed.
// An error names the cause; for each of them the fix is to save the file as UTF-8 text.
func Decode(data []byte) ([]byte, error) {
	if bytes.HasPrefix(data, markUTF32LE) || bytes.HasPrefix(data, markUTF32BE) {
		return nil, errors.New("the file is UTF-32 text")
	}
	if order := utf16Order(data); order != nil {
		var err error
		if data, err = fromUTF16(data, order); err != nil {
			return nil, err
		}
	}
	for bytes.HasPrefix(data, markUTF8) {
		data = data[len(markUTF8):]
	}
	data = withLF(data)
	if at := bytes.IndexByte(data, 0); at >= 0 {
		return nil, fmt.Errorf("the file is not text: line %d holds a zero byte", lineOf(data, at))
	}
	if !utf8.Valid(data) {
		at := firstInvalid(data)
		return nil, fmt.Errorf("line %d is not UTF-8 text (byte 0x%02X)", lineOf(data, at), data[at])
	}
	return data, nil
}

// utf16Order returns the byte order of UTF-16 text, or nil for anything else.
// Without a mark it goes by the zero bytes of Latin letters, spaces and line ends, which UTF-8 text never has.
func utf16Order(data []byte) binary.ByteOrder {
	switch {
	case bytes.HasPrefix(data, markUTF16LE):
		return binary.LittleEndian
	case bytes.HasPrefix(data, markUTF16BE):
		return binary.BigEndian
	case len(data)%2 != 0:
		return nil
	}
	const sampleBytes = 4096
	sample := data[:min(len(data), sampleBytes)]
	var zeros [2]int
	for i, b := range sample {
		if b == 0 {
			zeros[i%2]++
		}
	}
	// One stray zero byte in UTF-8 must not turn the file into other characters.
	enough := len(sample) / 8
	switch {
	case zeros[1] > enough && zeros[1] > 4*zeros[0]:
		return binary.LittleEndian
	case zeros[0] > enough && zeros[0] > 4*zeros[1]:
		return binary.BigEndian
	}
	return nil
}

// fromUTF16 refuses broken text, where the decoders of the standard library and x/text would replace characters.
func fromUTF16(data []byte, order binary.ByteOrder) ([]byte, error) {
	if len(data)%2 != 0 {
		return nil, errors.New("the file is UTF-16 text that ends in the middle of a character")
	}
	text := make([]byte, 0, len(data)/2)
	for i := 0; i < len(data); i += 2 {
		r := rune(order.Uint16(data[i:]))
		if utf16.IsSurrogate(r) {
			var low rune
			if i += 2; i < len(data) {
				low = rune(order.Uint16(data[i:]))
			}
			if r = utf16.DecodeRune(r, low); r == utf8.RuneError {
				return nil, fmt.Errorf("line %d is broken UTF-16 text", lineOf(text, len(text)))
			}
		}
		text = utf8.AppendRune(text, r)
	}
	return text, nil
}

// withLF takes a lone CR for a line end only where there is no LF at all, as in Excel's "Macintosh" formats.
func withLF(data []byte) []byte {
	switch {
	case bytes.IndexByte(data, '\r') < 0:
		return data
	case bytes.IndexByte(data, '\n') < 0:
		return bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
	}
	text := make([]byte, 0, len(data))
	for line := range bytes.Lines(data) {
		body, ended := bytes.CutSuffix(line, []byte("\n"))
		text = append(text, bytes.TrimRight(body, "\r")...)
		if ended {
			text = append(text, '\n')
		}
	}
	return text
}

func firstInvalid(data []byte) (at int) {
	for {
		r, size := utf8.DecodeRune(data[at:])
		if r == utf8.RuneError && size <= 1 {
			return at
		}
		at += size
	}
}

func lineOf(data []byte, at int) int { return 1 + bytes.Count(data[:at], []byte("\n")) }
