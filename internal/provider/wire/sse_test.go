package wire

import (
	"bufio"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func scan(source io.Reader) (raw string, data []string, err error) {
	scanner := NewScanner(bufio.NewReader(source))
	for err == nil {
		var frame Frame
		frame, err = scanner.Next()
		raw += string(frame.Raw)
		if len(frame.Data) > 0 {
			data = append(data, string(frame.Data))
		}
	}
	return raw, data, err
}

var streams = map[string][]string{
	"event: a\ndata: 1\n\ndata:2\n\n":               {"1", "2"},
	"data: 1\r\ndata:  2\r\n\r\ndata: 3\r\n\r\n":    {"1\n 2", "3"},
	"data: 1\rdata: 2\r\rdata: 3\r\r":               {"1\n2", "3"},
	": hi\n\ndata: 1\n: data: 2\ndata\ndata: 3\n\n": {"1\n\n3"},
	"\uFEFFdata: 1\n\ndatas: 2\n\ndata: unfinished": {"1", "unfinished"},
}

func TestScanner(t *testing.T) {
	check := func(stream string, source io.Reader, want []string) {
		if raw, data, err := scan(source); raw != stream || !slices.Equal(data, want) || !errors.Is(err, io.EOF) {
			t.Errorf("%.60q: got %.60q and %v", stream, data, err)
		}
	}
	for stream, want := range streams {
		check(stream, strings.NewReader(stream), want)
		check(stream, iotest.OneByteReader(strings.NewReader(stream)), want)
	}
	long := strings.Repeat("x", 3<<20)
	check("data: "+long+"\n\n", strings.NewReader("data: "+long+"\n\n"), []string{long})
}

func TestScannerDoesNotReadAhead(t *testing.T) {
	for _, sent := range []string{"data: 1\n\n", "data: 1\r\n\r\n", "data: 1\r\r", ": ping\n"} {
		source := io.MultiReader(strings.NewReader(sent), iotest.ErrReader(errors.New("read too far")))
		if frame, err := NewScanner(bufio.NewReader(source)).Next(); err != nil || string(frame.Raw) != sent {
			t.Errorf("%q: got %q and %v", sent, frame.Raw, err)
		}
	}
}

func TestScannerBoundsAnEvent(t *testing.T) {
	endless := strings.NewReader(strings.Repeat("x", MaxBytes+1<<20))
	if _, err := NewScanner(bufio.NewReader(endless)).Next(); !errors.Is(err, ErrTooLong) {
		t.Errorf("got %v", err)
	}
}

func FuzzScanner(f *testing.F) {
	for stream := range streams {
		f.Add(stream)
	}
	f.Fuzz(func(t *testing.T, stream string) {
		raw, data, _ := scan(strings.NewReader(stream))
		slowRaw, slowData, _ := scan(iotest.OneByteReader(strings.NewReader(stream)))
		if raw != stream || slowRaw != stream || !slices.Equal(data, slowData) {
			t.Errorf("%q: at once %q %q, by the byte %q %q", stream, raw, data, slowRaw, slowData)
		}
	})
}
