package starter

import (
	"bytes"
	"context"
	"path"
	"slices"

	"paircheck/internal/agent"
	"paircheck/internal/base/lazy"
	"paircheck/internal/base/paths"
	"paircheck/internal/files/gitrepo"
	"paircheck/internal/study"
)

const rulesFolders = "**/.claude/rules"

// Instructions are a commit's instruction files.
type Instructions struct {
	// Repo is the repository's path from the study's folder, and Commit a whole hash.
	Repo, Commit string
	// Read names the files that the agent reads as it starts. Without one, taking instructions away shows nothing.
	Read []string
	// patterns cover the instruction files. imported and shared are patterns for what those import or link to:
	// shared for the project's own documents, which a build may need, and imported for the rest.
	patterns, imported, shared paths.Patterns
}

// Paths covers all that an arm with the instructions takes from the commit.
func (i Instructions) Paths() paths.Patterns { return slices.Concat(i.patterns, i.imported, i.shared) }

// Shared covers what an arm without them takes too, so that the arms differ in instructions alone.
func (i Instructions) Shared() paths.Patterns { return i.shared }

// Removed covers what no arm keeps of a task's own commit. Servers and hooks go too, since they seldom work in a sandbox.
func (i Instructions) Removed() paths.Patterns {
	return slices.Concat(study.AgentFiles, paths.Patterns{rulesFolders}, i.imported)
}

// FindInstructions looks in a commit for instruction files, and for what an agent would read of them.
func FindInstructions(ctx context.Context, repository gitrepo.Repository, commit string, traits agent.Traits) (Instructions, error) {
	names, err := repository.Paths(ctx, commit)
	if err != nil {
		return Instructions{}, err
	}
	found, err := instructionsAmong(names, traits, func(name string) ([]byte, error) { return repository.File(ctx, commit, name) })
	found.Commit = commit
	return found, err
}

var projectDocument = lazy.Regexp(`(?i)^(readme|contributing|changelog|license|security)\b`)

func instructionsAmong(names []string, traits agent.Traits, read func(name string) ([]byte, error)) (Instructions, error) {
	var found Instructions
	for _, pattern := range slices.Concat(study.InstructionFiles, paths.Patterns{rulesFolders}) {
		if slices.ContainsFunc(names, paths.Patterns{pattern}.Covers) {
			found.patterns = append(found.patterns, pattern)
		}
	}
	atStart := append(paths.Patterns{traits.InstructionFile}, traits.OtherInstructions...)
	queue := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !found.patterns.Covers(name) })
	for i := 0; i < len(queue); i++ {
		name := queue[i]
		text, err := read(name)
		if err != nil {
			return Instructions{}, err
		}
		if atStart.Covers(name) && len(bytes.TrimSpace(text)) > 0 {
			found.Read = append(found.Read, name)
		}
		// Git gives a link's target as its text.
		linked := path.Join(path.Dir(name), string(text))
		for _, other := range append(study.ImportedDocuments(name, text), linked) {
			if !slices.Contains(names, other) || slices.Contains(queue, other) {
				continue
			}
			queue = append(queue, other)
			if projectDocument().MatchString(path.Base(other)) {
				found.shared = append(found.shared, paths.Literal(other))
			} else {
				found.imported = append(found.imported, paths.Literal(other))
			}
		}
	}
	return found, nil
}
