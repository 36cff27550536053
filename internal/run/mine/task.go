package mine

import (
	"errors"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/goccy/go-yaml"

	"paircheck/internal/base/paths"
	"paircheck/internal/files/tree"
	"paircheck/internal/run/testrun"
	"paircheck/internal/study"
)

// draft is a candidate on its way to becoming a task.
type draft struct {
	Outcome
	// key names its record, if its commit does not.
	key string
	// start is the commit that the task starts from, and gaps say what its checkout lacks.
	start string
	gaps  []string
	// notes head its settings.
	notes, tags  []string
	unit, prompt string
	layout       Layout
	commands     Commands
	// programs are the tests that the check runs, and ownTests the commit's patch to them.
	programs []string
	ownTests string
	// shown and removed change the commit's files before the agent starts, and hidden and deleted before the check.
	shown, hidden    tree.Tree
	removed, deleted []string
	solution         []byte

	// maker is nil for a mined task.
	maker *maker
	// patient says that it was put off once.
	patient bool
	enter   func(Phase)
}

func (d *draft) drop(reason Reason, err error) {
	d.Dropped = reason
	if err != nil {
		d.Dropped, d.Detail = Unreadable, err.Error()
	}
}

const exitStatusDoubt = "the test command reports on no single test, so its exit status alone decides"

func (m *miner) settings(d *draft) ([]byte, error) {
	// Relative, so that the two folders can move together. Every task is one level below Out.
	repo, err := filepath.Rel(filepath.Join(m.Out, d.Task), m.repository.Folder)
	if err != nil {
		return nil, err
	}
	s := study.TaskForm{
		Repo: repo, Commit: d.start, Tags: append(slices.Clip(d.tags), "tests-"+string(d.Tests)), Unit: d.unit, Doubts: d.Doubts,
		CheckTimeout: m.Timeout.String(), Setup: d.commands.Setup, SetupInputs: d.commands.SetupInputs, Restore: d.layout.Restore(),
	}
	for _, file := range d.removed {
		s.Remove = append(s.Remove, paths.Literal(file))
	}
	if d.ExitStatusOnly {
		s.Tags, s.Doubts = append(s.Tags, "exit-status-only"), append(slices.Clip(s.Doubts), exitStatusDoubt)
	}
	var heading string
	for _, note := range d.notes {
		heading += "# " + strings.Join(strings.Fields(strings.ToValidUTF8(note, "\uFFFD")), " ") + "\n"
	}
	text, err := yaml.MarshalWithOptions(s, yaml.IndentSequence(true))
	return append([]byte(heading), text...), err
}

// write makes a task's folder. Its check asks only for an exit status, until the trials have shown what more to ask.
func (m *miner) write(d *draft, folder string) error {
	shown := tree.Tree{}
	maps.Copy(shown, d.shown)
	for name, text := range d.commands.Generated {
		shown.Put(name, tree.Entry{Kind: tree.File, Hash: m.contents.AddBytes([]byte(text))})
	}
	if err := os.Mkdir(folder, 0o755); err != nil {
		return err
	}
	return errors.Join(
		m.writeTree(shown, folder, "workspace"), m.writeTree(d.hidden, folder, "hidden"),
		os.WriteFile(filepath.Join(folder, "solution"), append([]byte(shebang), d.solution...), 0o755),
		m.writeTerms(d, folder, testrun.Required{ExitZero: true}),
	)
}

// writeTerms writes what is asked, and how it is judged.
func (m *miner) writeTerms(d *draft, folder string, required testrun.Required) error {
	required.Schema = testrun.Schema
	settings, settingsErr := m.settings(d)
	listed, err := json.Marshal(required, jsontext.WithIndent("  "), rawText)
	if d.commands.Recorded == "" {
		err = paths.Remove(filepath.Join(folder, testrun.RequiredFile))
	} else if err == nil {
		err = os.WriteFile(filepath.Join(folder, testrun.RequiredFile), append(listed, '\n'), 0o644)
	}
	return errors.Join(
		settingsErr, err,
		os.WriteFile(filepath.Join(folder, "task.yaml"), settings, 0o644),
		os.WriteFile(filepath.Join(folder, "prompt.md"), []byte(strings.TrimSpace(d.prompt)+"\n"), 0o644),
		os.WriteFile(filepath.Join(folder, "check"), checkScript(d.commands, d.deleted), 0o755),
	)
}

func (m *miner) writeTree(files tree.Tree, folder, below string) error {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range files.Paths() {
		entry, file := files[name], path.Join(below, name)
		err = errors.Join(err, root.MkdirAll(path.Dir(file), 0o755))
		switch entry.Kind {
		case tree.Folder:
		case tree.Link:
			err = errors.Join(err, root.Symlink(entry.Target, file))
		default:
			content, readErr := m.contents.Read(entry.Hash)
			err = errors.Join(err, readErr, root.WriteFile(file, content, map[tree.Kind]os.FileMode{tree.File: 0o644, tree.Executable: 0o755}[entry.Kind]))
		}
	}
	return err
}

// only returns those files of a tree that are named, or lie below a submodule that is.
func only(files tree.Tree, names []string) tree.Tree {
	named := map[string]bool{}
	for _, name := range names {
		named[name] = true
	}
	return files.Only(func(name string) bool {
		_, found := nearest(name, func(above string) bool { return named[above] })
		return found
	})
}
