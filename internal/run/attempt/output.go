package attempt

import (
	"bytes"
	"io"
	"os"
	"time"

	"paircheck/internal/base/digest"
	"paircheck/internal/base/paths"
	"paircheck/internal/base/redact"
)

const (
	// maxLine bounds the memory for a line that is read as it passes. All output goes to disk regardless.
	maxLine = 64 << 20
	// maxCatchUp keeps a flood of output from delaying a timeout.
	maxCatchUp = 16 << 20
)

// output is a file that a command prints to, and that can be followed line by line meanwhile.
type output struct {
	file *os.File
	// onLine is nil if the lines mean nothing.
	onLine func([]byte)

	size, followed int64
	grown          time.Time
	line           []byte
	overlong       bool
}

// newOutput picks a random name, since at the process level an agent could take a fixed one.
func (a *attempt) newOutput() (*output, error) {
	file, err := os.OpenFile(paths.NewScratchIn(a.folder), os.O_RDWR|os.O_CREATE|os.O_EXCL|os.O_APPEND, 0o600)
	return &output{file: file, grown: time.Now()}, err
}

// piped returns a writer that the command reaches through a pipe. Given the file itself,
// a script's `echo >/dev/stderr` would truncate it.
func (o *output) piped() io.Writer { return struct{ io.Writer }{o.file} }

// look notes whether the file has grown, and follows up to limit bytes of it.
func (o *output) look(limit int64) {
	if info, err := o.file.Stat(); err == nil && info.Size() != o.size {
		o.size, o.grown = info.Size(), time.Now()
	}
	if o.onLine != nil && o.followed < o.size {
		count, _ := io.Copy(follower{o}, io.NewSectionReader(o.file, o.followed, min(limit, o.size-o.followed)))
		o.followed, o.grown = o.followed+count, time.Now()
	}
}

// finish follows the rest, and a last line that has no newline.
func (o *output) finish() {
	o.look(1 << 62)
	if len(o.line) > 0 && !o.overlong {
		o.onLine(o.line)
	}
	o.line = nil
}

type follower struct{ *output }

func (o follower) Write(data []byte) (int, error) {
	for piece := range bytes.Lines(data) {
		o.overlong = o.overlong || len(o.line)+len(piece) > maxLine
		if !o.overlong {
			o.line = append(o.line, piece...)
		}
		if piece[len(piece)-1] == '\n' {
			if !o.overlong {
				o.onLine(o.line)
			}
			o.line, o.overlong = o.line[:0], false
		}
	}
	return len(data), nil
}

// content returns all that was printed, or nil if nothing was.
func (o *output) content() io.Reader {
	o.finish()
	if o.size == 0 {
		return nil
	}
	return io.NewSectionReader(o.file, 0, o.size)
}

// start returns up to so many bytes of what was printed.
func (o *output) start(most int64) string {
	text, _ := io.ReadAll(io.NewSectionReader(o.file, 0, min(o.size, most))) // it has just been stored, which reports an error
	return string(text)
}

func (o *output) close() { _ = o.file.Close() }

// storeText is the one way by which free text becomes evidence: scrubbed, or in a redacted run not at all.
func (a *attempt) storeText(content io.Reader) (digest.Hash, error) {
	if content == nil || a.Redacted {
		return "", nil
	}
	return a.sink.Store(a.scrubber.Reader(content))
}

func (a *attempt) keepText(content io.Reader) digest.Hash { return a.kept(a.storeText(content)) }

// keepTranscript keeps a redacted run's transcript as its structure.
func (a *attempt) keepTranscript(content io.Reader) digest.Hash {
	if content != nil && a.Redacted {
		return a.kept(a.sink.Store(redact.Structure(content)))
	}
	return a.keepText(content)
}

func (a *attempt) kept(hash digest.Hash, err error) digest.Hash {
	a.fail(err)
	if err != nil {
		return ""
	}
	return hash
}
