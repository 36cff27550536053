package blob

import (
	"crypto/rand"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"paircheck/internal/base/digest"
	"paircheck/internal/base/paths"
)

// LinkFrom gives the store a hard link to the first sound copy of a blob among its peers, if it lacks that blob.
// Where there is none, or the file system refuses, nothing changes. The link is not flushed.
func (s Store) LinkFrom(peers []Store, hash digest.Hash) {
	if s.Has(hash) {
		return
	}
	var tried []fs.FileInfo
	for _, peer := range peers {
		info, err := os.Lstat(peer.Path(hash))
		if err != nil || !isOwnBlob(info) || slices.ContainsFunc(tried, func(other fs.FileInfo) bool { return os.SameFile(info, other) }) {
			continue
		}
		if s.linkChecked(peer.Path(hash), hash) {
			return
		}
		tried = append(tried, info)
	}
}

// linkChecked looks at the file under its new name, where it can no longer be swapped for another.
func (s Store) linkChecked(file string, hash digest.Hash) (linked bool) {
	partial := filepath.Join(s.Dir, partialPrefix+rand.Text())
	if s.create() != nil || os.Link(file, partial) != nil {
		return false
	}
	defer os.Remove(partial)
	if info, err := os.Lstat(partial); err != nil || !isOwnBlob(info) {
		return false
	}
	found, _, err := File(partial).Hash()
	return err == nil && found == hash && makeFolder(filepath.Dir(s.Path(hash))) == nil && os.Rename(partial, s.Path(hash)) == nil
}

// isOwnBlob reports whether a file is as this user's stores leave it. Any other may be written to later.
func isOwnBlob(info fs.FileInfo) bool { return paths.IsOwn(info) && info.Mode() == blobMode }
