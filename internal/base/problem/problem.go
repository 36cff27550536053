// Package problem is an error that says where, what, and what to do next.
package problem

import (
	"errors"
	"fmt"
	"strings"

	"paircheck/internal/base/phrase"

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
	Pos   Pos
	Cause string
	Fix   string
}

func New(cause, fix string) error { return &Error{Cause: cause, Fix: fix} }

func At(pos Pos, cause, fix string) error { return &Error{pos, cause, fix} }

func (e *Error) Error() string {
	text := e.Cause
	if e.Pos.File != "" {
		text = e.Pos.String() + ": " + text
	}
	if e.Fix != "" {
		text += "\n  " + e.Fix
	}
	return text
}

// Suggest names the choice that word is probably a typo for, or else lists them all.
func Suggest[T ~string](word T, choices []T) string {
	best, bestDistance := "", max(2, len(word)/3)+1
	for _, choice := range choices {
		distance := levenshtein.ComputeDistance(strings.ToLower(string(word)), strings.ToLower(string(choice)))
		if distance < bestDistance && distance < len(choice) {
			best, bestDistance = string(choice), distance
		}
	}
	if best != "" {
		return fmt.Sprintf("did you mean %q?", best)
	}
	return "use one of: " + phrase.Join(choices, ", ")
}

// Some lists the first few of what may be many names.
func Some(names []string) string { return phrase.Few(names, 3) }

// List gathers problems, so that the user can put them all right in one go.
type List struct {
	errs []error
	seen map[string]bool
}

const maxShown = 20

// Add adds err unless it is nil or already there: a default that arms share goes wrong once for each.
func (l *List) Add(err error) {
	if err == nil || l.seen[err.Error()] {
		return
	}
	if l.seen == nil {
		l.seen = map[string]bool{}
	}
	l.seen[err.Error()] = true
	l.errs = append(l.errs, err)
}

func (l *List) At(pos Pos, cause, fix string) { l.Add(At(pos, cause, fix)) }

// Err returns the problems as one error, or nil.
func (l *List) Err() error {
	if len(l.errs) > maxShown {
		return errors.Join(errors.Join(l.errs[:maxShown]...), fmt.Errorf("and %d more problems", len(l.errs)-maxShown))
	}
	return errors.Join(l.errs...)
}
