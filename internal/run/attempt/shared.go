package attempt

import (
	"errors"
	"fmt"
	"path/filepath"
	"sync"

	"paircheck/internal/base/digest"
	"paircheck/internal/files/blob"
	"paircheck/internal/files/tree"
)

// sharedTrees are the trees that attempts only read, such as an agent's installation. Each is written once.
type sharedTrees struct {
	mutex   sync.Mutex
	written map[digest.Hash]bool
	// layers are what setup installed, and pooled names their files.
	layers map[digest.Hash]bool
	pooled map[string]bool
}

func (h *Host) sharedPath(hash digest.Hash) string {
	return filepath.Join(h.Scratch, "shared", hash.Short())
}

// ErrDamaged says that a snapshot no longer matches its hashes.
var ErrDamaged = errors.New("has changed since it was frozen")

// damaged names the file to put back. Writing over it also mends the other run folders that share it.
func damaged(store blob.Store, frozen, found tree.Tree) error {
	fix := "restore it from a copy"
	for _, name := range tree.Differences(frozen, found) {
		if hash := frozen[name].Hash; hash != "" {
			fix = fmt.Sprintf("to mend it, copy the same version of %s over %s", name, store.Path(hash))
		}
	}
	return fmt.Errorf("the snapshot in %s %w; %s", store.Dir, ErrDamaged, fix)
}

func (h *Host) share(hash digest.Hash, store blob.Store) error {
	h.shared.mutex.Lock()
	defer h.shared.mutex.Unlock()
	if hash == "" || h.shared.written[hash] {
		return nil
	}
	frozen, err := tree.Load(store, hash)
	if err != nil {
		return err
	}
	if err := frozen.Write(h.sharedPath(hash), store); err != nil {
		return err
	}
	// The snapshot may have lain on disk for weeks, and every attempt is about to run it.
	var hashed blob.Batch
	files, err := tree.Scan(h.sharedPath(hash), &hashed, nil)
	if err != nil {
		return err
	}
	if digest.Of(files.Encode()) != hash {
		return damaged(store, frozen, files)
	}
	// At the process level nothing keeps an agent from writing to them.
	for name, entry := range files {
		if entry.Kind == tree.Executable {
			h.Guard.Watch(filepath.Join(h.sharedPath(hash), name), entry.Hash)
		}
	}
	if h.shared.written == nil {
		h.shared.written = map[digest.Hash]bool{}
	}
	h.shared.written[hash] = true
	return nil
}
