package mine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"

	"paircheck/internal/base/paths"
	"paircheck/internal/files/blob"
	"paircheck/internal/files/gitrepo"
	"paircheck/internal/files/tree"
	"paircheck/internal/study"
)

func (m *miner) settings(c commit) ([]byte, error) {
	// Relative, so that the two folders can move together. Every task is one level below Out.
	repo, err := filepath.Rel(filepath.Join(m.Out, c.Task), m.repository.Folder)
	if err != nil {
		return nil, err
	}
	s := study.TaskForm{
		Repo: repo, Commit: c.parent, Tags: []string{"mined"}, CheckTimeout: m.Timeout.String(),
		Setup: c.commands.Setup, SetupInputs: c.commands.SetupInputs, Restore: c.layout.Restore(),
	}
	heading := fmt.Sprintf("# Mined from commit %s.\n", c.Commit)
	if c.ThinPrompt {
		s.Tags, heading = append(s.Tags, "thin-prompt"), heading+"# The prompt may be too short to say what is wanted.\n"
	}
	if len(c.UngivenNames) > 0 {
		s.Tags = append(s.Tags, "ungiven-names")
		heading += "# The tests need names that the prompt never gives: " + strings.Join(c.UngivenNames, ", ") + ".\n"
	}
	text, err := yaml.MarshalWithOptions(s, yaml.IndentSequence(true))
	return append([]byte(heading), text...), err
}

// write makes a task's folder.
func (m *miner) write(ctx context.Context, c commit, folder string) error {
	text, err := m.settings(c)
	if err != nil {
		return err
	}
	if err := os.Mkdir(folder, 0o755); err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(filepath.Join(folder, "task.yaml"), text, 0o644),
		os.WriteFile(filepath.Join(folder, "prompt.md"), []byte(c.prompt+"\n"), 0o644),
		os.WriteFile(filepath.Join(folder, "check"), Check(c.commands, c.deleted), 0o755),
		os.WriteFile(filepath.Join(folder, "solution"), Solution(c.solution), 0o755),
		m.writeHidden(ctx, c, folder),
	)
}

func (m *miner) writeHidden(ctx context.Context, c commit, folder string) error {
	var all, wanted blob.Batch
	source, err := gitrepo.Open(ctx, m.repository.Folder, &all)
	if err != nil {
		return err
	}
	defer source.Close()
	files, err := source.Tree(ctx, c.Commit)
	if err != nil {
		return err
	}
	hidden := tree.Tree{}
	for name, entry := range files {
		if !slices.Contains(c.hidden, name) {
			continue
		}
		hidden.Put(name, entry)
		if entry.Hash != "" {
			content, err := all.Read(entry.Hash)
			if err != nil {
				return err
			}
			wanted.AddBytes(content)
		}
	}
	store := blob.Store{Dir: filepath.Join(folder, ".blobs")}
	if err := wanted.Save(store); err != nil {
		return err
	}
	return errors.Join(hidden.Write(filepath.Join(folder, "hidden"), store), paths.Remove(store.Dir))
}
