package ledger

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"

	"paircheck/internal/base/digest"
)

var errBomb = errors.New("it expands to more than 100 times its size plus 16 MiB, which no export does")

// stream hands out an archive's entries only as its list foretells them.
type stream struct {
	packed  *bufio.Reader
	plain   *bounded
	entries *tar.Reader
}

func isGzip(start []byte) bool { return bytes.HasPrefix(start, []byte("\x1f\x8b")) }

// isTar looks for the mark of POSIX or of GNU. No text has its zero byte.
func isTar(start []byte) bool {
	mark := start[min(257, len(start)):]
	return bytes.HasPrefix(mark, []byte("ustar\x00")) || bytes.HasPrefix(mark, []byte("ustar  \x00"))
}

// newStream also takes a plain tar, since a browser may gunzip what it downloads.
func newStream(source io.Reader, limit int64) (*stream, error) {
	packed := bufio.NewReader(source)
	plain := &bounded{from: packed, limit: limit}
	if start, _ := packed.Peek(2); isGzip(start) {
		inflated, err := gzip.NewReader(packed)
		if err != nil {
			return nil, err
		}
		inflated.Multistream(false)
		plain.from = inflated
	}
	return &stream{packed, plain, tar.NewReader(plain)}, nil
}

type bounded struct {
	from         io.Reader
	count, limit int64
}

func (b *bounded) Read(into []byte) (int, error) {
	if b.count > b.limit {
		return 0, errBomb
	}
	n, err := b.from.Read(into)
	b.count += int64(n)
	return n, err
}

// checkPlain refuses links, devices, and the extensions by which an entry can be sparse or have two names.
func checkPlain(header *tar.Header) error {
	if header.Typeflag != tar.TypeReg || header.Format != tar.FormatUSTAR {
		return fmt.Errorf("its entry %.200q is not a plain file", header.Name)
	}
	return nil
}

func (s *stream) next(want file, use func(io.Reader) error) error {
	header, err := s.entries.Next()
	switch {
	case errors.Is(err, io.EOF):
		return fmt.Errorf("%s is missing", want.Name)
	case err != nil:
		return fmt.Errorf("the archive is damaged before %s: %w", want.Name, err)
	case header.Name != want.Name:
		return fmt.Errorf("it holds %.200q where it lists %s", header.Name, want.Name)
	}
	if err := checkPlain(header); err != nil {
		return err
	}
	if header.Size != want.Size {
		return fmt.Errorf("%s has %d bytes, and is listed with %d", want.Name, header.Size, want.Size)
	}
	state := sha256.New()
	if err := use(io.TeeReader(s.entries, state)); err != nil {
		return err
	}
	if _, err := io.Copy(state, s.entries); err != nil {
		return fmt.Errorf("%s: %w", want.Name, err)
	}
	if digest.Sum(state) != want.SHA256 {
		return fmt.Errorf("%s does not match its hash", want.Name)
	}
	return nil
}

func (s *stream) whole(want file) (data []byte, err error) {
	err = s.next(want, func(content io.Reader) error {
		data, err = io.ReadAll(content)
		if err != nil {
			return fmt.Errorf("%s: %w", want.Name, err)
		}
		return nil
	})
	return data, err
}

// end makes sure that nothing follows the last entry, inside the compression or after it.
func (s *stream) end() error {
	// The tar reader takes a missing end for an end, and a plain tar has no checksum to tell.
	end := footprint(s.plain.count) + block
	if header, err := s.entries.Next(); err == nil {
		return fmt.Errorf("it holds %.200q, which it does not list", header.Name)
	} else if !errors.Is(err, io.EOF) {
		return fmt.Errorf("the archive is damaged at its end: %w", err)
	}
	if s.packed == s.plain.from && s.plain.count < end {
		return fmt.Errorf("the archive is damaged at its end: %w", io.ErrUnexpectedEOF)
	}
	inside, err := io.ReadAll(io.LimitReader(s.plain, 1))
	if err != nil {
		return fmt.Errorf("the archive is damaged at its end: %w", err)
	}
	if _, err := s.packed.ReadByte(); len(inside) > 0 || !errors.Is(err, io.EOF) {
		return errors.New("other data follows the archive")
	}
	return nil
}
