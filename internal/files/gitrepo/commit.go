package gitrepo

import (
	"context"
	"os"
	"path/filepath"
)

// This is all of a workspace's git configuration, so that none of the user's applies.
const config = `[core]
	repositoryformatversion = 0
	filemode = true
	protectNTFS = false
[user]
	name = agent
	email = agent@localhost
[gc]
	auto = 0
[maintenance]
	auto = false
`

// CommitAll makes folder a repository with one commit, which depends on nothing but the files.
// It holds ignored files too, or an agent's `git clean` would delete part of its task or arm.
func CommitAll(ctx context.Context, folder string) error {
	if err := create(folder, config); err != nil {
		return err
	}
	git := isolated{folder: folder}
	if err := git.addAll(ctx); err != nil {
		return err
	}
	_, err := git.run(ctx, "", "commit", "--quiet", "--allow-empty", "--message", "Initial commit")
	return err
}

// create makes folder an empty repository.
func create(folder, settings string) error {
	dotGit := filepath.Join(folder, ".git")
	for _, name := range []string{"objects", "refs/heads", "hooks"} {
		if err := os.MkdirAll(filepath.Join(dotGit, name), 0o755); err != nil {
			return err
		}
	}
	for name, content := range map[string]string{"HEAD": "ref: refs/heads/main\n", "config": settings} {
		if err := os.WriteFile(filepath.Join(dotGit, name), []byte(content), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// addAll stages the whole working tree, so that a checkout gives the same bytes back.
func (g isolated) addAll(ctx context.Context) error {
	if err := g.exemptFromRules(ctx); err != nil {
		return err
	}
	// The threshold streams every file into one pack, rather than into a file each.
	_, err := g.run(ctx, "", append([]string{"-c", "core.bigFileThreshold=0", "-c", "pack.compression=1", "add", "--all", "--force"}, allPaths...)...)
	return err
}

// allPaths leaves out the name that git refuses, in any case.
var allPaths = []string{"--", ".", ":(exclude,icase,glob)**/.git", ":(exclude,icase,glob)**/.git/**"}

// CopyCommit is a faster CommitAll. It copies the .git that CommitAll made of the same files in another folder.
func CopyCommit(ctx context.Context, from, folder string) error {
	if err := os.CopyFS(filepath.Join(folder, ".git"), os.DirFS(filepath.Join(from, ".git"))); err != nil {
		return err
	}
	// The index describes other copies, and some commands, such as `git apply --index`, take that for a change.
	_, err := isolated{folder: folder}.run(ctx, "", "update-index", "-q", "--refresh")
	return err
}
