package batch

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"paircheck/internal/base/group"
	"paircheck/internal/base/paths"
	"paircheck/internal/base/phrase"
)

// trait is one way in which an arm can be described. It is empty if it says nothing of the arm.
type trait func(Arm) string

func agentOf(a Arm) string    { return a.First().Agent }
func modelOf(a Arm) string    { return a.First().Model }
func versionOf(a Arm) string  { return a.First().Version }
func providerOf(a Arm) string { return a.First().Provider }

// NameByDifference gives each arm the shortest name that says how it differs from the others, and else that of its folder.
func NameByDifference(arms []Arm) {
	all := pointersTo(arms)
	for _, t := range []trait{agentOf, modelOf} {
		extend(all, t)
	}
	// A version that changed midway was nobody's choice.
	if !slices.ContainsFunc(arms, func(a Arm) bool { return a.First().Updated }) {
		tellApart(all, []trait{versionOf})
	}
	tellApart(all, []trait{providerOf})
	tellApartBySettings(all, false)
	parentOf := func(a Arm) string { return placeOf(filepath.Dir(a.First().Source)) }
	// Both tools name results by the time, and people name the folder around them.
	if !slices.ContainsFunc(arms, func(a Arm) bool { return !startsWithDate(placeOf(a.First().Source)) }) {
		tellApart(all, []trait{parentOf})
	}
	tellApart(all, []trait{
		func(a Arm) string { return placeOf(a.First().Source) },
		func(a Arm) string { return placeOf(a.First().Path) },
		parentOf,
		func(a Arm) string { return a.First().Path },
		exampleOf,
	})
	for _, a := range all {
		a.Name = cmp.Or(a.Name, a.First().Agent)
	}
	for _, tied := range namesakes(all) {
		for i, a := range tied[1:] {
			a.Name += fmt.Sprint(" ", i+2)
		}
	}
}

// NameInFull names each arm by its agent and model, and adds what tells it from others of that name on the same tasks.
// Jobs that differ only in where they are kept keep one name.
func NameInFull(arms []Arm) {
	all := pointersTo(arms)
	for _, a := range all {
		a.Name = agentOf(*a) + phrase.When(modelOf(*a) != "", "/"+modelOf(*a))
	}
	tellApart(all, []trait{versionOf, providerOf})
	for _, rivals := range group.By(all, suitesOf) {
		tellApartBySettings(rivals, true)
	}
	for _, ofJob := range group.By(all, func(a *Arm) string { return a.First().Path }) {
		tellApart(ofJob, []trait{exampleOf})
	}
	// A log's path, which a board would add, is too long for a name.
	ofLogs := slices.DeleteFunc(all, func(a *Arm) bool { return suitesOf(a) == "" })
	tellApart(ofLogs, []trait{
		func(a Arm) string { return "on " + suitesOf(&a) },
		func(a Arm) string { return "in " + placeOf(filepath.Dir(a.First().Path)) },
		func(a Arm) string { return a.First().Started.UTC().Format(time.DateTime) },
	})
}

func suitesOf(a *Arm) string {
	var suites []string
	for _, b := range a.Batches {
		suites = with(suites, b.Suite)
	}
	return phrase.Few(suites, 2)
}

func pointersTo[T any](items []T) (pointers []*T) {
	for i := range items {
		pointers = append(pointers, &items[i])
	}
	return pointers
}

// placeOf is a folder's name, or a file's without its ending.
func placeOf(path string) string {
	absolute, _ := filepath.Abs(path)
	if paths.IsFolder(path) {
		return filepath.Base(absolute)
	}
	return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
}

func startsWithDate(name string) bool {
	_, err := time.Parse(time.DateOnly, name[:min(len(name), len(time.DateOnly))])
	return err == nil
}

func exampleOf(a Arm) string { return "as in " + a.First().Attempts[0].Key }

// extend adds a trait to the arms' names, unless they all have the same.
func extend(arms []*Arm, t trait) {
	if kinds(arms, t) == 1 {
		return
	}
	for _, a := range arms {
		a.Name = strings.TrimSpace(a.Name + " " + t(*a))
	}
}

