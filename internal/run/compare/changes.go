package compare

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"

	"paircheck/internal/base/paths"
	"paircheck/internal/base/problem"
	"paircheck/internal/files/blob"
	"paircheck/internal/files/gitrepo"
	"paircheck/internal/files/tree"
	"paircheck/internal/study"
	"paircheck/internal/study/freeze"
)

// findChanges compares what the two arms would get, so a document that an instruction file imports counts too.
func (c *Comparison) findChanges(ctx context.Context) error {
	patterns, err := cleanPatterns(c.options.Paths)
	if err != nil {
		return err
	}
	var batch blob.Batch
	source, err := gitrepo.Open(ctx, c.repository.Folder, &batch)
	if err != nil {
		return err
	}
	defer source.Close()
	var sides [2]tree.Tree
	// An import that one commit drops or deletes must not be left to the task's own copy, so both arms name the documents of both.
	for {
		var dangling []string
		for i, commit := range []string{c.Base, c.Head} {
			sides[i], dangling, err = freeze.GitFiles(ctx, source, &batch, commit, patterns)
			if err != nil {
				return problem.New(fmt.Sprintf("cannot read commit %.12s: %v", commit, err), "fetch it whole, with no filter")
			}
		}
		documents := slices.DeleteFunc(filesOf(sides[:]...), patterns.Covers)
		if len(documents) == 0 {
			c.note("What these links lead to is not compared, unless you add it to the paths: ", dangling)
			break
		}
		for _, document := range documents {
			patterns = append(patterns, paths.Literal(document))
		}
	}
	if err := c.keepUsed(patterns, filesOf(sides[:]...)); err != nil {
		return err
	}
	c.Changes = append(c.Changes, changesBetween(sides[0], sides[1])...)
	return c.noteScripts(ctx, patterns, sides[1], &batch)
}

func cleanPatterns(given []string) (patterns paths.Patterns, _ error) {
	if len(given) == 0 {
		return slices.Clone(study.AgentFiles), nil
	}
	for _, text := range given {
		pattern, valid := paths.CleanPattern(text)
		if !valid {
			return nil, problem.New(fmt.Sprintf("%q is not a pattern of files from the repository's top", text), "write one such as CLAUDE.md or '**/AGENTS.md'")
		}
		patterns = append(patterns, pattern)
	}
	return patterns, nil
}

// keepUsed gives the arms the patterns that cover a file. A misspelt one must not pass for "nothing has changed".
func (c *Comparison) keepUsed(patterns paths.Patterns, files []string) error {
	var unused []string
	for _, pattern := range patterns {
		if slices.ContainsFunc(files, paths.Patterns{pattern}.Covers) {
			c.commits.Paths = append(c.commits.Paths, pattern)
		} else if len(c.options.Paths) > 0 {
			unused = append(unused, pattern)
		}
	}
	if len(unused) > 0 && len(files) == 0 {
		return problem.New("neither commit has "+problem.Some(unused), "paths start at the top of the repository; give them one at a time")
	}
	c.note("Neither commit has ", unused)
	return nil
}

// filesOf returns the paths, in order, that are a file or a link in any of the trees.
func filesOf(trees ...tree.Tree) []string {
	names := map[string]bool{}
	for _, files := range trees {
		for name, entry := range files {
			if entry.Kind != tree.Folder {
				names[name] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(names))
}

func changesBetween(base, head tree.Tree) (changes []Change) {
	absent := func(entry tree.Entry) bool { return entry.Kind == "" || entry.Kind == tree.Folder }
	for _, name := range filesOf(base, head) {
		before, after := base[name], head[name]
		change := Change{Path: name, Kind: "changed", Bytes: after.Size - before.Size}
		switch {
		case before == after:
			continue
		case absent(before):
			change.Kind = "added"
		case absent(after):
			change.Kind = "deleted"
		}
		changes = append(changes, change)
	}
	return changes
}

var settingsEndings = []string{".json", ".jsonc", ".toml"}

// noteScripts finds changed files that the settings name, as they do a hook's script, and that the paths leave out.
func (c *Comparison) noteScripts(ctx context.Context, patterns paths.Patterns, head tree.Tree, contents *blob.Batch) error {
	const mostBytes = 1 << 20
	var settings []byte
	for _, name := range head.Paths() {
		if entry := head[name]; entry.Hash != "" && slices.Contains(settingsEndings, path.Ext(name)) && int64(len(settings))+entry.Size <= mostBytes {
			text, err := contents.Read(entry.Hash)
			if err != nil {
				return err
			}
			settings = append(settings, text...)
		}
	}
	changes, err := c.repository.Changes(ctx, c.Base, c.Head)
	var named []string
	for _, change := range changes {
		if !patterns.Covers(change.Path) && bytes.Contains(settings, []byte(change.Path)) {
			named = append(named, change.Path)
		}
	}
	c.note("The agent's settings name changed files that are not compared, unless you add them to the paths: ", named)
	return err
}

func (c *Comparison) note(lead string, names []string) {
	if len(names) > 0 {
		c.Notes = append(c.Notes, lead+problem.Some(names)+".")
	}
}
