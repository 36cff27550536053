package verdict

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"paircheck/internal/base/opt"
	"paircheck/internal/base/phrase"
)

// Kinds counts a comparison's tasks by what their tags say of them.
type Kinds struct {
	// Each task is in one of these four.
	RemovedBody int `json:"removed_body"`
	ReversedFix int `json:"reversed_fix"`
	Mined       int `json:"mined"`
	Other       int `json:"other"`
	// A task whose tags do not say is in neither of these two.
	TestsVisible int `json:"tests_visible"`
	TestsHidden  int `json:"tests_hidden"`
	// ExitStatusOnly counts the checks that cannot tell which tests ran.
	ExitStatusOnly int `json:"exit_status_only"`
}

func (f *finding) kinds() opt.Value[Kinds] {
	var k Kinds
	for task, pairs := range f.tasks {
		if len(pairs) > 0 {
			k.add(f.Tags[f.pairing.tasks[task]])
		}
	}
	if k == (Kinds{Other: k.Other}) {
		return opt.Value[Kinds]{}
	}
	return opt.Of(k)
}

func (k *Kinds) add(tags []string) {
	has := func(tag string) bool { return slices.Contains(tags, tag) }
	switch {
	case has("removed-body"):
		k.RemovedBody++
	case has("reversed-fix"):
		k.ReversedFix++
	case has("mined"):
		k.Mined++
	default:
		k.Other++
	}
	if has("tests-visible") {
		k.TestsVisible++
	} else if has("tests-hidden") {
		k.TestsHidden++
	}
	if has("exit-status-only") {
		k.ExitStatusOnly++
	}
}

// String is a clause that gives counts only where the tasks are mixed. It is empty for no tasks.
func (k Kinds) String() string {
	all := k.RemovedBody + k.ReversedFix + k.Mined + k.Other
	if all == 0 {
		return ""
	}
	type kind struct {
		tasks int
		words string
	}
	list := func(format string, kinds ...kind) string {
		var parts []string
		for _, kind := range kinds {
			if kind.tasks > 0 {
				parts = append(parts, kind.words+phrase.When(kind.tasks < all, fmt.Sprintf(format, kind.tasks)))
			}
		}
		return english.WordSeries(parts, "and")
	}
	origins := list(" (%d)", kind{k.RemovedBody, "functions whose bodies were taken out"}, kind{k.ReversedFix, "reversed fixes"},
		kind{k.Mined, "mined commits"}, kind{k.Other, "of unstated origin"})
	tests := list(" in %d", kind{k.TestsVisible, "visible"}, kind{k.TestsHidden, "hidden"})
	clauses := []string{
		"the tasks are " + origins,
		phrase.When(tests != "", "with tests "+tests),
		list(" in %d", kind{k.ExitStatusOnly, "checked by exit status alone"}),
	}
	return strings.Join(slices.DeleteFunc(clauses, func(clause string) bool { return clause == "" }), ", ")
}
