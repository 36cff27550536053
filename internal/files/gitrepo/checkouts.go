package gitrepo

import (
	"context"
	"strings"
)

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
