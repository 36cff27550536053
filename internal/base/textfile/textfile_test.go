package textfile_test

import (
	"bytes"
	"encoding/binary"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"paircheck/internal/base/textfile"
)

func asUTF16(text string, order binary.AppendByteOrder) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func TestDecodeGivesTheCleanText(t *testing.T) {
	const clean = "name: café 日本 😀\nsecond line\n"
	windows := strings.ReplaceAll(clean, "\n", "\r\n")
	for name, saved := range map[string]string{
		"clean":                   clean,
		"mark":                    "\ufeff" + clean,
		"CRLF":                    windows,
		"CRLF converted twice":    strings.ReplaceAll(clean, "\n", "\r\r\n"),
		"CR":                      strings.ReplaceAll(clean, "\n", "\r"),
		"UTF-16LE":                asUTF16("\ufeff"+windows, binary.LittleEndian),
		"UTF-16BE":                asUTF16("\ufeff"+windows, binary.BigEndian),
		"UTF-16LE without a mark": asUTF16(windows, binary.LittleEndian),
		"UTF-16BE without a mark": asUTF16(windows, binary.BigEndian),
	} {
		if got, err := textfile.Decode([]byte(saved)); err != nil || string(got) != clean {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestDecodeKeepsACarriageReturnInsideALine(t *testing.T) {
	if got, err := textfile.Decode([]byte("10%\r20%\r\n")); err != nil || string(got) != "10%\r20%\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestDecodeNamesTheCause(t *testing.T) {
	for saved, want := range map[string]string{
		"a\ncaf\xe9\n":                         "line 2 is not UTF-8 text (byte 0xE9)",
		"a long line\nwith\x00 one\n":          "line 2 holds a zero byte",
		"\xff\xfea\x00b":                       "middle of a character",
		"\xff\xfe\xfd\xff\n\x00\n\x00\xfd\xd8": "line 3 is broken UTF-16",
		"\xff\xfe\n\x00\x3d\xd8":               "line 2 is broken UTF-16",
		"\xff\xfe\x00\x00a\x00\x00\x00":        "UTF-32",
	} {
		if _, err := textfile.Decode([]byte(saved)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", saved, err, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte("\xff\xfea\x00\r\x00\n\x00"))
	f.Add([]byte("\xef\xbb\xbfa\r\nb"))
	f.Fuzz(func(t *testing.T, data []byte) {
		before := bytes.Clone(data)
		text, err := textfile.Decode(data)
		if !bytes.Equal(data, before) {
			t.Fatal("the input was changed")
		}
		if err != nil {
			return
		}
		if again, err := textfile.Decode(text); err != nil || !bytes.Equal(again, text) || !utf8.Valid(text) {
			t.Fatalf("%q decodes again to %q, %v", text, again, err)
		}
	})
}
