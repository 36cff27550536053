package report

import (
	"fmt"
	"strings"

	"paircheck/internal/analysis/verdict"
	"paircheck/internal/base/problem"
	"paircheck/internal/base/termtext"
)

// Requirement is a condition that a script can ask of a report.
type Requirement string

const (
	RequireSaving  Requirement = "saving"
	RequireNoWorse Requirement = "no-worse"
)

func Requirements() []string { return []string{string(RequireSaving), string(RequireNoWorse)} }

// Meets reports whether every comparison meets the requirement. If not, why has a line for each thing in the way. Imported
// results face only the spend and success conditions.
func (r Report) Meets(requirement Requirement) (ok bool, why string) {
	if requirement != RequireSaving && requirement != RequireNoWorse {
		return false, fmt.Sprintf("unknown requirement %q; %s", requirement, problem.Suggest(string(requirement), Requirements()))
	}
	if len(r.Comparisons) == 0 {
		return false, "there is no candidate to compare with the control"
	}
	var objections []string
	for _, c := range r.Comparisons {
		if requirement == RequireNoWorse && c.Verdict == verdict.CostsMore {
			objections = append(objections, termtext.Line(c.Sentence))
		}
		for _, blocker := range c.Claim.BlockedBy {
			if r.applies(requirement, blocker) {
				objections = append(objections,
					termtext.Line(fmt.Sprintf("%s is blocked by %s: %s", c.Candidate, blocker, c.Claim.Why[blocker])))
			}
		}
	}
	return len(objections) == 0, strings.Join(objections, "\n")
}

func (r Report) applies(requirement Requirement, blocker verdict.Blocker) bool {
	if blocker == verdict.BlockSpend {
		return requirement == RequireSaving
	}
	return blocker == verdict.BlockSuccess || r.Evidence != verdict.Imported
}
