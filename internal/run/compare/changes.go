package compare

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"paircheck/internal/base/paths"
	"paircheck/internal/base/problem"
	"paircheck/internal/files/blob"
	"paircheck/internal/files/gitrepo"
	"paircheck/internal/files/tree"
	"paircheck/internal/study"
)

// findChanges compares what the two arms would get: the paths, and whatever their files bring with them.
func (c *Comparison) findChanges(ctx context.Context) error {
	given, err := cleanPatterns(c.options.Paths)
	if err != nil {
		return err
	}
	var batch blob.Batch
	source, err := gitrepo.Open(ctx, c.repository.Folder, &batch)
	if err != nil {
		return err
	}
	defer source.Close()
	var sides [2]side
	// What one commit drops or deletes must not be left to the task's own copy, so both arms name what either brings.
	patterns := slices.Clone(given)
	for known := 0; known < len(patterns); {
		known = len(patterns)
		for i, commit := range []string{c.Base, c.Head} {
			sides[i], err = c.readSide(ctx, source, &batch, commit, patterns)
			if err != nil {
				return problem.New(fmt.Sprintf("cannot read commit %.12s: %v", commit, err), "fetch it whole, with no filter")
			}
			for _, name := range sides[i].brought() {
				if !patterns.Covers(name) {
					patterns = append(patterns, paths.Literal(name))
				}
			}
		}
	}
	c.commits.Files = filesOf(sides[0].files, sides[1].files)
	if err := c.keepUsed(given, patterns); err != nil {
		return err
	}
	c.Changes = append(c.Changes, changesBetween(sides[0].files, sides[1].files)...)
	c.note("These links lead to no file of the repository: ", sides[1].dangling)
	// A server that is still waiting for the network has not failed, so no agent reports it.
	if slices.ContainsFunc(c.Changes, func(change Change) bool { return change.Path == ".mcp.json" }) {
		c.Notes = append(c.Notes, "By default the agent has no network, so an MCP server that is remote or downloads itself is not measured.")
	}
	return c.checkLeftOut(ctx, patterns, sides[1])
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
func (c *Comparison) keepUsed(given, patterns paths.Patterns) error {
	var unused []string
	for _, pattern := range patterns {
		if slices.ContainsFunc(c.commits.Files, paths.Patterns{pattern}.Covers) {
			c.commits.Paths = append(c.commits.Paths, pattern)
		} else if len(c.options.Paths) > 0 && slices.Contains(given, pattern) {
			unused = append(unused, pattern)
		}
	}
	if len(unused) > 0 && len(c.commits.Files) == 0 {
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

// checkLeftOut looks for changes that may alter the agent, and that neither arm would get.
func (c *Comparison) checkLeftOut(ctx context.Context, patterns paths.Patterns, head side) error {
	changes, err := c.repository.Changes(ctx, c.Base, c.Head)
	var named []string
	for _, change := range changes {
		within := func(name string) bool { return strings.HasPrefix(name, change.Path+"/") }
		switch covered := patterns.Covers(change.Path); {
		case change.Submodule && (covered || slices.ContainsFunc(patterns, within)) && !slices.ContainsFunc(c.commits.Files, within):
			return problem.New(fmt.Sprintf("the submodule %s has changed, and its files are not in this clone", change.Path),
				"fetch the submodule with its history, or list the paths to compare without it")
		case !covered && (study.AgentFiles.Covers(change.Path) || head.mentions(change.Path)):
			named = append(named, change.Path)
		}
	}
	c.note("These changed files may affect the agent, but are outside the paths that are compared: ", named)
	return err
}

func (c *Comparison) note(lead string, names []string) {
	if len(names) > 0 {
		c.Notes = append(c.Notes, lead+problem.Some(names)+".")
	}
}
