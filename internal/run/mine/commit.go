package mine

import (
	"context"
	"path"
	"slices"
	"strings"

	"paircheck/internal/base/digest"
	"paircheck/internal/files/gitrepo"
)

// Beyond these, a commit is an import or a reformatting rather than a piece of work.
const (
	maxFiles      = 200
	maxPatchBytes = 512 << 10
)

// commit is one from the history, with the task that it would make.
type commit struct {
	Outcome
	parent, prompt string
	layout         Layout
	commands       Commands
	// hidden holds the tests and runner files that the commit wrote, and deleted those that it deleted.
	hidden, deleted []string
	solution        []byte
}

// split is a commit's changes, by where they go.
type split struct {
	tests, code, newCode, solution, hidden, deleted []string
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
			s.hidden, s.tests = append(s.hidden, change.Path), append(s.tests, change.Path)
		default:
			s.hidden = append(s.hidden, change.Path)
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
	case len(s.solution)+len(s.hidden) > maxFiles:
		return TooLarge
	}
	return ""
}

// examine decides all that can be decided without running a test. Commits must come to it in order.
func (m *miner) examine(ctx context.Context, logged gitrepo.Commit) commit {
	c := commit{Outcome: Outcome{Commit: logged.Hash}}
	var err error
	c.Dropped, err = m.fill(ctx, &c, logged)
	if err != nil {
		c.Dropped, c.Detail = Unreadable, err.Error()
	}
	return c
}

func (m *miner) fill(ctx context.Context, c *commit, logged gitrepo.Commit) (Reason, error) {
	if len(logged.Parents) == 0 {
		return NoParent, nil
	}
	c.parent = logged.Parents[0]
	if len(logged.Parents) > 1 {
		message, whole, err := m.branchMessage(ctx, logged)
		if err != nil || !whole {
			return Merge, err
		}
		logged.Message = message
	}
	changes, err := m.repository.Changes(ctx, c.parent, logged.Hash)
	if flaw := splitChanges(m.Layout, changes).flaw(); err != nil || flaw != "" {
		return flaw, err
	}
	after, err := m.project(ctx, logged.Hash)
	if err != nil {
		return "", err
	}
	c.layout = m.Layout.Running(m.Test, after.Files)
	parts := splitChanges(c.layout, changes)
	c.prompt = Prompt(logged.Message, m.people)
	switch {
	case parts.flaw() != "":
		return parts.flaw(), nil
	case c.prompt == "":
		return NoPrompt, nil
	case m.seen[parts.content]:
		return Duplicate, nil
	}
	m.seen[parts.content] = true
	c.Task, c.hidden, c.deleted = Name(logged.Hash, c.prompt), parts.hidden, parts.deleted

	before, err := m.project(ctx, c.parent)
	if err != nil {
		return "", err
	}
	changed := slices.Concat(parts.tests, parts.code)
	c.commands = guess(before, changed, m.Test)
	if setup, given := m.Setup.Get(); given {
		c.commands = Commands{Test: c.commands.Test, Setup: setup, SetupInputs: m.SetupInputs}
	}
	if c.commands.Test == "" {
		return NoCommand, nil
	}
	c.commands.Test = c.layout.Expand(c.commands.Test, parts.tests, after.Files)
	c.Test = c.commands.Test
	c.solution, err = m.repository.Patch(ctx, c.parent, logged.Hash, parts.solution)
	if err != nil || len(c.solution) > maxPatchBytes {
		return TooLarge, err
	}
	if err := m.flag(ctx, c, parts); err != nil || m.DropFlagged && (c.ThinPrompt || len(c.UngivenNames) > 0) {
		return Flagged, err
	}
	return "", nil
}

// branchMessage returns a merge's message with those of the commits that it brought in. The merge is a task
// as a whole only if none of those could be one, as when a branch has its tests and its code in separate commits.
func (m *miner) branchMessage(ctx context.Context, merge gitrepo.Commit) (message string, whole bool, err error) {
	branch, err := m.repository.Log(ctx, merge.Parents[0]+".."+merge.Hash)
	if err != nil {
		return "", false, err
	}
	messages := []string{merge.Message}
	for _, logged := range slices.Backward(branch[1:]) {
		if len(logged.Parents) != 1 {
			return "", false, nil
		}
		changes, err := m.repository.Changes(ctx, logged.Parents[0], logged.Hash)
		if err != nil || splitChanges(m.Layout, changes).flaw() == "" {
			return "", false, err
		}
		messages = append(messages, logged.Message)
	}
	return strings.Join(messages, "\n\n"), true, nil
}

func (m *miner) project(ctx context.Context, hash string) (Project, error) {
	files, err := m.repository.Paths(ctx, hash)
	return Project{Files: files, GoImports: m.goImports, Read: func(file string) string {
		if !slices.Contains(files, file) {
			return ""
		}
		text, _ := m.repository.File(ctx, hash, file) // an unreadable commit fails later, when it is tried
		return string(text)
	}}, err
}

// flag notes what may make the prompt unfair.
func (m *miner) flag(ctx context.Context, c *commit, parts split) error {
	tests, err := m.repository.Patch(ctx, c.parent, c.Commit, parts.tests)
	if err != nil {
		return err
	}
	code, err := m.repository.Patch(ctx, c.parent, c.Commit, parts.code)
	if err != nil {
		return err
	}
	var folders []string
	for _, file := range slices.Concat(parts.code, parts.tests) {
		folders = append(folders, path.Dir(file))
	}
	names := ungivenNames(c.prompt, code, tests, parts.newCode)
	known, err := m.repository.Words(ctx, c.parent, names, folders)
	c.ThinPrompt, c.UngivenNames = isThin(c.prompt), slices.DeleteFunc(names, func(name string) bool { return slices.Contains(known, name) })
	return err
}
