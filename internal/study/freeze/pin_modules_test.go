package freeze

import (
	"archive/tar"
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"paircheck/internal/base/digest"
	"paircheck/internal/files/blob"
	"paircheck/internal/files/tree"
)

func npmPackage(t *testing.T, name, members string) Package {
	t.Helper()
	var packed bytes.Buffer
	archive := tar.NewWriter(&packed)
	for file, text := range map[string]string{"package.json": "{" + members + "}", "cli.sh": "#!/bin/sh\n"} {
		_ = archive.WriteHeader(&tar.Header{Name: "package/" + file, Mode: 0o644, Size: int64(len(text))})
		_, _ = archive.Write([]byte(text))
	}
	file := filepath.Join(t.TempDir(), "p.tar")
	if archive.Close() != nil || os.WriteFile(file, packed.Bytes(), 0o644) != nil {
		t.Fatal("cannot write the package")
	}
	return Package{File: file, Name: name, Version: "1", SHA256: digest.Of(packed.Bytes())}
}

func TestModules(t *testing.T) {
	library := npmPackage(t, "@s/lib", `"name": "@s/lib", "version": "1", "bin": "cli.sh"`)
	tool := npmPackage(t, "tool", `"name": "tool", "version": "1", "dependencies": {"@s/lib": "1"}`)
	files, err := Modules([]Package{library, tool}, &blob.Batch{})
	if err != nil || files[".bin/lib"].Target != "../@s/lib/cli.sh" || files["@s/lib/cli.sh"].Kind != tree.Executable || files["tool/cli.sh"].Hash == "" {
		t.Errorf("got %v, %v", files, err)
	}
	for want, other := range map[string]Package{
		"not exactly one":    npmPackage(t, "tool", `"name": "tool", "version": "1", "dependencies": {"@s/lib": "^1"}`),
		"it is tool@2":       npmPackage(t, "tool", `"name": "tool", "version": "2"`),
		"it is ../tool":      npmPackage(t, "../tool", `"name": "../tool", "version": "1"`),
		"has its command":    npmPackage(t, "tool", `"name": "tool", "version": "1", "bin": {"lib": "cli.sh"}`),
		"which it does not ": npmPackage(t, "tool", `"name": "tool", "version": "1", "bin": "gone.sh"`),
	} {
		if _, err := Modules([]Package{library, other}, &blob.Batch{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
