package digest_test

import (
	"testing"

	"paircheck/internal/base/digest"
)

const abc digest.Hash = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"

func TestHashes(t *testing.T) {
	if got := digest.Of([]byte("abc")); got != abc || got.Short() != "ba7816bf8f01" {
		t.Errorf("got %s", got)
	}
	if digest.OfText("a", "bc") == digest.OfText("ab", "c") {
		t.Error("parts run together")
	}
}

func TestValid(t *testing.T) {
	for _, hash := range []digest.Hash{abc, "", abc[1:], "B" + abc[1:], abc[:30] + "/../" + abc[34:]} {
		if hash.Valid() != (hash == abc) {
			t.Errorf("%q: got %v", hash, hash.Valid())
		}
	}
}
