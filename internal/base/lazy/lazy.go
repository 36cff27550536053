// Package lazy puts off work that would otherwise slow every start of paircheck, and so every hook and checker.
package lazy

import (
	"regexp"
	"sync"
	"testing"
)

// Regexp compiles a pattern at its first use. A test compiles it at once, so that no bad pattern goes unnoticed.
func Regexp(pattern string) func() *regexp.Regexp {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
	if testing.Testing() {
		compiled()
	}
	return compiled
}
