package ledger

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"

	"github.com/go-json-experiment/json"

	"paircheck/internal/base/digest"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/manifest"
)

// Bundle is an archive whose entries match its list, and whose events form a chain.
type Bundle struct {
	Run *history.Run
	// Report is the exporter's, unchecked.
	Report         []byte
	WithText       bool
	Held, Withheld []Ref
}

// Visitor is shown what passes. Either function may be nil.
type Visitor struct {
	Event history.Inspector
	// Blob need not read the content, which is known to match its name only once the whole bundle is read.
	Blob func(run *history.Run, ref Ref, content io.Reader) error
}

// readBundle goes once through a bundle of so many bytes. It writes nothing.
func readBundle(source io.Reader, size int64, visit Visitor) (*Bundle, error) {
	archive, listed, err := begin(source, size)
	if err != nil {
		return nil, err
	}
	read := &Bundle{WithText: listed.WithText, Withheld: listed.Withheld}
	read.Held, err = listed.check(size)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", indexFile, err)
	}
	stored, err := archive.whole(listed.Files[0])
	if err != nil {
		return nil, err
	}
	if err := archive.next(listed.Files[1], func(content io.Reader) (err error) {
		read.Run, err = history.Replay(func() ([]byte, error) { return stored, nil }, eventLines(content), visit.Event)
		return err
	}); err != nil {
		return nil, err
	}
	read.Report, err = archive.whole(listed.Files[2])
	if err != nil {
		return nil, err
	}
	for i, ref := range read.Held {
		if err := archive.next(listed.Files[len(documents)+i], func(content io.Reader) error {
			if visit.Blob == nil {
				return nil
			}
			return visit.Blob(read.Run, ref, content)
		}); err != nil {
			return nil, err
		}
	}
	if err := archive.end(); err != nil {
		return nil, err
	}
	return read, nil
}

func begin(source io.Reader, size int64) (*stream, index, error) {
	var listed index
	archive, err := newStream(source, maxExpanded(size))
	if err != nil {
		return nil, listed, ErrNotBundle
	}
	header, err := archive.entries.Next()
	if err != nil || header.Name != indexFile {
		return nil, listed, ErrNotBundle
	}
	if err := checkPlain(header); err != nil {
		return nil, listed, err
	}
	if header.Size > min(maxDocument, maxExpanded(size)) {
		return nil, listed, errBomb
	}
	data, err := io.ReadAll(archive.entries)
	if err != nil {
		return nil, listed, fmt.Errorf("%s: %w", indexFile, err)
	}
	var named struct {
		Schema string `json:"schema"`
	}
	switch err := json.Unmarshal(data, &named); {
	case err != nil:
		return nil, listed, fmt.Errorf("%s: %w", indexFile, err)
	case !strings.HasPrefix(named.Schema, schemaFamily):
		return nil, listed, ErrNotBundle
	case named.Schema != bundleSchema:
		return nil, listed, fmt.Errorf("%w: it is a %.80q", manifest.ErrTooNew, named.Schema)
	case strings.Count(string(data), "{") > maxEntries:
		return nil, listed, fmt.Errorf("it lists more than %d files", maxEntries)
	}
	if err := json.Unmarshal(data, &listed, json.RejectUnknownMembers(true)); err != nil {
		return nil, listed, fmt.Errorf("%s: %w", indexFile, err)
	}
	return archive, listed, nil
}

var documents = []string{manifestFile, eventsFile, reportFile}

// check refuses a list that no export writes, before any of it is read, and returns its blobs.
func (listed index) check(size int64) (held []Ref, _ error) {
	if len(listed.Files) < len(documents) {
		return nil, errors.New("it does not list a manifest, events and a report")
	}
	room := maxExpanded(size)
	for i, f := range listed.Files {
		if f.Size < 0 || f.Size > room {
			return nil, errBomb
		}
		room -= f.Size
		var ref Ref
		switch {
		case i < len(documents) && f.Name != documents[i]:
			return nil, fmt.Errorf("it lists %.200q in the place of %s", f.Name, documents[i])
		case i < len(documents) && f.Name != eventsFile && f.Size > maxDocument:
			return nil, fmt.Errorf("%s is larger than %d MiB", f.Name, maxDocument>>20)
		case i < len(documents):
		case ref.UnmarshalText([]byte(f.Name)) != nil || ref.Hash != f.SHA256:
			return nil, fmt.Errorf("it lists %.200q, which is not the name of a blob", f.Name)
		case len(held) > 0 && f.Name <= listed.Files[i-1].Name:
			return nil, fmt.Errorf("it lists %s twice, or out of order", f.Name)
		default:
			held = append(held, ref)
		}
	}
	return held, nil
}

// eventLines reads lines of a hash, a space and an event's stored bytes.
func eventLines(content io.Reader) iter.Seq2[history.Record, error] {
	return func(yield func(history.Record, error) bool) {
		lines := bufio.NewScanner(content)
		lines.Buffer(nil, maxEvent)
		seq := int64(1)
		for ; lines.Scan(); seq++ {
			hash, body, _ := strings.Cut(lines.Text(), " ")
			if !yield(history.Record{Seq: seq, Body: body, Hash: digest.Hash(hash)}, nil) {
				return
			}
		}
		if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
			yield(history.Record{}, fmt.Errorf("event %d is larger than %d MiB", seq, maxEvent>>20))
		} else if err != nil {
			yield(history.Record{}, fmt.Errorf("event %d: %w", seq, err))
		}
	}
}
