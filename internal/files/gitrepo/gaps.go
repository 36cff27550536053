package gitrepo

import (
	"fmt"
	"maps"
	"slices"

	"paircheck/internal/base/problem"
)

// cause is why a path is not as in a real checkout. The zero cause is none.
type cause int

const (
	noSubmodule cause = iota + 1
	brokenSubmodule
	deepSubmodule
	noLFSObject
	noLFSObjectInSubmodule
	customFilter
)

// wording has a sentence for one path and for several, and what follows both.
var wording = map[cause]struct{ one, several, next string }{
	noSubmodule: {
		"the submodule %s is not checked out in the repository, or lacks the commit", "the submodules %s are not checked out in the repository, or lack the commit",
		"run `git submodule update --init --recursive`, and `git fetch` in a submodule that lacks an older commit",
	},
	brokenSubmodule: {
		"the submodule %s cannot be read whole", "the submodules %s cannot be read whole",
		"run `git fsck` there, or fetch what a partial clone lacks",
	},
	deepSubmodule: {
		"the submodule %s is nested too deep", "the submodules %s are nested too deep",
		fmt.Sprintf("only %d levels are checked out", maxDepth),
	},
	noLFSObject: {
		"%s is in Git LFS, and its content is not in the repository", "%s are in Git LFS, and their content is not in the repository",
		"run `git lfs fetch --all`",
	},
	noLFSObjectInSubmodule: {
		"%s is in Git LFS, and its content is not in its submodule", "%s are in Git LFS, and their content is not in their submodule",
		"run `git submodule foreach --recursive git lfs fetch --all`",
	},
	customFilter: {
		"%s has a filter in .gitattributes, and stays as git stores it", "%s have a filter in .gitattributes, and stay as git stores them",
		"paircheck runs no filter, so put what the tests need in the task's workspace folder",
	},
}

// Gaps gathers the paths that checkouts lack.
type Gaps map[cause]map[string]bool

func (g Gaps) add(why cause, name string) {
	if why == 0 {
		return
	}
	if g[why] == nil {
		g[why] = map[string]bool{}
	}
	g[why][name] = true
}

// Sentences returns one for each cause, with a few of its paths and the next step.
func (g Gaps) Sentences() []string {
	var sentences []string
	for _, why := range slices.Sorted(maps.Keys(g)) {
		format := wording[why].several
		if len(g[why]) == 1 {
			format = wording[why].one
		}
		sentences = append(sentences, fmt.Sprintf(format, problem.Some(slices.Sorted(maps.Keys(g[why]))))+"; "+wording[why].next)
	}
	return sentences
}
