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
	dotGit := filepath.Join(folder, ".git")
	for _, name := range []string{"objects", "refs/heads", "hooks"} {
		if err := os.MkdirAll(filepath.Join(dotGit, name), 0o755); err != nil {
			return err
		}
	}
	for name, content := range map[string]string{"HEAD": "ref: refs/heads/main\n", "config": config} {
		if err := os.WriteFile(filepath.Join(dotGit, name), []byte(content), 0o644); err != nil {
			return err
		}
	}
	for _, args := range [][]string{
		// The threshold streams every file into one pack, rather than into a file each.
		{"-c", "core.bigFileThreshold=0", "-c", "pack.compression=1", "-c", "core.fsync=none", "add", "--all", "--force", "--", ".",
			// git refuses such names, in any case.
			":(exclude,icase,glob)**/.git", ":(exclude,icase,glob)**/.git/**"},
		{"-c", "core.fsync=none", "commit", "--quiet", "--allow-empty", "--message", "Initial commit"},
	} {
		if err := runIn(ctx, folder, args...); err != nil {
			return err
		}
	}
	return nil
}

// CopyCommit is a faster CommitAll. It copies the .git that CommitAll made of the same files in another folder.
func CopyCommit(ctx context.Context, from, folder string) error {
	if err := os.CopyFS(filepath.Join(folder, ".git"), os.DirFS(filepath.Join(from, ".git"))); err != nil {
		return err
	}
	// The index describes other copies, and some commands, such as `git apply --index`, take that for a change.
	return runIn(ctx, folder, "-c", "core.fsync=none", "update-index", "-q", "--refresh")
}

func runIn(ctx context.Context, workspace string, args ...string) error {
	git := command(ctx, workspace, args...)
	git.Env = []string{
		"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1", "GIT_DIR=" + filepath.Join(workspace, ".git"),
		"GIT_AUTHOR_DATE=2020-01-01T12:00:00Z", "GIT_COMMITTER_DATE=2020-01-01T12:00:00Z",
	}
	_, err := output(git)
	return err
}
