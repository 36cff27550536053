package blob_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"paircheck/internal/base/digest"
	"paircheck/internal/files/blob"
)

func storeWith(t *testing.T, content string) (blob.Store, digest.Hash) {
	t.Helper()
	store := blob.Store{Dir: t.TempDir()}
	hash, err := store.Put(strings.NewReader(content))
	if err != nil {
		t.Fatal(err)
	}
	return store, hash
}

func overwrite(path string) error {
	return errors.Join(os.Chmod(path, 0o600), os.WriteFile(path, []byte("AGENT"), 0o600), os.Chmod(path, 0o400))
}

func TestOnlyASoundBlobIsLinked(t *testing.T) {
	sound, hash := storeWith(t, "agent")
	spoilers := map[string]func(path string) error{
		"damaged":         overwrite,
		"writable":        func(path string) error { return os.Chmod(path, 0o600) },
		"gone":            os.Remove,
		"a symbolic link": func(path string) error { return errors.Join(os.Remove(path), os.Symlink(sound.Path(hash), path)) },
	}
	if os.Geteuid() == 0 {
		spoilers["another user's"] = func(path string) error { return os.Chown(path, 1, 1) }
	}
	for name, spoil := range spoilers {
		spoilt, _ := storeWith(t, "agent")
		if err := spoil(spoilt.Path(hash)); err != nil {
			t.Fatal(err)
		}
		store := blob.Store{Dir: t.TempDir()}
		store.LinkFrom([]blob.Store{spoilt}, hash)
		if left, _ := os.ReadDir(store.Dir); len(left) > 0 {
			t.Errorf("%s: it left %v", name, left)
		}
		store.LinkFrom([]blob.Store{spoilt, sound}, hash)
		own, ownErr := os.Lstat(store.Path(hash))
		theirs, err := os.Lstat(sound.Path(hash))
		if err := errors.Join(ownErr, err); err != nil || !os.SameFile(own, theirs) {
			t.Errorf("%s: the sound one was not linked: %v", name, err)
		}
	}
}

func TestADamagedBlobOfAnotherStoreDoesNotSpread(t *testing.T) {
	cache, hash := storeWith(t, "agent")
	if err := overwrite(cache.Path(hash)); err != nil {
		t.Fatal(err)
	}
	var batch blob.Batch
	batch.AddStored(hash, cache)
	store := blob.Store{Dir: t.TempDir()}
	if err := batch.Save(store); err == nil || store.Has(hash) || cache.Has(hash) {
		t.Errorf("got %v", err)
	}
}

func TestADirectoryForgetsStoresThatAreGone(t *testing.T) {
	directory := blob.Directory(filepath.Join(t.TempDir(), "new"))
	defer directory.Lock()()
	kept, gone := blob.Store{Dir: t.TempDir()}, blob.Store{Dir: filepath.Join(t.TempDir(), "gone")}
	for _, store := range []blob.Store{kept, gone, kept} {
		directory.Add(store)
	}
	stores := directory.Stores()
	if entries, _ := os.ReadDir(string(directory)); len(stores) != 1 || stores[0] != kept || len(entries) != 2 {
		t.Errorf("got %v, and %v", stores, entries)
	}
}
