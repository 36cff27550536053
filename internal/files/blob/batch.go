package blob

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"sync"
	"syscall"

	"golang.org/x/sync/errgroup"

	"paircheck/internal/base/digest"
)

// Batch hashes content now and stores it later, so a study can be frozen, compared or refused
// without writing anything. The zero Batch is ready to use, from any goroutine.
type Batch struct {
	mutex   sync.Mutex
	sources map[digest.Hash]Source
}

// Source is content that can be read more than once.
type Source struct {
	Name string
	Open func() (io.ReadCloser, error)
	// stored says that Name is a blob in another store, which can be linked if it is sound.
	stored bool
}

// File returns the content of the file at path.
func File(path string) Source {
	return Source{Name: path, Open: func() (io.ReadCloser, error) { return open(path) }}
}

// open is os.Open without the five system calls that find out that a file cannot be polled.
func open(path string) (*os.File, error) {
	descriptor, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return os.Open(path) // os.Open retries where that can help, and words the error
	}
	return os.NewFile(uintptr(descriptor), path), nil
}

// Hash reads a source through and returns its hash and size.
func (s Source) Hash() (digest.Hash, int64, error) {
	content, err := s.Open()
	if err != nil {
		return "", 0, err
	}
	defer content.Close()
	state := sha256.New()
	size, err := copyPooled(state, content)
	return digest.Sum(state), size, err
}

var buffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

// copyPooled is io.Copy without a new buffer, which costs more than hashing a small file.
func copyPooled(to io.Writer, from io.Reader) (int64, error) {
	buffer, _ := buffers.Get().(*[32 << 10]byte)
	defer buffers.Put(buffer)
	// Hide a file's WriteTo, which would allocate its own buffer.
	return io.CopyBuffer(to, struct{ io.Reader }{from}, buffer[:])
}

// Add hashes a source and remembers where to find it.
func (b *Batch) Add(source Source) (digest.Hash, int64, error) {
	hash, size, err := source.Hash()
	if err == nil {
		b.remember(hash, source)
	}
	return hash, size, err
}

func (b *Batch) AddBytes(data []byte) digest.Hash {
	hash := digest.Of(data)
	b.remember(hash, Source{Name: hash.Short(), Open: func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil }})
	return hash
}

// AddStored adds a blob of another store without reading it. It ignores the empty hash.
func (b *Batch) AddStored(hash digest.Hash, store Store) {
	if source := File(store.Path(hash)); hash != "" {
		source.stored = true
		b.remember(hash, source)
	}
}

// Borrow adds content of another batch without reading it. It ignores the empty hash.
func (b *Batch) Borrow(hash digest.Hash, other *Batch) {
	if hash != "" {
		b.remember(hash, other.source(hash))
	}
}

func (b *Batch) remember(hash digest.Hash, source Source) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.sources == nil {
		b.sources = map[digest.Hash]Source{}
	}
	b.sources[hash] = source
}

// Read returns content that was added.
func (b *Batch) Read(hash digest.Hash) ([]byte, error) {
	content, err := b.Open(hash)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	data, err := io.ReadAll(content)
	if err == nil && digest.Of(data) != hash {
		return nil, changed(b.source(hash))
	}
	return data, err
}

// Open returns content that was added, unchecked.
func (b *Batch) Open(hash digest.Hash) (io.ReadCloser, error) {
	if source := b.source(hash); source.Open != nil {
		return source.Open()
	}
	return nil, fmt.Errorf("blob %s: %w", hash.Short(), os.ErrNotExist)
}

func (b *Batch) source(hash digest.Hash) Source {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.sources[hash]
}

func changed(source Source) error {
	return fmt.Errorf("%s changed while it was being read; run the command again", source.Name)
}

// Save copies into store whatever it lacks. Nothing may be added meanwhile.
func (b *Batch) Save(store Store) error {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	wrote := false
	for hash, source := range b.sources {
		if !store.Has(hash) {
			wrote = true
			group.Go(func() error { return save(store, hash, source) })
		}
	}
	if err := group.Wait(); err != nil || !wrote {
		return err
	}
	// One flush for all: a flush for each of 50,000 files would take minutes.
	return syncFileSystem(store.Dir)
}

func save(store Store, hash digest.Hash, source Source) error {
	if source.stored {
		// Run folders share this file, so any of them may have damaged it. Without it, its own store makes it afresh.
		if found, _, err := source.Hash(); err == nil && found != hash {
			return errors.Join(fmt.Errorf("%s was damaged, and has been removed; run the command again", source.Name), os.Remove(source.Name))
		}
		if store.link(source.Name, hash) == nil {
			return nil
		}
	}
	content, err := source.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	stored, err := store.write(content, false)
	if err == nil && stored != hash {
		return changed(source)
	}
	return err
}

// Filter reads all the content, and returns the hashes of that which passes a test. Nothing may be added meanwhile.
func (b *Batch) Filter(test func(io.Reader) (bool, error)) (map[digest.Hash]bool, error) {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	passed := map[digest.Hash]bool{}
	for hash, source := range b.sources {
		group.Go(func() error {
			content, err := source.Open()
			if err != nil {
				return err
			}
			defer content.Close()
			passes, err := test(content)
			if passes {
				b.mutex.Lock()
				defer b.mutex.Unlock()
				passed[hash] = true
			}
			return err
		})
	}
	return passed, group.Wait()
}
