package verdict

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"paircheck/internal/base/label"
	"paircheck/internal/base/phrase"
	"paircheck/internal/evidence/cell"
)

// Served counts the replies that came under one name, to requests for one model.
type Served struct {
	Asked   label.Label `json:"asked"`
	Model   label.Label `json:"model"`
	Replies int         `json:"replies"`
}

// unevenScore is the number of standard errors that chance passes about once in 200 studies. Eight pairs that all lean one way reach it.
const unevenScore = 2.8

// unevenModels lists the models of which one arm got another version than the other. A change of version during
// the run, or a draw for each request, falls on both arms of a pair alike, and is not listed.
func (p pairing) unevenModels() (models []label.Label) {
	type lean struct{ sum, squares float64 }
	leans, pairs := map[cell.Version]lean{}, map[cell.Choice]float64{}
	for block := p.cells; len(block) > 0; block = block[p.arms:] {
		control, candidate := block[0].Versions, block[p.candidate].Versions
		if len(control) == 0 || len(candidate) == 0 {
			continue
		}
		both := maps.Clone(control)
		maps.Copy(both, candidate)
		for version := range both {
			if shows(control, version.Choice) && shows(candidate, version.Choice) {
				difference, old := candidate[version]-control[version], leans[version]
				leans[version] = lean{old.sum + difference, old.squares + difference*difference}
				pairs[version.Choice] += control[version]
			}
		}
	}
	for version, l := range leans {
		size := stable(math.Abs(l.sum))
		if size > 0 && (size >= stable(unevenScore*math.Sqrt(l.squares)) || size >= stable(pairs[version.Choice]/2)) {
			models = append(models, version.Asked)
		}
	}
	slices.Sort(models)
	return slices.Compact(models)
}

func shows(versions map[cell.Version]float64, choice cell.Choice) bool {
	for version := range versions {
		if version.Choice == choice {
			return true
		}
	}
	return false
}

func (f *finding) modelsObjection() string {
	return phrase.When(len(f.uneven) > 0, fmt.Sprintf("the arms were served different versions of %s: %s got %s, and %s got %s; ask for a dated snapshot",
		phrase.Join(f.uneven, ", "), f.control.Name, f.control.servedFor(f.uneven), f.candidate.Name, f.candidate.servedFor(f.uneven)))
}

func (a Arm) servedFor(models []label.Label) string {
	return DescribeServed(slices.DeleteFunc(slices.Clone(a.Served), func(s Served) bool { return !slices.Contains(models, s.Asked) }))
}

// DescribeServed lists names with their counts.
func DescribeServed(served []Served) string {
	var parts []string
	for _, s := range served {
		parts = append(parts, fmt.Sprintf("%s (%s)", s.Model, phrase.Count(s.Replies, "reply")))
	}
	return strings.Join(parts, ", ")
}

func (f *finding) replayObjection() string {
	replayed := f.control.Replayed + f.candidate.Replayed
	return phrase.When(replayed > 0, "a response cache answered in place of the model: "+phrase.Count(replayed, "reply")+
		" had already been given to another attempt; turn that cache off")
}
