package attempt

import (
	"fmt"
	"io/fs"
	"os"
	"sync"

	"paircheck/internal/base/digest"
	"paircheck/internal/files/blob"
)

// Guard notices when a file that every attempt runs is no longer the frozen one.
type Guard struct {
	mutex sync.Mutex
	files map[string]*guarded
}

type guarded struct {
	hash digest.Hash
	// seen is the file as it was when it last matched.
	seen fs.FileInfo
}

// Watch adds a file that matches its hash now. It is not hashed again until it looks different.
func (g *Guard) Watch(path string, hash digest.Hash) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if g.files == nil {
		g.files = map[string]*guarded{}
	}
	seen, _ := os.Stat(path)
	g.files[path] = &guarded{hash, seen}
}

// Check returns an error that names a file which has changed.
func (g *Guard) Check() error {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	for path, file := range g.files {
		now, err := os.Stat(path)
		if err == nil && file.seen != nil && os.SameFile(now, file.seen) && now.Size() == file.seen.Size() && now.ModTime().Equal(file.seen.ModTime()) {
			continue
		}
		if hash, _, err := blob.File(path).Hash(); err != nil || hash != file.hash {
			return fmt.Errorf("%s has changed since the study was frozen", path)
		}
		file.seen = now
	}
	return nil
}
