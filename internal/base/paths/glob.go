package paths

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Patterns is a list of patterns, relative to the workspace. `**` stands for any number of folders.
type Patterns []string

// CleanPattern returns a pattern in the form that Patterns holds, or false if it is malformed or leads out of the workspace.
func CleanPattern(pattern string) (string, bool) {
	pattern = path.Clean(pattern)
	outside := path.IsAbs(pattern) || pattern == "." || slices.Contains(strings.Split(pattern, "/"), "..")
	return pattern, !outside && doublestar.ValidatePattern(pattern)
}

var patternEscaper = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, `{`, `\{`)

// Literal returns the pattern that matches only this path.
func Literal(name string) string { return patternEscaper.Replace(name) }

// Covers reports whether a pattern matches the path, or a folder above it.
func (s Patterns) Covers(name string) bool {
	for ; name != "." && name != "/"; name = path.Dir(name) {
		if slices.ContainsFunc(s, func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, name) }) {
			return true
		}
	}
	return false
}