func kinds(arms []*Arm, t trait) int {
	return len(group.By(arms, func(a *Arm) string { return strings.ToLower(t(*a)) }))
}

func namesakes(arms []*Arm) [][]*Arm {
	return group.By(arms, func(a *Arm) string { return strings.ToLower(a.Name) })
}

func tellApart(arms []*Arm, traits []trait) {
	for _, t := range traits {
		for _, tied := range namesakes(arms) {
			extend(tied, t)
		}
	}
}

// tellApartBySettings adds the most telling setting to names that repeat, until none is left. If an arm has a name without it,
// it need not say that a setting is unset.
func tellApartBySettings(arms []*Arm, named bool) {
	for _, tied := range namesakes(arms) {
		names := slices.DeleteFunc(namesIn(batchesOf(tied...)), func(name string) bool { return worth(name, tied)[0] == 1 })
		if len(names) == 0 {
			continue
		}
		best := slices.MaxFunc(names, func(x, y string) int { return slices.Compare(worth(x, tied), worth(y, tied)) })
		extend(tied, func(a Arm) string {
			return phrase.When(!named || len(a.valuesOf(best)) > 0, best[strings.LastIndexByte(best, '.')+1:]+"="+a.word(best))
		})
		for _, still := range group.By(tied, func(a *Arm) string { return strings.ToLower(a.word(best)) }) {
			tellApartBySettings(still, named)
		}
	}
}

// worth ranks a setting as a name: by how many arms it tells apart, and whether its values can be shown. A task's own name or
// argument is the cause of what else differs, and a variable is seldom the point.
func worth(name string, arms []*Arm) []int {
	return []int{
		kinds(arms, func(a Arm) string { return a.word(name) }),
		one(!slices.ContainsFunc(arms, func(a *Arm) bool { return a.word(name) == "set" })),
		one(strings.HasPrefix(name, suiteSetting)),
		one(!strings.Contains(name, "env.")),
	}
}

func batchesOf(arms ...*Arm) (batches []*Batch) {
	for _, a := range arms {
		batches = append(batches, a.Batches...)
	}
	return batches
}

// word is the value of a setting in those of the arm's batches that have it.
func (a Arm) word(name string) string {
	switch having := a.valuesOf(name); len(having) {
	case 0:
		return Settings{}.word(name)
	case 1:
		return Settings{name: having[0]}.word(name)
	}
	return "set"
}

func (a Arm) valuesOf(name string) (values []Setting) {
	for _, b := range a.Batches {
		if value, set := b.Settings[name]; set && !slices.Contains(values, value) {
			values = append(values, value)
		}
	}
	slices.SortFunc(values, func(x, y Setting) int { return cmp.Compare(x.digest, y.digest) })
	return values
}

// Differences lists every recorded way in which the arm is not the control.
func (a Arm) Differences(control Arm) (differences []string) {
	add := func(name, from, to string) {
		differences = append(differences, name+phrase.When(from != to, fmt.Sprintf(" (%s, not %s)", cmp.Or(to, "unknown"), cmp.Or(from, "unknown"))))
	}
	for _, fact := range []struct {
		name string
		of   trait
	}{{"agent", agentOf}, {"version", versionOf}, {"model", modelOf}, {"provider", providerOf}} {
		if fact.of(a) != fact.of(control) {
			add(fact.name, fact.of(control), fact.of(a))
		}
	}
	for _, name := range namesIn(batchesOf(&a, &control)) {
		if !slices.Equal(a.valuesOf(name), control.valuesOf(name)) {
			add(name, control.word(name), a.word(name))
		}
	}
	return differences
}

// unevenSettings names the settings that are not the same for all of the arm's tasks.
func (a Arm) unevenSettings() []string {
	return slices.DeleteFunc(namesIn(a.Batches), func(name string) bool {
		return len(group.By(a.Batches, func(b *Batch) Setting { return b.Settings[name] })) == 1
	})
}
