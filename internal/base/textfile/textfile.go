// Package textfile turns text as editors and spreadsheets save it into plain UTF-8.
package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"golang.org/x/text/encoding/unicode"

	"paircheck/internal/base/problem"
)

var (
	markUTF8    = []byte("\xef\xbb\xbf")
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
	if order, isUTF16 := utf16Order(data); isUTF16 {
		if len(data)%2 != 0 {
			return nil, errors.New("the file is UTF-16 text that ends in the middle of a character")
		}
		coding := unicode.UTF16(order, unicode.IgnoreBOM)
		text, _ := coding.NewDecoder().Bytes(data)
		// The decoder never fails: it replaces what is broken, which would change a prompt unnoticed.
		if again, _ := coding.NewEncoder().Bytes(text); !bytes.Equal(again, data) {
			same := 0
			for data[same] == again[same] {
				same++
			}
			before, _ := coding.NewDecoder().Bytes(data[:same])
			return nil, fmt.Errorf("line %d is broken UTF-16 text", lineOf(before, len(before)))
		}
		data = text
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

// utf16Order finds the byte order of UTF-16 text: by its mark, or else by the zero bytes of its Latin letters.
func utf16Order(data []byte) (order unicode.Endianness, isUTF16 bool) {
	sample := data[:min(len(data), 4096)]
	var zeros [2]int
	for i, b := range sample {
		if b == 0 {
			zeros[i%2]++
		}
	}
	// One stray zero byte in UTF-8 is not enough.
	mostlyZero := func(at int) bool { return len(data)%2 == 0 && zeros[at] > max(len(sample)/8, 4*zeros[1-at]) }
	little, big := bytes.HasPrefix(data, []byte("\xff\xfe")), bytes.HasPrefix(data, []byte("\xfe\xff"))
	if little || !big && mostlyZero(1) {
		return unicode.LittleEndian, true
	}
	return unicode.BigEndian, big || mostlyZero(0)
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

// Read returns the decoded text of a file of at most limit bytes.
func Read(path string, limit int64) ([]byte, error) {
	pos := problem.Pos{File: path}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, problem.At(pos, "no such file", "check the path")
	case err != nil:
		return nil, problem.At(pos, "cannot be read: "+errors.Unwrap(err).Error(), "check the path and its permissions")
	case !info.Mode().IsRegular():
		return nil, problem.At(pos, "this is not a plain file", "name a text file")
	case info.Size() > limit:
		return nil, problem.At(pos, fmt.Sprintf("the file is larger than the limit of %s", humanize.IBytes(uint64(limit))), "check that it is the right file")
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, problem.At(pos, "cannot be read: "+errors.Unwrap(err).Error(), "check its permissions")
	}
	text, err := Decode(data)
	if err != nil {
		return nil, problem.At(pos, err.Error(), "save the file as UTF-8 text")
	}
	return text, nil
}
