package manifest

import (
	"strings"

	"al.essio.dev/pkg/shellescape"
)

// Pick chooses the tasks that match any of its names or have any of its tags. The zero Pick chooses all.
type Pick struct {
	// Names may be globs.
	Names []string `json:"names,omitempty"`
	Tags  []string `json:"tags,omitempty"`
}

// IsZero reports whether every task is chosen.
func (p Pick) IsZero() bool { return len(p.Names)+len(p.Tags) == 0 }

// Flags returns the pick as it is typed.
func (p Pick) Flags() string {
	var words []string
	for _, name := range p.Names {
		words = append(words, "--task", name)
	}
	for _, tag := range p.Tags {
		words = append(words, "--tag", tag)
	}
	return shellescape.QuoteCommand(words)
}

// RunCommand returns the command that runs these tasks, in backquotes.
func (p Pick) RunCommand() string { return "`" + strings.TrimSpace("paircheck run "+p.Flags()) + "`" }
