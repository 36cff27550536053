// Package testenv finds what tests need from outside the repository.
// A test that lacks something is skipped with the reason; with CI=true it fails instead.
package testenv

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
)

// Missing skips the test, or fails it in CI.
func Missing(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}

// Slow skips the test under -short.
func Slow(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("too slow for -short")
	}
}

// Root returns the repository's top folder.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(file, "..", "..", "..")
}

// Manual returns the path of the README, and then those of the other pages.
func Manual() []string {
	pages, _ := filepath.Glob(filepath.Join(Root(), "docs", "*.md"))
	guides, _ := filepath.Glob(filepath.Join(Root(), "docs", "guides", "*.md"))
	return slices.Concat([]string{filepath.Join(Root(), "README.md")}, pages, guides)
}

// Shared returns a path in the outside test data, ../shared/testdata.
func Shared(t testing.TB, elements ...string) string {
	t.Helper()
	path := filepath.Join(Root(), "..", "shared", "testdata", filepath.Join(elements...))
	if _, err := os.Stat(path); err != nil {
		Missing(t, "needs the outside test data: "+err.Error())
	}
	return path
}

// Program returns the path of a system program.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, "needs "+name+" on PATH")
	}
	return path
}

// Agent returns a pinned agent CLI. It never looks on PATH, where the user's own agent is.
func Agent(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(Root(), ".ci", "agents", "node_modules", ".bin", name)
	if _, err := os.Stat(path); err != nil {
		Missing(t, "needs the pinned "+name+" CLI: run `npm install --prefix .ci/agents`")
	}
	return path
}

// Harbor returns the pinned Harbor. Its folder also holds podman-compose.
func Harbor(t testing.TB) string {
	t.Helper()
	path := filepath.Join(Root(), ".ci", "tools", "harbor", "bin", "harbor")
	if _, err := os.Stat(path); err != nil || os.Getuid() != 0 {
		Missing(t, "needs root, and Harbor: run .ci/install-harbor")
	}
	return path
}

// WriteFiles writes files below root, with the folders above them.
func WriteFiles(t testing.TB, root string, mode os.FileMode, files map[string]string) {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), mode)); err != nil {
			t.Fatal(err)
		}
	}
}
