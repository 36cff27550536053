package compare

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/goccy/go-yaml"

	"paircheck/internal/base/paths"
	"paircheck/internal/base/problem"
	"paircheck/internal/files/blob"
	"paircheck/internal/files/gitrepo"
	"paircheck/internal/study"
)

// loadOpening loads the study with the one task that the estimate needs.
func (c *Comparison) loadOpening(ctx context.Context) (err error) {
	folder := c.folder("opening")
	if err := c.writeOpening(folder); err != nil {
		return problem.At(problem.Pos{File: c.options.Out}, "cannot be written: "+err.Error(), "choose another --out")
	}
	c.studyFile = filepath.Join(folder, study.FileName)
	if err := c.findInBase(ctx); err != nil {
		return err
	}
	commits := c.commits
	commits.Tasks = folder
	c.opening, err = commits.Load(c.studyFile)
	return err
}

// writeOpening writes a study that says nothing, and a task that only starts the agent in the base's files.
func (c *Comparison) writeOpening(folder string) error {
	task := filepath.Join(folder, "the base's files")
	settings, err := yaml.MarshalWithOptions(study.TaskForm{Repo: c.repository.Folder, Commit: c.Base}, yaml.JSON())
	return errors.Join(err,
		os.MkdirAll(task, 0o755),
		os.WriteFile(filepath.Join(folder, study.FileName), []byte("version: 1\n"), 0o644),
		os.WriteFile(filepath.Join(task, "task.yaml"), settings, 0o644),
		os.WriteFile(filepath.Join(task, "prompt.md"), []byte("Run `echo ok`.\n"), 0o644),
		os.WriteFile(filepath.Join(task, "check"), []byte("#!/bin/sh\nexit 1\n"), 0o755),
	)
}

// findInBase looks for the study and the tasks in a copy of the base commit, where the head cannot have changed them.
func (c *Comparison) findInBase(ctx context.Context) error {
	if c.options.Study == "" && c.options.Tasks == "" {
		return nil
	}
	if err := c.copyBase(ctx); err != nil {
		return fmt.Errorf("cannot copy the base commit: %w", err)
	}
	var problems problem.List
	find := func(what, given, otherwise string) string {
		if given == "" {
			return otherwise
		}
		found := filepath.Join(c.folder("base"), given)
		if !filepath.IsLocal(given) || !paths.Exists(found) || !paths.Within(paths.Real(found), c.folder("base")) {
			problems.Add(problem.New(fmt.Sprintf("the base commit has no %s at %q", what, given),
				"give a path from the top of the repository, and merge it first: a change cannot bring its own rules"))
		}
		return found
	}
	c.studyFile, c.commits.Tasks = find("study", c.options.Study, c.studyFile), find("tasks", c.options.Tasks, "")
	return problems.Err()
}

// copyBase writes the base's files. To git the copy is the repository itself, so a task's `repo: ../..` still finds its commit.
func (c *Comparison) copyBase(ctx context.Context) error {
	gitFolder, err := c.repository.GitFolder(ctx)
	if err != nil {
		return err
	}
	var batch blob.Batch
	source, err := gitrepo.Open(ctx, c.repository.Folder, &batch)
	if err != nil {
		return err
	}
	defer source.Close()
	files, err := source.Subtree(ctx, c.Base, gitrepo.Everything)
	if err != nil {
		return err
	}
	store, folder := blob.Store{Dir: paths.NewScratchIn(c.options.Out)}, c.folder("base")
	defer func() { _ = paths.Remove(store.Dir) }()
	if err := errors.Join(os.MkdirAll(folder, 0o755), batch.Save(store)); err != nil {
		return err
	}
	return errors.Join(files.Write(folder, store), os.WriteFile(filepath.Join(folder, ".git"), []byte("gitdir: "+gitFolder+"\n"), 0o644))
}
