package freeze

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"io"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"paircheck/internal/base/digest"
	"paircheck/internal/files/blob"
	"paircheck/internal/files/tree"
)

// FuzzRead holds that whatever is accepted is a tree that can be stored, read back and written inside one folder.
func FuzzRead(f *testing.F) {
	for _, packed := range [][]byte{
		pack("package/package.json", `{"name":"trim","bin":{"trim":"./cli.js"}}`, "package/cli.js", "#!/bin/sh"),
		pack("bin/tool", "->../lib/tool", "lib/tool", "text"),
		pack("../up", "x"),
	} {
		inflated, _ := gzip.NewReader(bytes.NewReader(packed))
		plain, _ := io.ReadAll(inflated)
		f.Add(packed)
		f.Add(plain)
	}
	for _, names := range [][]string{{"bin/trim", "package.json", "cli.js"}, {"a\x00b"}, {"bin", "package.json", "cli.js"}} {
		var packed bytes.Buffer
		archive := zip.NewWriter(&packed)
		for _, name := range names {
			file, _ := archive.CreateHeader(&zip.FileHeader{Name: name})
			_, _ = file.Write([]byte(`{"name":"trim","bin":"cli.js"}`))
		}
		_ = archive.Close()
		f.Add(packed.Bytes())
	}
	path := filepath.Join(f.TempDir(), "tool")
	f.Fuzz(func(t *testing.T, data []byte) {
		if err := os.WriteFile(path, data, 0o644); err != nil {
			t.Fatal(err)
		}
		var batch blob.Batch
		files, err := readPin(path, digest.Of(data), &batch)
		if err != nil {
			return
		}
		if again, err := tree.Decode(files.Encode()); err != nil || !maps.Equal(again, files) {
			t.Fatalf("%v was accepted, and cannot be read back: %v", files, err)
		}
		for name, entry := range files {
			if content, err := batch.Read(entry.Hash); entry.Hash != "" && (err != nil || int64(len(content)) != entry.Size) {
				t.Errorf("%q has %d bytes of %d: %v", name, len(content), entry.Size, err)
			}
		}
	})
}
