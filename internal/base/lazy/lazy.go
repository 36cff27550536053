// Package lazy puts off work that would otherwise slow every start of paircheck, and so every hook and checker.
package lazy

import (
	"regexp"
	"sync"
)

var declared []func() *regexp.Regexp

// Regexp compiles a pattern at its first use. It is for a package's variables only.
func Regexp(pattern string) func() *regexp.Regexp {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
	declared = append(declared, compiled)
	return compiled
}

// CompileAll lets a test find a bad pattern before a user does. It panics at one, and otherwise returns their number.
func CompileAll() int {
	for _, compiled := range declared {
		compiled()
	}
	return len(declared)
}
