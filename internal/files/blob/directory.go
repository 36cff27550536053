package blob

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"paircheck/internal/base/digest"
)

// Directory is a folder of symbolic links to stores that may share their blobs. It holds no content, so deleting the stores
// frees all their room, and deleting it harms none. Sharing is optional, so its methods report no error.
type Directory string

// Lock makes the folder, and has runs that start together take turns, so that the second finds the first one's blobs.
func (d Directory) Lock() (unlock func()) {
	const patience = 10 * time.Second
	if os.MkdirAll(string(d), 0o700) != nil {
		return func() {}
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	lock := flock.New(filepath.Join(string(d), "lock"))
	_, _ = lock.TryLockContext(ctx, 20*time.Millisecond)
	return func() { _ = lock.Close() }
}

// Add lists a store, whose Dir must be absolute.
func (d Directory) Add(store Store) {
	_ = os.Symlink(store.Dir, filepath.Join(string(d), digest.OfText(store.Dir).Short()))
}

// Stores returns those that are still there, and forgets the others.
func (d Directory) Stores() (stores []Store) {
	entries, _ := os.ReadDir(string(d))
	for _, entry := range entries {
		link := filepath.Join(string(d), entry.Name())
		target, err := os.Readlink(link)
		if err != nil {
			continue
		}
		if _, err := os.Stat(target); errors.Is(err, fs.ErrNotExist) {
			_ = os.Remove(link)
		} else if err == nil {
			stores = append(stores, Store{Dir: target})
		}
	}
	return stores
}
