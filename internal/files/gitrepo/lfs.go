package gitrepo

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"paircheck/internal/base/lazy"
	"paircheck/internal/files/blob"
)

// maxPointerBytes is Git LFS's own limit.
const maxPointerBytes = 1024

// lfsPointer captures a pointer's extensions, which are programs, and the content's hash and size.
var lfsPointer = lazy.Regexp(`^version https://(?:git-lfs|hawser)\.github\.com/spec/v1\r?\n((?:ext-.*\n)*)oid sha256:([0-9a-f]{64})\r?\nsize (\d+)\s*$`)

// IsLFSPointer reports whether content only stands for a file in Git LFS.
func IsLFSPointer(content []byte) bool {
	return len(content) <= maxPointerBytes && lfsPointer().Match(content)
}

// fromLFS does what Git LFS's filter does, from the objects that are at hand.
func (s *Source) fromLFS(ctx context.Context, objects *store, file listed) (made outcome, err error) {
	content, err := objects.read(file.object)
	if err != nil {
		return made, err
	}
	// A file that was committed without the filter is its own content.
	if IsLFSPointer(content) {
		pointer := lfsPointer().FindStringSubmatch(string(content))
		made.gap = customFilter
		if pointer[1] == "" {
			made = s.lfsObject(ctx, file, pointer[2], pointer[3])
		}
	}
	if made.entry.Kind == "" {
		made.entry, err = s.addStored(objects, file)
	}
	return made, cmp.Or(err, ctx.Err())
}

// lfsObject takes the content from any of the repository's stores, since the hash shows that it is the right one.
func (s *Source) lfsObject(ctx context.Context, file listed, hash, size string) outcome {
	if s.lfsFolders == nil {
		for _, objects := range append([]*store{s.top}, s.moduleStores(ctx)...) {
			s.lfsFolders = append(s.lfsFolders, objects.lfsFolder(ctx))
		}
	}
	for _, folder := range s.lfsFolders {
		object := filepath.Join(folder, hash[:2], hash[2:4], hash)
		info, err := os.Stat(object)
		if err != nil || !info.Mode().IsRegular() || strconv.FormatInt(info.Size(), 10) != size {
			continue
		}
		var unverified blob.Batch
		entry, err := addFile(&unverified, file, blob.File(object).Open)
		if err == nil && string(entry.Hash) == hash {
			s.batch.Borrow(entry.Hash, &unverified)
			return outcome{entry: entry}
		}
	}
	return outcome{gap: noLFSObject}
}

// lfsFolder returns where Git LFS keeps the repository's objects, if it has any.
func (s *store) lfsFolder(ctx context.Context) string {
	common, _ := s.commonFolder(ctx)                                       // a repository that git cannot find has none
	storage, _ := output(s.command(ctx, "config", "--get", "lfs.storage")) // it fails if there is no such setting
	return filepath.Join(resolve(common, cmp.Or(strings.TrimSuffix(string(storage), "\n"), "lfs")), "objects")
}
