// Package blob keeps content in files named by their hash.
package blob

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"paircheck/internal/base/digest"
)

// Store is a folder of blobs. It is created by the first write.
type Store struct {
	Dir string
	// NeedsParent makes a write fail when the folder above Dir is gone, where it would be made again.
	NeedsParent bool
}

// Path returns the file that holds, or would hold, a blob.
func (s Store) Path(hash digest.Hash) string {
	if !hash.Valid() {
		// A hash read from someone else's file must not choose the path.
		return filepath.Join(s.Dir, "invalid")
	}
	return filepath.Join(s.Dir, string(hash[:2]), string(hash[2:]))
}

func (s Store) Has(hash digest.Hash) bool {
	_, err := os.Lstat(s.Path(hash))
	return err == nil
}

// Open returns a blob's content, unchecked.
func (s Store) Open(hash digest.Hash) (*os.File, error) { return open(s.Path(hash)) }

// Read returns a blob's content, checked against its hash.
func (s Store) Read(hash digest.Hash) ([]byte, error) {
	data, err := os.ReadFile(s.Path(hash))
	if err != nil {
		return nil, err
	}
	if digest.Of(data) != hash {
		return nil, fmt.Errorf("%s no longer matches its hash", s.Path(hash))
	}
	return data, nil
}

// Put stores content of any size. Once it returns, the blob survives a power loss.
func (s Store) Put(content io.Reader) (digest.Hash, error) { return s.write(content, true) }

func (s Store) write(content io.Reader, durable bool) (digest.Hash, error) {
	if err := s.create(); err != nil {
		return "", err
	}
	file, err := os.CreateTemp(s.Dir, partialPattern)
	if err != nil {
		return "", err
	}
	defer os.Remove(file.Name())
	defer file.Close()

	state := sha256.New()
	if _, err := copyPooled(io.MultiWriter(file, state), content); err != nil {
		return "", err
	}
	hash := digest.Sum(state)
	if s.Has(hash) {
		return hash, nil
	}
	folder := filepath.Dir(s.Path(hash))
	if err := errors.Join(file.Chmod(blobMode), makeFolder(folder)); err != nil {
		return "", err
	}
	if durable {
		if err := file.Sync(); err != nil {
			return "", err
		}
	}
	if err := errors.Join(file.Close(), os.Rename(file.Name(), s.Path(hash))); err != nil || !durable {
		return hash, err
	}
	return hash, errors.Join(SyncFolder(folder), SyncFolder(s.Dir))
}

// link takes in a blob of another store without copying it.
func (s Store) link(file string, hash digest.Hash) error {
	if err := errors.Join(s.create(), makeFolder(filepath.Dir(s.Path(hash)))); err != nil {
		return err
	}
	return os.Link(file, s.Path(hash))
}

func (s Store) create() error {
	if s.NeedsParent {
		return makeFolder(s.Dir)
	}
	return os.MkdirAll(s.Dir, 0o700)
}

// makeFolder makes a folder that may exist already, and none above it.
func makeFolder(path string) error {
	if err := os.Mkdir(path, 0o700); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

const (
	partialPrefix  = "partial-"
	partialPattern = partialPrefix + "*"
	blobMode       = 0o400
)

// Sweep removes what a killed writer left half-written. No other writer may be at work.
func (s Store) Sweep() {
	entries, _ := os.ReadDir(s.Dir)
	for _, entry := range entries {
		if partial, _ := filepath.Match(partialPattern, entry.Name()); partial {
			_ = os.Remove(filepath.Join(s.Dir, entry.Name()))
		}
	}
}

// SyncFolder makes the names in a folder durable.
func SyncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	defer folder.Close()
	return folder.Sync()
}
