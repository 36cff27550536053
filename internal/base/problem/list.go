package problem

import (
	"errors"
	"fmt"
)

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

// At adds a problem in a file.
func (l *List) At(place Pos, cause, fix string) { l.Add(At(place, cause, fix)) }

// Err returns the problems as one error, or nil.
func (l *List) Err() error {
	if len(l.errs) > maxShown {
		return errors.Join(errors.Join(l.errs[:maxShown]...), fmt.Errorf("and %d more problems", len(l.errs)-maxShown))
	}
	return errors.Join(l.errs...)
}
