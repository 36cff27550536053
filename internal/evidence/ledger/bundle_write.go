package ledger

import (
	"archive/tar"
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"paircheck/internal/base/digest"
	"paircheck/internal/evidence/history"
	"paircheck/internal/files/blob"
)

// BundleContents is what goes into a bundle.
type BundleContents struct {
	Manifest, Report []byte
	Events           []history.Record
	WithText         bool
	// Held and Withheld are sorted by name. Stores has the held ones.
	Held, Withheld []Ref
	Stores         map[Section]blob.Store
}

type entry struct {
	file
	open func() (io.ReadCloser, error)
}

func document(name string, data []byte) entry {
	return entry{file{name, int64(len(data)), digest.Of(data)}, func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil }}
}

// WriteBundle fills an empty file. The same contents give the same bytes.
func WriteBundle(out *os.File, contents BundleContents) error {
	entries, err := contents.entries()
	if err != nil {
		return err
	}
	if err := pack(out, entries, gzip.DefaultCompression); err != nil {
		return err
	}
	var expanded int64
	for _, e := range entries {
		expanded += footprint(e.Size)
	}
	size, err := out.Seek(0, io.SeekCurrent)
	if err != nil || expanded+2*block <= maxExpanded(size) {
		return err
	}
	// An agent can print gigabytes of one byte. Packed this way, they do not look like a bomb.
	_, err = out.Seek(0, io.SeekStart)
	return cmp.Or(err, out.Truncate(0), pack(out, entries, gzip.HuffmanOnly))
}

const block = 512

// footprint is what an entry takes up in a tar.
func footprint(size int64) int64 { return block + (size+block-1)/block*block }

func (c BundleContents) entries() ([]entry, error) {
	var events []byte
	for _, record := range c.Events {
		events = fmt.Appendf(events, "%s %s\n", record.Hash, record.Body)
	}
	entries := []entry{{}, document(manifestFile, c.Manifest), document(eventsFile, events), document(reportFile, c.Report)}
	for _, ref := range c.Held {
		path := c.Stores[ref.Section].Path(ref.Hash)
		info, err := os.Stat(path)
		if err != nil {
			return nil, err
		}
		entries = append(entries, entry{file{ref.String(), info.Size(), ref.Hash}, blob.File(path).Open})
	}
	listed := index{Schema: bundleSchema, WithText: c.WithText, Withheld: c.Withheld}
	for _, e := range entries[1:] {
		listed.Files = append(listed.Files, e.file)
	}
	data, err := json.Marshal(listed, jsontext.WithIndent(" "))
	entries[0] = document(indexFile, append(data, '\n'))
	return entries, err
}

func pack(out io.Writer, entries []entry, level int) error {
	buffered := bufio.NewWriter(out)
	zipped, err := gzip.NewWriterLevel(buffered, level)
	if err != nil {
		return err
	}
	archive := tar.NewWriter(zipped)
	for _, e := range entries {
		header := &tar.Header{Typeflag: tar.TypeReg, Name: e.Name, Size: e.Size, Mode: 0o644, ModTime: time.Unix(0, 0), Format: tar.FormatUSTAR}
		if err := archive.WriteHeader(header); err != nil {
			return fmt.Errorf("%s: %w", e.Name, err)
		}
		content, err := e.open()
		if err != nil {
			return err
		}
		_, err = io.Copy(archive, content)
		if err := errors.Join(err, content.Close()); err != nil {
			return err
		}
	}
	return cmp.Or(archive.Close(), zipped.Close(), buffered.Flush())
}
