package runner

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"

	"paircheck/internal/agent"
	"paircheck/internal/base/digest"
	"paircheck/internal/base/paths"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/files/tree"
	"paircheck/internal/study"
)

// maxGroups bounds the time that preflight takes: each costs two attempts for each arm.
const maxGroups = 40

// taskGroup is tasks on which the arms differ alike.
type taskGroup struct {
	tasks []int
	// files are the first task's, and varying names those that another has otherwise.
	files   tree.Tree
	varying map[string]bool
}

// groupTasks goes by the files that configure an agent or that an arm touches, and by what a task sets. The largest groups come first.
func (p *Prepared) groupTasks(armFiles []tree.Tree) ([]*taskGroup, error) {
	matters, unseen := p.mattersToArms(armFiles), p.replacedInAll()
	var groups []*taskGroup
	byKey := map[digest.Hash]*taskGroup{}
	homeKeys := map[digest.Hash]digest.Hash{}
	for i, task := range p.Manifest.Tasks {
		start, _, home := task.StartingTrees()
		files, err := tree.Load(p.host.Inputs, start)
		if err == nil && homeKeys[home] == "" {
			homeKeys[home], err = p.homeKey(home)
		}
		if err != nil {
			return nil, err
		}
		files = files.Without(unseen)
		key := groupKey(task, files, matters) + homeKeys[home]
		if byKey[key] == nil {
			byKey[key] = &taskGroup{files: files, varying: map[string]bool{}}
			groups = append(groups, byKey[key])
		}
		group := byKey[key]
		group.tasks = append(group.tasks, i)
		for _, name := range tree.Differences(group.files, files) {
			group.varying[name] = true
		}
	}
	slices.SortStableFunc(groups, func(a, b *taskGroup) int { return cmp.Compare(len(b.tasks), len(a.tasks)) })
	return groups[:min(len(groups), maxGroups)], nil
}

func groupKey(task manifest.Task, files tree.Tree, matters func(name string) bool) digest.Hash {
	var lines []string
	for name, entry := range files {
		if entry.Kind != tree.Folder && matters(name) {
			lines = append(lines, fmt.Sprint(name, entry, files[path.Join(path.Dir(name), entry.Target)].Hash))
		}
	}
	slices.Sort(lines)
	for _, spec := range task.Specs {
		lines = append(lines, string(spec.Recipe))
	}
	if task.Container != nil {
		lines = append(lines, fmt.Sprint(*task.Container))
	}
	return digest.OfText(lines...)
}

// agentHomes are the paths in HOME that configure an agent.
var agentHomes = []string{".claude", ".claude.json", ".codex", ".agents", ".gemini", ".config/opencode"}

// homeKey is groupKey for what a task's setup left in HOME.
func (p *Prepared) homeKey(home digest.Hash) (digest.Hash, error) {
	files, err := tree.Load(p.host.Inputs, home)
	return groupKey(manifest.Task{}, files, func(name string) bool { return paths.WithinAny(name, agentHomes) }), err
}

// armFiles loads what each arm lays over a workspace.
func (p *Prepared) armFiles() ([]tree.Tree, error) {
	var all []tree.Tree
	for _, arm := range p.Manifest.Arms {
		files, err := tree.Load(p.host.Inputs, arm.Files)
		if err != nil {
			return nil, err
		}
		all = append(all, files)
	}
	return all, nil
}

// mattersToArms returns a test for a path in a workspace. It remembers its answers, since tasks share most paths.
func (p *Prepared) mattersToArms(armFiles []tree.Tree) func(name string) bool {
	known, patterns := map[string]bool{}, slices.Clone(study.AgentFiles)
	var removed []string
	for i, arm := range p.study.Arms {
		for name := range armFiles[i] {
			known[name] = true
		}
		patterns, removed = slices.Concat(patterns, arm.Git.Paths, arm.RemoveMatching), append(removed, arm.Remove...)
	}
	return func(name string) bool {
		if _, asked := known[name]; !asked {
			known[name] = patterns.Covers(name) || paths.WithinAny(name, removed)
		}
		return known[name]
	}
}

// replacedInAll returns a test for a task's own file that no arm keeps. Old versions of it must not split the tasks into groups.
func (p *Prepared) replacedInAll() func(name string) bool {
	known := map[string]bool{}
	return func(name string) bool {
		if _, asked := known[name]; !asked {
			known[name] = !slices.ContainsFunc(p.study.Arms, func(arm study.Arm) bool { return !arm.Replaced().Covers(name) })
		}
		return known[name]
	}
}

// entryIn returns a file as an arm has it in a group's first task.
func (p *Prepared) entryIn(group *taskGroup, armFiles []tree.Tree, arm int, name string) tree.Entry {
	source, own := p.study.Arms[arm], armFiles[arm]
	if own[name].Kind != "" || (agent.Recipe{Remove: source.Remove, Replaced: source.Replaced()}).Drops(name) {
		return own[name]
	}
	return group.files[name]
}

// sharedFile returns delivery.Pair.Shared for a candidate and the control.
func (p *Prepared) sharedFile(group *taskGroup, armFiles []tree.Tree, candidate int) func(name string) bool {
	return func(name string) bool {
		control := p.entryIn(group, armFiles, 0, name)
		return control.Kind != "" && control == p.entryIn(group, armFiles, candidate, name)
	}
}

// varying returns delivery.Pair.Varying for a candidate and the control. An instruction file varies with what is inlined in it.
func (p *Prepared) varying(group *taskGroup, armFiles []tree.Tree, candidate int) map[string]bool {
	varying := maps.Clone(group.varying)
	for _, arm := range []int{0, candidate} {
		traits := p.study.Arms[arm].Adapter.Traits()
		reached := []string{traits.InstructionFile}
		for i := 0; traits.InlinesImports && i < len(reached); i++ {
			name := reached[i]
			entry := p.entryIn(group, armFiles, arm, name)
			if entry.Kind == tree.Link {
				entry = p.entryIn(group, armFiles, arm, path.Join(path.Dir(name), entry.Target))
			}
			text, _ := p.host.Inputs.Read(entry.Hash) // an import may name no file
			reached = append(reached, slices.DeleteFunc(study.Imports(name, text), func(imported string) bool { return slices.Contains(reached, imported) })...)
			varying[traits.InstructionFile] = varying[traits.InstructionFile] || group.varying[name]
		}
	}
	return varying
}
