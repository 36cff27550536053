package blob_test

import (
	"errors"
	"io"
	"os"
	"strings"
	"testing"
	"testing/iotest"

	"paircheck/internal/files/blob"
)

func TestStoreNoticesDamage(t *testing.T) {
	store := blob.Store{Dir: t.TempDir() + "/new"}
	hash, err := store.Put(strings.NewReader("content"))
	if data, readErr := store.Read(hash); string(data) != "content" {
		t.Fatalf("got %q, %v, %v", data, err, readErr)
	}
	if err := errors.Join(os.Remove(store.Path(hash)), os.WriteFile(store.Path(hash), []byte("changed"), 0o600)); err != nil {
		t.Fatal(err)
	}
	if _, err := store.Read(hash); err == nil {
		t.Error("read a damaged blob")
	}
	if store.Has("xx..") || store.Has("") {
		t.Error("a bad hash chose a path")
	}
}

func TestHalfWrittenBlobsDoNotStay(t *testing.T) {
	store := blob.Store{Dir: t.TempDir()}
	hash, err := store.Put(strings.NewReader("kept"))
	if err := errors.Join(err, os.WriteFile(store.Dir+"/partial-1", nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	store.Sweep()
	_, err = store.Put(iotest.ErrReader(io.ErrUnexpectedEOF))
	if entries, _ := os.ReadDir(store.Dir); err == nil || len(entries) != 1 || !store.Has(hash) {
		t.Errorf("got %v, %v", entries, err)
	}
}

func TestBatchNoticesAFileThatChanged(t *testing.T) {
	file, store := t.TempDir()+"/file", blob.Store{Dir: t.TempDir()}
	var batch blob.Batch
	writeErr := os.WriteFile(file, []byte("one"), 0o600)
	hash, _, err := batch.Add(blob.File(file))
	if err := errors.Join(writeErr, err, os.WriteFile(file, []byte("two"), 0o600)); err != nil {
		t.Fatal(err)
	}
	if _, err := batch.Read(hash); err == nil || batch.Save(store) == nil || store.Has(hash) {
		t.Errorf("the change went unnoticed; Read gave %v", err)
	}
}
