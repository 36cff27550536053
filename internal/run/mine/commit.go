package mine

import (
	"cmp"
	"context"
	"errors"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"paircheck/internal/base/digest"
	"paircheck/internal/base/paths"
	"paircheck/internal/files/gitrepo"
)

// Beyond these, a commit is an import or a reformatting, whatever kinds of file it changes.
const (
	maxFiles      = 200
	maxPatchBytes = 512 << 10
)

// split is a commit's changes, by where they go.
type split struct {
	tests, runner, code, newCode, solution, deleted []string
	// content is the same for commits that make the same change.
	content digest.Hash
}

func splitChanges(layout Layout, changes []gitrepo.Change) split {
	var s split
	var content []byte
	for _, change := range changes {
		content = append(content, change.Path+change.Content...)
		switch role := layout.Role(change.Path); {
		case role == Instructions:
		case role == Prose:
			s.solution = append(s.solution, change.Path)
		case role == Code:
			s.solution, s.code = append(s.solution, change.Path), append(s.code, change.Path)
			if change.Added {
				s.newCode = append(s.newCode, change.Path)
			}
		case change.Deleted:
			s.deleted = append(s.deleted, change.Path)
		case role == Test:
			s.tests = append(s.tests, change.Path)
		default:
			s.runner = append(s.runner, change.Path)
		}
	}
	s.content = digest.Of(content)
	return s
}

func (s split) flaw() Reason {
	switch {
	case len(s.tests) == 0:
		return NoTests
	case len(s.code) == 0:
		return NoCode
	case len(s.solution)+len(s.tests)+len(s.runner) > maxFiles:
		return TooLarge
	}
	return ""
}

// commit is a candidate from the history.
type commit struct {
	*miner
	logged  gitrepo.Commit
	changes []gitrepo.Change
	// seen holds the changes of the newer commits.
	seen map[digest.Hash]bool
}

func (m *miner) commits() (candidates []candidate) {
	seen := map[digest.Hash]bool{}
	for _, logged := range m.history {
		c := &commit{miner: m, logged: logged, seen: seen}
		candidates = append(candidates, candidate{c.screen, c.fill})
	}
	return candidates
}

func (c *commit) screen(ctx context.Context, d *draft) (_ Reason, err error) {
	d.Commit = c.logged.Hash
	if len(c.logged.Parents) == 0 {
		return NoParent, nil
	}
	d.start = c.logged.Parents[0]
	message, whole := c.logged.Message, true
	if len(c.logged.Parents) > 1 {
		message, whole, err = c.branchMessage(ctx)
	}
	if err != nil || !whole {
		return Merge, err
	}
	changes, err := c.repository.Changes(ctx, d.start, d.Commit)
	var changed []string
	for _, change := range changes {
		changed = append(changed, change.Path)
	}
	layout := c.Layout.Running(c.Test, changed)
	parts := splitChanges(layout, changes)
	if parts.flaw() == NoTests { // it may change only snapshots
		parts = splitChanges(layout.Reading(changed, "", ""), changes)
	}
	if err != nil || parts.flaw() != "" {
		return parts.flaw(), err
	}
	d.prompt = Prompt(message, c.people)
	switch name := taskName(d.Commit, d.prompt); {
	case d.prompt == "":
		return NoPrompt, nil
	case c.seen[parts.content] || paths.IsFolder(filepath.Join(c.Out, reversedPrefix+name)):
		return Duplicate, nil
	default:
		c.seen[parts.content], c.changes, d.Task = true, changes, name
		return "", nil
	}
}

// branchMessage returns a merge's message with those of the commits that it brought in. The merge is a task
// as a whole only if none of those could be one, as when a branch has its tests and its code in separate commits.
func (c *commit) branchMessage(ctx context.Context) (message string, whole bool, err error) {
	branch, err := c.repository.Log(ctx, c.logged.Parents[0]+".."+c.logged.Hash)
	if err != nil {
		return "", false, err
	}
	messages := []string{c.logged.Message}
	for _, logged := range slices.Backward(branch[1:]) {
		if len(logged.Parents) != 1 {
			return "", false, nil
		}
		changes, err := c.repository.Changes(ctx, logged.Parents[0], logged.Hash)
		if err != nil || splitChanges(c.Layout, changes).flaw() == "" {
			return "", false, err
		}
		messages = append(messages, logged.Message)
	}
	return strings.Join(messages, "\n\n"), true, nil
}

