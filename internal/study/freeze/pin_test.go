package freeze

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"paircheck/internal/base/digest"
	"paircheck/internal/files/blob"
	"paircheck/internal/files/tree"
)

// pack takes pairs of name and content. Content that starts with "->" is a link's target.
func pack(entries ...string) []byte {
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	archive := tar.NewWriter(zipped)
	for i := 0; i < len(entries); i += 2 {
		if target, isLink := strings.CutPrefix(entries[i+1], "->"); isLink {
			_ = archive.WriteHeader(&tar.Header{Name: entries[i], Typeflag: tar.TypeSymlink, Linkname: target})
			continue
		}
		_ = archive.WriteHeader(&tar.Header{Name: entries[i], Mode: 0o644, Size: int64(len(entries[i+1]))})
		_, _ = archive.Write([]byte(entries[i+1]))
	}
	_, _ = archive.Close(), zipped.Close()
	return packed.Bytes()
}

func read(t *testing.T, data []byte, pin digest.Hash) (tree.Tree, error) {
	path := filepath.Join(t.TempDir(), "tool")
	if err := os.WriteFile(path, data, 0o644); err != nil {
		t.Fatal(err)
	}
	return readPin(path, pin, &blob.Batch{})
}

func TestAnNpmPackageGetsItsCommands(t *testing.T) {
	data := pack("package/package.json", `{"name":"@x/trim","bin":"./cli.js","scripts":{"install":"exit 1"}}`, "package/cli.js", "#!/bin/sh")
	files, err := read(t, data, digest.Of(data))
	if err != nil || files["bin/trim"].Target != "../cli.js" || files["cli.js"].Kind != tree.Executable {
		t.Errorf("got %v, %v", files, err)
	}
}

func TestAZipKeepsItsBinFolder(t *testing.T) {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	file, _ := archive.Create("bin/trim")
	_, _ = file.Write([]byte("text"))
	_ = archive.Close()
	if files, err := read(t, packed.Bytes(), digest.Of(packed.Bytes())); err != nil || files["bin/trim"].Hash != digest.Of([]byte("text")) {
		t.Errorf("got %v, %v", files, err)
	}
}

func TestOtherBytesAreNotOpened(t *testing.T) {
	_, err := read(t, []byte("no archive"), digest.OfText("pinned"))
	if mismatch, ok := errors.AsType[*pinMismatchError](err); !ok || mismatch.Found != digest.Of([]byte("no archive")) {
		t.Error(err)
	}
}

func TestUnsoundArchives(t *testing.T) {
	for want, data := range map[string][]byte{
		"inside the archive": pack("../up", "x"),
		"leads outside":      pack("a", "x", "link", "->../../up"),
		"not a folder":       pack("link", "->.", "link/a", "x"),
		"twice":              pack("a", "x", "a", "y"),
		"does not bundle":    pack("package.json", `{"dependencies":{"left":"1"}}`),
		"does not hold":      pack("package.json", `{"bin":{"tool":"gone.js"}}`),
		"not a sound tar":    []byte("text"),
		"empty":              pack(),
	} {
		if _, err := read(t, data, digest.Of(data)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
