package batch

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"paircheck/internal/base/group"
)

// Arm is the batches that count as one setup, such as an eval set's logs of one model, or a job for each task.
type Arm struct {
	Name    string
	Batches []*Batch
}

// First stands for all of the arm's batches in agent, version and model.
func (a Arm) First() *Batch { return a.Batches[0] }

func (a Arm) tasks() map[string]bool {
	tasks := map[string]bool{}
	for _, b := range a.Batches {
		for i := range b.Attempts {
			tasks[b.taskOf(&b.Attempts[i])] = true
		}
	}
	return tasks
}

// Arms gathers batches, in their order. Those of one agent and model are one arm, unless two of them ran the same task
// with other settings or come from different sources. Then they are parted by whatever does so in the fewest arms.
func Arms(batches []Batch) (arms []Arm) {
	all := make([]*Batch, len(batches))
	order := map[*Batch]int{}
	for i := range batches {
		all[i], order[&batches[i]] = &batches[i], i
	}
	for _, alike := range group.By(all, (*Batch).identity) {
		arms = append(arms, part(alike)...)
	}
	slices.SortFunc(arms, func(a, b Arm) int { return cmp.Compare(order[a.First()], order[b.First()]) })
	return arms
}

func part(batches []*Batch) (arms []Arm) {
	var best [][]*Batch
	consider := func(value func(*Batch) Setting) {
		if !clash(batches, value) {
			return
		}
		if groups := group.By(batches, value); best == nil || len(groups) < len(best) {
			best = groups
		}
	}
	consider(func(b *Batch) Setting { return Setting{shown: b.Source} })
	for _, name := range namesIn(batches) {
		consider(func(b *Batch) Setting { return b.Settings[name] })
	}
	if best == nil {
		return []Arm{{Batches: batches}}
	}
	for _, alike := range best {
		arms = append(arms, part(alike)...)
	}
	return arms
}

// clash reports whether two batches with a task or a job in common have different values.
func clash(batches []*Batch, value func(*Batch) Setting) bool {
	if len(group.By(batches, value)) == 1 {
		return false
	}
	type place struct{ job, task string }
	seen := map[place]Setting{}
	differs := func(at place, own Setting) bool {
		earlier, found := seen[at]
		seen[at] = own
		return found && earlier != own
	}
	for _, b := range batches {
		own := value(b)
		if differs(place{job: b.Path}, own) {
			return true
		}
		for i := range b.Attempts {
			if differs(place{task: b.taskOf(&b.Attempts[i])}, own) {
				return true
			}
		}
	}
	return false
}

// groupBy keeps the order of the groups' first items.

// JoinVersions keeps an arm whole whose agent was updated while it ran, as one that is installed afresh for each trial can be.
// That is a setup with several versions in one job, or in one source on different tasks.
func JoinVersions(batches []Batch) {
	type setup struct{ source, tool, agent, provider, model, settings string }
	groups := group.By(pointersTo(batches), func(b *Batch) setup {
		return setup{b.Source, b.Tool, b.Agent, b.Provider, b.Model, fmt.Sprint(b.Settings)}
	})
	if len(groups) == 1 {
		return // the version is all there is to compare
	}
	for _, alike := range groups {
		var versions []string
		for _, b := range alike {
			versions = with(versions, b.Version)
		}
		oneJob := len(group.By(alike, func(b *Batch) string { return b.Path })) == 1
		if len(versions) < 2 || !oneJob && clash(alike, func(b *Batch) Setting { return Setting{shown: b.Version} }) {
			continue
		}
		for _, b := range alike {
			b.Version, b.Updated = strings.Join(versions, " and "), true
		}
	}
}

// SuitesAsSettings serves an A/B that was written as two suites over one dataset. If no two batches are of one suite, and
// each has a task with the id and content of one of the first's, it makes the suite a setting, so that tasks pair by id.
func SuitesAsSettings(batches []Batch) {
	if len(batches) < 2 || len(group.By(batches, func(b Batch) string { return b.Suite })) < len(batches) {
		return
	}
	checksums := map[string]string{}
	for _, a := range batches[0].Attempts {
		checksums[a.Task] = cmp.Or(checksums[a.Task], a.Checksum)
	}
	for _, b := range batches {
		shares := slices.ContainsFunc(b.Attempts, func(a Attempt) bool { return a.Checksum != "" && a.Checksum == checksums[a.Task] })
		if b.Suite == "" || !shares {
			return
		}
	}
	for i := range batches {
		batches[i].Settings.AddNames(suiteSetting, batches[i].Suite)
		batches[i].Suite = "sample"
	}
}

const suiteSetting = "task"