func (c *commit) fill(ctx context.Context, d *draft) (Reason, error) {
	before, beforeErr := c.snapshot(ctx, d.start)
	after, afterErr := c.snapshot(ctx, d.Commit)
	if err := errors.Join(beforeErr, afterErr); err != nil {
		return "", err
	}
	parts, programs := c.split(d, after.Project)
	if parts.flaw() != "" || len(parts.code) > maxCodeFiles {
		return cmp.Or(parts.flaw(), TooLarge), nil
	}
	seen, err := c.describe(ctx, d, parts, before.Project, after.Project)
	if err != nil {
		return "", err
	}
	d.ThinPrompt, d.UngivenNames = isThin(d.prompt), seen.ungivenNames()
	switch {
	case len(patchLines(seen.code, '+'))+len(patchLines(seen.code, '-')) > maxCodeLines:
		return TooLarge, nil
	case seen.spellsOut():
		return SpelledOut, nil
	case c.DropFlagged && (d.ThinPrompt || len(d.UngivenNames) > 0):
		return Flagged, nil
	}
	patch, err := c.source.Patch(ctx, d.start, d.Commit, parts.solution)
	if errors.Is(err, gitrepo.ErrTooLarge) || len(patch) > maxPatchBytes {
		return TooLarge, nil
	}
	d.solution, d.gaps, d.programs, d.ownTests = applying(patch), distinct(slices.Concat(after.gaps, before.gaps)), programs, seen.tests
	d.tags, d.notes = []string{"mined"}, []string{"Mined from commit " + d.Commit + "."}

	doubts, written := seen.unstated(), slices.Concat(parts.tests, parts.runner)
	if c.Tests == Visible || c.Tests == Auto && len(doubts) > 0 {
		// What was written goes too, in case it is a submodule that has lost files.
		d.Tests, d.shown, d.removed = Visible, only(after.tree, written), slices.Concat(parts.deleted, c.submodules(written))
		d.commands = c.commands(after.Project, programs, parts.code)
		if c.Tests == Auto {
			d.notes = append(d.notes, "Its tests are visible because "+strings.Join(doubts, "; ")+".")
		}
		return "", err
	}
	d.Tests, d.Doubts, d.hidden, d.deleted = Hidden, doubts, only(after.tree, written), parts.deleted
	// Setup sees the parent's manifests. But the commit may bring a project's first test.
	project := before.Project
	project.Files = distinct(slices.Concat(before.Files, programs))
	d.commands = c.commands(project, programs, parts.code)
	if d.ThinPrompt {
		d.tags = append(d.tags, "thin-prompt")
	}
	if len(d.UngivenNames) > 0 {
		d.tags = append(d.tags, "ungiven-names")
	}
	return "", err
}

// split gives the draft its layout, and returns the changes by it, with the test programs to run.
func (c *commit) split(d *draft, after Project) (split, []string) {
	d.layout = c.Layout.Running(c.Test, after.Files)
	all := d.layout.testPrograms(after.Files)
	parts := splitChanges(d.layout, c.changes)
	sources := slices.DeleteFunc(parts.code, func(file string) bool { return !sourceFile().MatchString(file) })
	tests := after.texts(affected(parts.tests, all))
	// Where no source file changes, the files that the tests name are the code.
	if len(sources) == 0 {
		tests = ""
	}
	d.layout = d.layout.Reading(after.Files, tests, after.texts(sources))
	parts = splitChanges(d.layout, c.changes)
	// A fixture far from any test would stand for those at the top.
	chosen := slices.DeleteFunc(slices.Clone(parts.tests), func(file string) bool { return tests != "" && matches(file, d.layout.fixtures) })
	if len(chosen) == 0 {
		chosen = parts.tests
	}
	return parts, preferQuick(affected(chosen, all))
}

func (c *commit) submodules(among []string) (found []string) {
	for _, change := range c.changes {
		if change.Submodule && slices.Contains(among, change.Path) {
			found = append(found, change.Path)
		}
	}
	return found
}

var dependencyFiles = []string{"**/{go.mod,requirements*.txt,pyproject.toml,setup.cfg,package.json,Cargo.toml,pom.xml,*.gradle,*.gradle.kts}"}

func (c *commit) describe(ctx context.Context, d *draft, parts split, before, after Project) (change, error) {
	code, codeErr := c.repository.Patch(ctx, d.start, d.Commit, parts.code)
	tests, testsErr := c.repository.Patch(ctx, d.start, d.Commit, parts.tests)
	folders := map[string]bool{}
	for _, file := range slices.Concat(parts.code, parts.tests) {
		folders[path.Dir(file)] = true
	}
	around := slices.DeleteFunc(slices.Clone(before.Files), func(file string) bool { return !folders[path.Dir(file)] || !sourceFile().MatchString(file) })
	programs := d.layout.testPrograms(parts.tests)
	return change{
		prompt: d.prompt, code: string(code), tests: string(tests), newFiles: parts.newCode,
		before: before.texts(parts.code), after: after.texts(parts.code), around: before.texts(slices.Concat(around, parts.code)),
		fixtures: slices.DeleteFunc(slices.Clone(parts.tests), func(file string) bool {
			return sourceFile().MatchString(file) || slices.Contains(programs, file) || path.Ext(file) == ""
		}),
		needs: filter(parts.runner, dependencyFiles...),
	}, errors.Join(codeErr, testsErr)
}
