// Package digest names content by its SHA-256.
package digest

import (
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"strings"
)

// Hash is a SHA-256 in lowercase hex. The empty Hash stands for no content.
type Hash string

func Of(data []byte) Hash {
	sum := sha256.Sum256(data)
	return Hash(hex.EncodeToString(sum[:]))
}

// OfText returns the hash of the parts, kept apart by zero bytes.
func OfText(parts ...string) Hash { return Of([]byte(strings.Join(parts, "\x00"))) }

func Sum(state hash.Hash) Hash { return Hash(hex.EncodeToString(state.Sum(nil))) }

// Valid reports whether h has the form of a hash, and so is safe as a file name.
func (h Hash) Valid() bool {
	return len(h) == 2*sha256.Size && strings.Trim(string(h), "0123456789abcdef") == ""
}

// Short returns enough of the hash for a person to recognise it.
func (h Hash) Short() string { return string(h[:min(len(h), 12)]) }
