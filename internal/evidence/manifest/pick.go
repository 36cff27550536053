package manifest

import (
	"strings"

	"paircheck/internal/base/lazy"
)

// Pick chooses the tasks that match any of its names or have any of its tags. The zero Pick chooses all.
type Pick struct {
	// Names may be globs.
	Names []string `json:"names,omitempty"`
	Tags  []string `json:"tags,omitempty"`
	// SkipUnsupported passes over the Harbor tasks that cannot be run.
	SkipUnsupported bool `json:"skip_unsupported,omitzero"`
}

// IsZero reports whether every task is chosen.
func (p Pick) IsZero() bool { return len(p.Names)+len(p.Tags) == 0 && !p.SkipUnsupported }

// Flags returns the pick as it is typed.
func (p Pick) Flags() string {
	var words []string
	for _, name := range p.Names {
		words = append(words, "--task", quote(name))
	}
	for _, tag := range p.Tags {
		words = append(words, "--tag", quote(tag))
	}
	if p.SkipUnsupported {
		words = append(words, "--skip-unsupported")
	}
	return strings.Join(words, " ")
}

var plainWord = lazy.Regexp(`^[\w@%+=:,./-]+$`)

// quote is for a shell. The library that does this elsewhere may not be imported by a pure package.
func quote(word string) string {
	if plainWord().MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// RunCommand returns the command that runs these tasks, in backquotes.
func (p Pick) RunCommand() string { return "`" + strings.TrimSpace("paircheck run "+p.Flags()) + "`" }
