package agentlog

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"
	"runtime"
	"strings"
	"sync"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"paircheck/internal/provider/wire"
)

const (
	batchBytes = 1 << 20
	// maxLine is as much as a request may be.
	maxLine    = wire.MaxBytes
	maxWorkers = 8
)

// batch is some whole lines of one file. Batches are parsed side by side, and used in order.
type batch struct {
	file string
	// err is why the file could not be read to its end.
	err     error
	lines   []line
	damaged int

	buffer *[batchBytes]byte
	text   []byte
	parsed chan struct{}
}

var buffers = sync.Pool{New: func() any { return new([batchBytes]byte) }}

// eachBatch passes on the lines of the files, up to so many bytes of each.
func eachBatch(files []string, limit int64, use func(*batch)) {
	workers := min(runtime.GOMAXPROCS(0), maxWorkers)
	inOrder, unparsed := make(chan *batch, 4*workers), make(chan *batch, 4*workers)
	for range workers {
		go func() {
			for b := range unparsed {
				b.parse()
			}
		}()
	}
	go func() {
		defer close(inOrder)
		defer close(unparsed)
		send := func(b *batch) {
			b.parsed = make(chan struct{})
			inOrder <- b
			if len(b.text) > batchBytes {
				b.parse() // so that only one long line is in memory
			} else {
				unparsed <- b
			}
		}
		for _, file := range files {
			if err := readBatches(file, limit, send); err != nil {
				send(&batch{file: file, err: err})
			}
		}
	}()
	for b := range inOrder {
		<-b.parsed
		use(b)
	}
}

var errLongLine = errors.New("it has a line of more than 64 MiB")

func readBatches(path string, limit int64, send func(*batch)) error {
	file, err := os.Open(path)
	if err != nil {
		return errors.Unwrap(err)
	}
	defer file.Close()
	var stored io.Reader = file
	if strings.HasSuffix(path, ".zst") {
		unpacked, err := zstd.NewReader(file, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxLine))
		if err != nil {
			return err
		}
		defer unpacked.Close()
		stored = unpacked
	}
	source := bufio.NewReader(io.LimitReader(stored, limit))
	// The decoder copies all that passes it, so it gets only the files that do not start as JSON does.
	if first, err := source.Peek(1); err != nil && !errors.Is(err, io.EOF) {
		return err
	} else if err == nil && first[0] != '{' {
		source = bufio.NewReader(transform.NewReader(source, unicode.BOMOverride(transform.Nop)))
	}
	var rest []byte
	for ended := false; !ended; {
		b := &batch{file: path, buffer: buffers.Get().(*[batchBytes]byte)}
		b.text = b.buffer[:0]
		b.text = append(b.text, rest...)
		end := 0
		for end == 0 && !ended {
			if len(b.text) > maxLine {
				return errLongLine
			}
			if len(b.text) == cap(b.text) {
				b.text = append(make([]byte, 0, min(2*len(b.text), maxLine+1)), b.text...)
			}
			// Never more than a batch at once, which bounds what is left over.
			start := len(b.text)
			count, err := fill(source, b.text[start:min(cap(b.text), start+batchBytes)])
			b.text, ended = b.text[:start+count], errors.Is(err, io.EOF)
			if err != nil && !ended {
				return err
			}
			if at := bytes.LastIndexByte(b.text[start:], '\n'); at >= 0 {
				end = start + at + 1
			}
		}
		if !ended {
			b.text, rest = b.text[:end], append(rest[:0], b.text[end:]...)
		}
		send(b)
	}
	return nil
}

// fill is io.ReadFull, except that it tells a file's end from a compressed stream that breaks off.
func fill(source io.Reader, into []byte) (filled int, err error) {
	for count := 0; filled < len(into) && err == nil; filled += count {
		count, err = source.Read(into[filled:])
	}
	return filled, err
}

func (b *batch) parse() {
	var p parser
	for text := range bytes.Lines(b.text) {
		// A crash can leave zeros where a line was not yet written.
		text = bytes.Trim(text, " \t\r\n\x00")
		if len(text) == 0 {
			continue
		}
		if text[0] != '{' || text[len(text)-1] != '}' {
			b.damaged++
		} else if parsed, matters := p.line(text); matters {
			b.lines = append(b.lines, parsed)
		}
	}
	if b.buffer != nil {
		buffers.Put(b.buffer)
	}
	b.buffer, b.text, b.damaged = nil, nil, b.damaged+p.damaged
	close(b.parsed)
}
