// Package gitrepo is everything that paircheck asks of git.
package gitrepo

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
)

// command returns git for a folder. Variables such as GIT_DIR, which a git hook sets, would aim it elsewhere.
func command(ctx context.Context, folder string, args ...string) *exec.Cmd {
	git := exec.CommandContext(ctx, "git", args...)
	git.Dir = folder
	git.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "GIT_") })
	// A partial clone would otherwise fetch what it lacks, and so be changed by being read.
	git.Env = append(git.Env, "GIT_NO_LAZY_FETCH=1")
	// In its own process group, git does not get the terminal's Ctrl-C.
	git.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return git
}

func output(git *exec.Cmd) ([]byte, error) {
	var stderr bytes.Buffer
	git.Stderr = &stderr
	stdout, err := git.Output()
	if err != nil {
		return nil, fmt.Errorf("git: %s (%w)", strings.TrimSpace(stderr.String()), err)
	}
	return stdout, nil
}

// Installed reports whether git runs. On macOS, being on PATH does not show that.
func Installed(ctx context.Context) bool { return command(ctx, "", "--version").Run() == nil }

// Checkouts returns every folder that shares a repository's history: its main one and its worktrees.
// It returns none if git cannot say.
func Checkouts(ctx context.Context, folder string) (folders []string) {
	listing, _ := output(command(ctx, folder, "worktree", "list", "--porcelain"))
	for line := range strings.Lines(string(listing)) {
		if checkout, ok := strings.CutPrefix(line, "worktree "); ok {
			folders = append(folders, strings.TrimSuffix(checkout, "\n"))
		}
	}
	return folders
}
