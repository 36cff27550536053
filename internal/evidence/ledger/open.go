package ledger

import (
	"errors"
	"io"
	"io/fs"
	"os"

	"paircheck/internal/base/digest"
	"paircheck/internal/evidence/history"
	"paircheck/internal/files/blob"
)

// Stored is a run in a folder or in a bundle.
type Stored struct {
	Run  *history.Run
	Path string
	// Bundle is nil for a folder.
	Bundle *Bundle
}

// CanOpen reports whether path is a folder, a gzipped file or a tar. It leaves a pipe unread.
func CanOpen(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return err == nil && info.IsDir()
	}
	opened, err := os.Open(path)
	if err != nil {
		return false
	}
	defer opened.Close()
	start, _ := io.ReadAll(io.LimitReader(opened, block))
	return isGzip(start) || isTar(start)
}

// Open reads a run folder or a bundle, and checks its chain of events. Only a bundle shows its blobs to visit.
func Open(path string, visit Visitor) (*Stored, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		run, err := Folder(path).replay(visit.Event)
		return &Stored{Run: run, Path: path}, err
	case !info.Mode().IsRegular():
		return nil, ErrNotBundle
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	bundle, err := readBundle(file, info.Size(), visit)
	if err != nil {
		return nil, err
	}
	return &Stored{Run: bundle.Run, Path: path, Bundle: bundle}, nil
}

// Evidence calls visit once for each wanted blob of evidence that is there. It takes them all at once,
// since a bundle is read in one pass.
func (s *Stored) Evidence(wanted map[digest.Hash]bool, visit func(digest.Hash, io.Reader) error) error {
	return s.read(Evidence, Folder(s.Path).Evidence(), wanted, visit)
}

// Inputs is Evidence for the frozen inputs.
func (s *Stored) Inputs(wanted map[digest.Hash]bool, visit func(digest.Hash, io.Reader) error) error {
	return s.read(Inputs, Folder(s.Path).FrozenInputs(), wanted, visit)
}

func (s *Stored) read(section Section, store blob.Store, wanted map[digest.Hash]bool, visit func(digest.Hash, io.Reader) error) error {
	if s.Bundle != nil && !s.Bundle.WithText {
		return nil
	} else if s.Bundle != nil {
		return s.eachBlob(func(ref Ref, content io.Reader) error {
			if ref.Section != section || !wanted[ref.Hash] {
				return nil
			}
			return visit(ref.Hash, content)
		})
	}
	for hash := range wanted {
		file, err := store.Open(hash)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		if err := errors.Join(visit(hash, file), file.Close()); err != nil {
			return err
		}
	}
	return nil
}

// Stores returns the run's blobs as files. A bundle's are copied to scratch, each named by the hash of what was read.
func (s *Stored) Stores(scratch string) (evidence, inputs blob.Store, err error) {
	if s.Bundle == nil {
		return Folder(s.Path).Evidence(), Folder(s.Path).FrozenInputs(), nil
	}
	store := blob.Store{Dir: scratch}
	return store, store, s.eachBlob(func(_ Ref, content io.Reader) error {
		_, err := store.Put(content)
		return err
	})
}

func (s *Stored) eachBlob(visit func(Ref, io.Reader) error) error {
	_, err := Open(s.Path, Visitor{Blob: func(_ *history.Run, ref Ref, content io.Reader) error { return visit(ref, content) }})
	return err
}
