package gitrepo

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"paircheck/internal/base/paths"
)

// Checkouts returns every folder that shares the history of a repository or of its submodules: their worktrees,
// git folders and Git LFS objects. It returns none if git cannot say.
func Checkouts(ctx context.Context, folder string) []string {
	top := &store{folder: folder}
	found := findModules(ctx, top)
	if top.common == "" {
		return nil
	}
	folders := found.worktrees
	for _, objects := range append(found.stores, top) {
		for _, extra := range []string{objects.common, objects.lfsFolder(ctx)} {
			if paths.IsFolder(extra) {
				folders = append(folders, extra)
			}
		}
	}
	var outermost []string
	slices.Sort(folders)
	for _, folder := range folders {
		if !slices.ContainsFunc(outermost, func(outer string) bool { return paths.Within(paths.Real(folder), paths.Real(outer)) }) {
			outermost = append(outermost, folder)
		}
	}
	return outermost
}

func (s *store) worktrees(ctx context.Context) (folders []string) {
	listing, _ := output(s.command(ctx, "worktree", "list", "--porcelain"))
	for line := range strings.Lines(string(listing)) {
		if checkout, ok := strings.CutPrefix(line, "worktree "); ok {
			folders = append(folders, strings.TrimSuffix(checkout, "\n"))
		}
	}
	return folders
}

// search finds the git folders of submodules. It passes over what cannot be read.
type search struct {
	seen      map[string]bool
	stores    []*store
	worktrees []string
}

func findModules(ctx context.Context, top *store) search {
	found := search{seen: map[string]bool{}}
	common, err := top.commonFolder(ctx)
	if err == nil {
		found.seen[paths.Real(common)] = true
		found.below(ctx, top, 0)
	}
	return found
}

// below looks where a repository keeps its submodules: in its git folder, in those of its worktrees, and in place.
func (s *search) below(ctx context.Context, objects *store, depth int) {
	gitFolders := []string{objects.common}
	linked, _ := os.ReadDir(filepath.Join(objects.common, "worktrees"))
	for _, worktree := range linked {
		gitFolders = append(gitFolders, filepath.Join(objects.common, "worktrees", worktree.Name()))
	}
	for _, gitFolder := range gitFolders {
		// A submodule's name may hold slashes.
		_ = filepath.WalkDir(paths.Real(filepath.Join(gitFolder, "modules")), func(name string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() && paths.Exists(filepath.Join(name, "HEAD")) && paths.IsFolder(filepath.Join(name, "objects")) {
				s.add(ctx, name, depth+1)
				return fs.SkipDir
			}
			return nil
		})
	}
	for _, worktree := range objects.worktrees(ctx) {
		s.worktrees = append(s.worktrees, worktree)
		s.inPlace(ctx, worktree, depth)
	}
}

// inPlace looks at the submodules that a working tree has now.
func (s *search) inPlace(ctx context.Context, worktree string, depth int) {
	if !paths.Exists(filepath.Join(worktree, ".gitmodules")) {
		return
	}
	listing, _ := output(command(ctx, worktree, "config", "--file", ".gitmodules", "-z", "--get-regexp", `^submodule\..*\.path$`))
	for setting := range strings.SplitSeq(string(listing), "\x00") {
		if _, name, _ := strings.Cut(setting, "\n"); filepath.IsLocal(name) && filepath.Clean(name) != "." {
			s.checkout(ctx, filepath.Join(worktree, name), depth+1)
		}
	}
}

func (s *search) checkout(ctx context.Context, folder string, depth int) {
	if depth > maxDepth || !paths.Exists(filepath.Join(folder, ".git")) {
		return
	}
	common, err := (&store{folder: folder}).commonFolder(ctx)
	if err == nil {
		s.add(ctx, common, depth)
		// Git does not list the working tree of a git folder that lies elsewhere.
		if !slices.Contains(s.worktrees, folder) {
			s.worktrees = append(s.worktrees, folder)
			s.inPlace(ctx, folder, depth)
		}
	}
}

func (s *search) add(ctx context.Context, gitFolder string, depth int) {
	gitFolder = paths.Real(gitFolder)
	if depth > maxDepth || s.seen[gitFolder] {
		return
	}
	objects := storeAt(gitFolder)
	s.seen[gitFolder], s.stores = true, append(s.stores, objects)
	s.below(ctx, objects, depth)
}
