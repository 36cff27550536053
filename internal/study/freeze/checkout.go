package freeze

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"paircheck/internal/base/problem"
	"paircheck/internal/files/gitrepo"
	"paircheck/internal/files/tree"
	"paircheck/internal/files/workspace"
	"paircheck/internal/study"
)

// checkout returns the files of a task's commit, changed as the task says.
func (f *freezer) checkout(ctx context.Context, task study.Task, own tree.Tree) tree.Tree {
	source := f.repository(ctx, task.PosOf("repo"), task.Repo)
	if source == nil {
		return nil
	}
	start := func(files tree.Tree) tree.Tree { return workspace.Start(files, own, task.Remove.Covers) }
	var files tree.Tree
	var err error
	if patch := firstReleasePatch(task); patch != nil {
		files, err = f.asFirstMined(ctx, source, task.Commit, patch)
	} else {
		files, err = source.Checkout(ctx, task.Commit, gitrepo.Everything, f.gaps)
	}
	started := start(files)
	if earlier := f.earlierTask(task).Workspace; earlier != "" && f.store(started) != earlier {
		stored, storedErr := source.Stored(ctx, task.Commit, gitrepo.Everything)
		if kept, same := f.earlierCheckout(earlier, started, start(stored)); storedErr == nil && same {
			started, err, f.keptStored = kept, nil, append(f.keptStored, task.Name)
		}
	}
	if err != nil {
		f.problems.At(task.PosOf("commit"), fmt.Sprintf("cannot read commit %s: %v", task.Commit, err),
			"check `repo` and `commit`, and fetch the commit if it is missing")
	}
	if inside, err := filepath.Rel(task.Repo, task.Dir); err == nil && files[inside].Kind == tree.Folder {
		f.problems.At(task.PosOf("commit"), "this commit holds the task's own folder, so the agent would see the check",
			"start from a commit without it, or keep tasks outside the repository")
	}
	return started
}

// repository opens each one once. It returns nil if that fails.
func (f *freezer) repository(ctx context.Context, pos problem.Pos, folder string) *gitrepo.Source {
	if f.repositories[folder] == nil {
		opened, err := gitrepo.Open(ctx, folder, f.Inputs)
		if err != nil {
			f.problems.At(pos, "cannot read the repository: "+err.Error(), "install git")
			return nil
		}
		f.repositories[folder] = opened
	}
	return f.repositories[folder]
}

// warnOfCheckouts only warns, since many tests do not need what is missing.
func (f *freezer) warnOfCheckouts() {
	if len(f.keptStored) > 0 {
		f.Warnings = append(f.Warnings, "this run began with some files as git stores them, without submodules, Git LFS content or what .gitattributes asks for, "+
			"and goes on so; for a full checkout, start a run with another --out: "+problem.Some(f.keptStored))
	}
	if gaps := f.gaps.Sentences(); len(gaps) > 0 {
		f.Warnings = append(f.Warnings, "some files are not as in a real checkout: "+strings.Join(gaps, ". Also, "))
	}
}
