// Package problem is an error that says where, what, and what to do next.
package problem

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Pos is a file and, unless Line is 0, a line in it.
type Pos struct {
	File string
	Line int
}

func (p Pos) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Error is something that the user can put right.
type Error struct {
	Place Pos
	Cause string
	Fix   string
}

// New returns a problem that belongs to no file.
func New(cause, fix string) error { return &Error{Cause: cause, Fix: fix} }

// At returns a problem in a file.
func At(place Pos, cause, fix string) error { return &Error{place, cause, fix} }

func (e *Error) Error() string {
	text := e.Cause
	if e.Place.File != "" {
		text = e.Place.String() + ": " + text
	}
	if e.Fix != "" {
		text += "\n  " + e.Fix
	}
	return text
}

// Suggest names the choice that word is probably a slip for, or else lists them all.
func Suggest[T ~string](word T, choices []T) string {
	var names []string
	best, bestDistance := "", max(2, len(word)/3)+1
	for _, choice := range choices {
		names = append(names, string(choice))
		distance := levenshtein.ComputeDistance(strings.ToLower(string(word)), strings.ToLower(string(choice)))
		if distance < bestDistance && distance < len(choice) {
			best, bestDistance = string(choice), distance
		}
	}
	if best != "" {
		return fmt.Sprintf("did you mean %q?", best)
	}
	return "use one of: " + strings.Join(names, ", ")
}

// Some lists the first few of what may be many names.
func Some(names []string) string {
	const shown = 3
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}
