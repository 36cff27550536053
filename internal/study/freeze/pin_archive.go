package freeze

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"paircheck/internal/base/digest"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/files/blob"
	"paircheck/internal/files/tree"
)

const (
	maxBytes   = 1 << 30
	maxEntries = 200_000
)

var errTooLarge = fmt.Errorf("it holds more than 1 GiB or %d files", maxEntries)

// unpack looks inside an archive only once its bytes have matched the pin.
func unpack(file string, pinned digest.Hash, batch *blob.Batch) (tree.Tree, error) {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > maxBytes {
		return nil, errors.Join(errors.New("it is not a file of at most 1 GiB"), err)
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	if found := digest.Of(data); found != pinned {
		return nil, &pinMismatchError{found}
	}
	u := &unpacker{files: tree.Tree{}, batch: batch}
	if bytes.HasPrefix(data, []byte("PK\x03\x04")) {
		err = u.zip(data)
	} else {
		err = u.tar(data)
	}
	return withoutWrapper(u.files), err
}

type unpacker struct {
	files   tree.Tree
	batch   *blob.Batch
	size    int64
	entries int
}

func (u *unpacker) tar(data []byte) error {
	var source io.Reader = bytes.NewReader(data)
	if inflated, err := gzip.NewReader(bytes.NewReader(data)); err == nil {
		source = inflated
	}
	for archive := tar.NewReader(source); ; {
		header, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf("it is not a sound tar, tar.gz or zip archive: %w", err)
		case header.Typeflag == tar.TypeXGlobalHeader:
		case header.Typeflag == tar.TypeLink:
			return fmt.Errorf("%q is a hard link", header.Name)
		case header.Typeflag == tar.TypeSymlink:
			err = u.add(header.Name, header.FileInfo(), strings.NewReader(header.Linkname))
		default:
			err = u.add(header.Name, header.FileInfo(), archive)
		}
		if err != nil {
			return err
		}
	}
}

func (u *unpacker) zip(data []byte) error {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return err
	}
	for _, file := range archive.File {
		content, err := file.Open()
		if err != nil {
			return err
		}
		if err := errors.Join(u.add(file.Name, file.FileInfo(), content), content.Close()); err != nil {
			return err
		}
	}
	return nil
}

// add takes one entry. A link's content is its target.
func (u *unpacker) add(name string, info fs.FileInfo, content io.Reader) error {
	name = path.Clean(name)
	u.entries++
	if u.entries > maxEntries || info.Size() > maxBytes-u.size {
		return errTooLarge
	}
	u.size += info.Size()
	entry := tree.Entry{Kind: tree.KindOf(info)}
	switch earlier := u.files[name].Kind; {
	case name == "." || slices.Contains(strings.Split(name, "/"), ".git"):
		return nil
	case !filepath.IsLocal(name) || strings.ContainsRune(name, 0) || info.Mode().Type()&^(fs.ModeDir|fs.ModeSymlink) != 0:
		return fmt.Errorf("%q is not a file, folder or link inside the archive", name)
	case earlier != "" && (earlier != tree.Folder || entry.Kind != tree.Folder):
		return fmt.Errorf("it holds %q twice", name)
	}
	for parent := path.Dir(name); parent != "."; parent = path.Dir(parent) {
		if kind := u.files[parent].Kind; kind != "" && kind != tree.Folder {
			return fmt.Errorf("%q lies below something that is not a folder", name)
		}
	}
	data, err := io.ReadAll(content)
	if entry.Kind == tree.Link {
		entry.Target = string(data)
	} else if entry.Kind != tree.Folder {
		entry.Hash, entry.Size = u.batch.AddBytes(data), int64(len(data))
	}
	u.files.Put(name, entry)
	return err
}

// withoutWrapper drops the one folder, such as npm's package/, that an archive puts around everything.
func withoutWrapper(files tree.Tree) tree.Tree {
	names := files.Paths()
	if len(names) < 2 || names[0] == manifest.InstallBin {
		return files
	}
	inside := tree.Tree{}
	for _, name := range names[1:] {
		rest, wrapped := strings.CutPrefix(name, names[0]+"/")
		if !wrapped {
			return files
		}
		inside[rest] = files[name]
	}
	return inside
}
