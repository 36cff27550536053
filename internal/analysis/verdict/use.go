package verdict

import (
	"fmt"
	"slices"
	"strings"

	"paircheck/internal/base/opt"
	"paircheck/internal/base/phrase"
)

// Use is how often something that an arm expects to be used was.
type Use struct {
	// Kind is "hook" or "tool".
	Kind string `json:"kind"`
	Name string `json:"name"`
	// Cells counts those that used it, of the arm's cells that have an outcome.
	Cells int `json:"cells"`
	Of    int `json:"of"`
	// Shared says that the control does not expect this hook event but has a hook on it too, so the runs prove nothing.
	Shared bool `json:"shared,omitzero"`
}

func (u Use) String() string {
	if u.Shared {
		return fmt.Sprintf("its hook on %s cannot be told from another that runs in the control too", u.Name)
	}
	return fmt.Sprintf("%s %s was used in %d of %d cells", u.Kind, u.Name, u.Cells, u.Of)
}

// uses states the rates of use in both arms, of those that keep accepts.
func (f *finding) uses(keep func(Use) bool) string {
	var rates []string
	for _, arm := range []Arm{f.control, f.candidate} {
		for _, use := range arm.Uses {
			if keep(use) {
				rates = append(rates, "in "+arm.Name+", "+use.String())
			}
		}
	}
	return strings.Join(rates, "; ")
}

func (f *finding) unusedObjection() string {
	return f.uses(func(use Use) bool { return use.Cells == 0 || use.Shared })
}

// carryoverObjection asks whether a saving in dollars is only the luck of finding the provider's cache warm.
func (f *finding) carryoverObjection() string {
	return phrase.When(f.savesOnlyWarm, "the saving vanishes when the cache reads that other attempts paid for are repriced as cold")
}

// cold returns the study as it would have been without cache reads carried over, if there were any.
func (s Study) cold() (Study, bool) {
	warm := false
	for i := range s.Cells {
		if dollars, known := s.Cells[i].USD.Get(); known && s.Cells[i].ColdExtra != 0 {
			if !warm {
				s.Cells, warm = slices.Clone(s.Cells), true
			}
			c := &s.Cells[i]
			c.USD, c.Recorded.USD = opt.Of(dollars+c.ColdExtra), c.Recorded.USD+c.ColdExtra
		}
	}
	return s, warm
}
