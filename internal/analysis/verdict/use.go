package verdict

import (
	"fmt"
	"slices"
	"strings"

	"paircheck/internal/base/opt"
	"paircheck/internal/base/phrase"
)

// The kinds of Use.
const (
	HookUse  = "hook"
	ToolUse  = "tool"
	ProxyUse = "proxy"
)

// Use is how often something that an arm expects or adds was used.
type Use struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
	// Cells counts those that used it, of the arm's cells that have an outcome.
	Cells int `json:"cells"`
	Of    int `json:"of"`
	// Acted is known for a proxy, and for a hook that ran unless the first release recorded it.
	Acted opt.Value[Acts] `json:"acted,omitzero"`
	// Derived says that the arm has it without expecting it.
	Derived bool `json:"derived,omitzero"`
	// Shared says that the control does not expect this hook event but has a hook that acts on it too, so the runs prove nothing.
	Shared bool `json:"shared,omitzero"`
}

// Acts counts a hook's runs or a proxy's requests, those of them that changed what the model saw, and the cells in which one did.
type Acts struct {
	Runs    int `json:"runs"`
	Changed int `json:"changed"`
	Cells   int `json:"cells"`
}

func (u Use) String() string {
	acts, counted := u.Acted.Get()
	switch {
	case u.Shared:
		return fmt.Sprintf("its hook on %s cannot be told from another that runs in the control too", u.Name)
	case u.Kind == ProxyUse:
		return fmt.Sprintf("the proxy changed %d of %s, in %d of %d cells", acts.Changed, phrase.Count(acts.Runs, "request"), acts.Cells, u.Of)
	case counted && acts.Changed == 0:
		return fmt.Sprintf("hook %s ran in %d of %d cells and never changed what the model saw", u.Name, u.Cells, u.Of)
	case counted:
		return fmt.Sprintf("hook %s changed what the model saw in %d of %s, in %d of %d cells", u.Name, acts.Changed, phrase.Count(acts.Runs, "run"), acts.Cells, u.Of)
	}
	return fmt.Sprintf("%s %s was used in %d of %d cells", u.Kind, u.Name, u.Cells, u.Of)
}

// idle reports whether something had no effect in an arm.
func (a Arm) idle(use Use) bool {
	acts, counted := use.Acted.Get()
	return use.Cells == 0 || counted && acts.Changed == 0 && !a.SideEffects
}

// unused reports whether a use blocks a claim. Of the hooks that an arm does not expect, one that acts is enough:
// a tool often has others for its own books. With side effects, a change to the requests is enough too.
func (a Arm) unused(use Use) bool {
	if use.Derived && use.Kind == HookUse {
		shows := a.SideEffects && a.Delivery != nil && len(a.Delivery.Parts) > 0
		return !shows && !slices.ContainsFunc(a.Uses, func(other Use) bool { return other.Kind == HookUse && !a.idle(other) && !other.Shared })
	}
	return a.idle(use) || use.Shared
}

// uses states the rates of use in both arms, of those that keep accepts.
func (f *finding) uses(keep func(Arm, Use) bool) string {
	var rates []string
	for _, arm := range []Arm{f.control, f.candidate} {
		for _, use := range arm.Uses {
			if keep(arm, use) {
				rates = append(rates, "in "+arm.Name+", "+use.String())
			}
		}
	}
	return strings.Join(rates, "; ")
}

func (f *finding) unusedObjection() string {
	ranInVain := f.uses(func(arm Arm, use Use) bool { return arm.unused(use) && use.Cells > 0 && !use.Shared }) != ""
	return f.uses(Arm.unused) + phrase.When(ranInVain, "; if it works in another way, give the arm `side_effects: true`")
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
