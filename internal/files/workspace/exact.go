package workspace

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"paircheck/internal/base/paths"
	"paircheck/internal/files/blob"
	"paircheck/internal/files/tree"
)

const (
	// MaxPacked bounds the stored form of one attempt's changes.
	MaxPacked = 32 << 20

	packHeader = "paircheck.changes.v1\n"
	deleted    = "-"
	maxPath    = 4096
)

// ErrTooLarge says that changes come to more than MaxPacked.
var ErrTooLarge = errors.New("the changes are too large to keep")

// Pack returns changes in a form from which Apply makes the same files again. Each is a line with its kind and two
// lengths, then its path and its content or target, each ending in a newline. Nothing is encoded, so a secret shows.
func Pack(folder string, changes []Change) ([]byte, error) {
	packed := []byte(packHeader)
	for _, change := range changes {
		kind, content := change.After.Kind, []byte(change.After.Target)
		switch {
		case kind == "":
			kind = deleted
		case change.After.Size > int64(MaxPacked-len(packed)):
			return nil, ErrTooLarge
		case kind == tree.File || kind == tree.Executable:
			var err error
			content, err = os.ReadFile(filepath.Join(folder, change.Path))
			if err != nil {
				return nil, err
			}
		}
		packed = fmt.Appendf(packed, "%s %d %d\n%s\n%s\n", kind, len(change.Path), len(content), change.Path, content)
		if len(packed) > MaxPacked {
			return nil, ErrTooLarge
		}
	}
	return packed, nil
}

// Apply makes packed changes in a folder that holds the starting files, by way of the store spare.
// They may be a stranger's: nothing outside the folder is touched.
func Apply(folder string, start tree.Tree, packed []byte, spare blob.Store) error {
	var contents blob.Batch
	written, gone, err := unpack(packed, &contents)
	if err != nil {
		return err
	}
	// Only starting paths, and before anything is written, so that no link lies on the way.
	for _, name := range slices.Backward(gone) {
		if start[name].Kind == "" {
			return fmt.Errorf("the changes delete %.200q, which is no starting file", name)
		}
		if err := paths.Remove(filepath.Join(folder, name)); err != nil {
			return err
		}
	}
	if err := contents.Save(spare); err != nil {
		return err
	}
	return written.Write(folder, spare)
}

func unpack(packed []byte, contents *blob.Batch) (written tree.Tree, gone []string, err error) {
	rest, known := bytes.CutPrefix(packed, []byte(packHeader))
	if !known {
		return nil, nil, errors.New("the changes are not a paircheck.changes.v1; a newer paircheck may have written them")
	}
	written = tree.Tree{}
	for len(rest) > 0 {
		var entry tree.Entry
		var nameSize, size int
		line, body, _ := bytes.Cut(rest, []byte("\n"))
		_, err := fmt.Sscanf(string(line), "%s %d %d", &entry.Kind, &nameSize, &size)
		if err != nil || nameSize < 1 || nameSize > maxPath || size < 0 || size > len(body)-nameSize-2 {
			return nil, nil, fmt.Errorf("bad entry in the changes: %.80q", line)
		}
		name, content := string(body[:nameSize]), body[nameSize+1:][:size]
		rest = body[nameSize+size+2:]
		switch entry.Kind {
		case deleted:
			gone = append(gone, name)
			continue
		case tree.Link:
			entry.Target = string(content)
		case tree.File, tree.Executable:
			entry.Hash, entry.Size = contents.AddBytes(content), int64(size)
		default:
		}
		written.Put(name, entry)
	}
	// Decoding refuses unknown kinds, and any path that leads out of the folder or through a link.
	written, err = tree.Decode(written.Encode())
	return written, gone, err
}

// HasMoreThanChanges reports whether the folder holds something that Pack cannot keep: an unusual mode, a pipe or a
// socket, or a change to a repository since the agent began. Reading a repository rewrites its index, so that is left out.
func HasMoreThanChanges(folder string, began time.Time) (more bool) {
	_ = filepath.WalkDir(folder, func(name string, entry fs.DirEntry, err error) error {
		var info fs.FileInfo
		if err == nil {
			info, err = entry.Info()
		}
		switch inRepository := strings.Contains(name[len(folder):]+"/", "/.git/"); {
		case err != nil:
			more = true
		case inRepository:
			more = !entry.IsDir() && entry.Name() != "index" && info.ModTime().After(began)
		case entry.IsDir() || entry.Type().IsRegular():
			more = name != folder && !slices.Contains([]fs.FileMode{0o644, 0o664, 0o755, 0o775}, info.Mode().Perm())
		default:
			more = entry.Type()&(fs.ModeNamedPipe|fs.ModeSocket) != 0
		}
		if more {
			return fs.SkipAll
		}
		return nil
	})
	return more
}
