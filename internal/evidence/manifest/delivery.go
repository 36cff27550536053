package manifest

import (
	"slices"
	"strings"

	"paircheck/internal/base/digest"
	"paircheck/internal/base/label"
	"paircheck/internal/evidence/part"
)

// Delivery is what preflight found to tell an arm from the control. The first release derived none.
type Delivery struct {
	// Groups has an entry for each group of tasks that was tried; see Task.Group.
	Groups []Derived `json:"groups,omitempty"`
	// Hooks are the events for which the arm has a hook that the control does not.
	Hooks []label.Label `json:"hooks,omitempty"`
}

// Derived is how an arm's requests differ on one group of tasks.
type Derived struct {
	// Parts is empty for the control.
	Parts []PartChange `json:"parts,omitempty"`
	// Has and Lacks are what the first main request must and must not hold.
	Has   []Sign `json:"has,omitempty"`
	Lacks []Sign `json:"lacks,omitempty"`
}

// PartChange is one part of a request, and how it differs from the control's.
type PartChange struct {
	Part   string `json:"part"`
	Change Change `json:"change"`
	// Incidental says that another difference, such as the model, may be its cause, so it proves nothing.
	Incidental bool `json:"incidental,omitzero"`
}

// Change is a way in which a part differs.
type Change string

const (
	Added   Change = "added"
	Removed Change = "removed"
	Changed Change = "changed"
	// Uncovered and Hidden are a file that both arms have, and that the agent reads in only one of them.
	Uncovered Change = "uncovered"
	Hidden    Change = "hidden"
	// Later shows only after the first request, where no two cells are alike.
	Later Change = "later"
)

// Sign stands for a part by the hashes of a few of its phrases.
type Sign struct {
	Part string `json:"part"`
	// Phrases are separated by spaces.
	Phrases string `json:"phrases"`
}

// ID names the sign in a receipt.
func (s Sign) ID() label.Label { return label.Label("part:" + digest.OfText(s.Part, s.Phrases)[:8]) }

// Detail names the part in a reason, which holds no space.
func (s Sign) Detail() string { return strings.NewReplacer(" > ", "/", " ", "_").Replace(s.Part) }

// On returns what was derived for a task, which is nothing if its group was not tried.
func (d *Delivery) On(task *Task) Derived {
	if d == nil || task.Group < 1 || task.Group > len(d.Groups) {
		return Derived{}
	}
	return d.Groups[task.Group-1]
}

// Shows reports whether the arm's change showed in a request, on any task.
func (d *Delivery) Shows() bool {
	return d != nil && slices.ContainsFunc(d.Groups, func(group Derived) bool {
		return slices.ContainsFunc(group.Parts, func(changed PartChange) bool { return !changed.Incidental })
	})
}

// ShowsHooks reports whether the requests differed where a hook's work shows.
func (d *Delivery) ShowsHooks() bool {
	return slices.ContainsFunc(d.Groups, func(group Derived) bool {
		return slices.ContainsFunc(group.Parts, func(changed PartChange) bool { return changed.Change == Later || changed.Part == part.Hooks.String() })
	})
}

// NeedsProof reports whether an arm differs from the control in a way that might never reach the model.
func (a Arm) NeedsProof() bool {
	if a.Delivery == nil {
		return slices.ContainsFunc(a.Differences, Difference.IsSetup)
	}
	// Another program or model often needs other arguments.
	other := a.DiffersIn("agent", "command", "model")
	return slices.ContainsFunc(a.Differences, func(d Difference) bool {
		switch d.Key {
		// Each cell shows these, or paircheck applies them itself.
		case "agent", "bin", "command", "model", "effort", "max_turns", "prompt", "provider", "route", "auth", "bearer", "meter", "network":
			return false
		case "args", "mounts", "allowed_tools", "bare", "own_permissions":
			return !other
		case "env": // a `command` agent's variables are as much part of it as its command
			return !other && a.Program.Tree != ""
		}
		return true
	})
}

// ProvenBeforehand reports whether a candidate's delivery needs nothing from its hooks or its proxy: its requests differ,
// it expects something else than the control, or it declares that nothing need show.
// The control's own expectation counts, since it proves a change that takes something away.
func (a Arm) ProvenBeforehand(control Arm) bool {
	same := func(a, b []label.Label) bool {
		return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
	}
	ours, theirs := a.Expect, control.Expect
	return a.Delivery.Shows() || a.SideEffects || !same(ours.Present, theirs.Present) || !same(ours.Hooks, theirs.Hooks) || !same(ours.Tools, theirs.Tools)
}

// DiffersIn reports whether the arm differs from the control in any of these keys.
func (a Arm) DiffersIn(keys ...string) bool {
	return slices.ContainsFunc(a.Differences, func(d Difference) bool { return slices.Contains(keys, d.Key) })
}
