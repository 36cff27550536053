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

// output returns what git printed, even if it then failed.
func output(git *exec.Cmd) ([]byte, error) {
	var stderr bytes.Buffer
	git.Stderr = &stderr
	stdout, err := git.Output()
	if err != nil {
		return stdout, fmt.Errorf("git: %s (%w)", strings.TrimSpace(stderr.String()), err)
	}
	return stdout, nil
}

// Installed reports whether git runs. On macOS, being on PATH does not show that.
func Installed(ctx context.Context) bool { return command(ctx, "", "--version").Run() == nil }

// isolated runs git in a repository of our own making, with none of the user's or the system's settings.
type isolated struct {
	folder    string
	variables []string
}

func (g isolated) run(ctx context.Context, input string, args ...string) ([]byte, error) {
	git := command(ctx, g.folder, append([]string{"-c", "core.fsync=none"}, args...)...)
	git.Env = append([]string{
		"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1", "GIT_DIR=.git",
		"GIT_AUTHOR_DATE=2020-01-01T12:00:00Z", "GIT_COMMITTER_DATE=2020-01-01T12:00:00Z",
	}, g.variables...)
	if input != "" {
		git.Stdin = strings.NewReader(input)
	}
	return output(git)
}
