package gitrepo

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"paircheck/internal/files/tree"
)

// maxDepth bounds submodules within submodules.
const maxDepth = 8

// submodule is a commit of one. Its store is nil if none has the commit.
type submodule struct {
	store   *store
	listing []listed
}

// checkOutSubmodule returns no files for one that cannot be had, and notes why.
func (s *Source) checkOutSubmodule(ctx context.Context, outer place, link listed) (tree.Tree, error) {
	name := outer.prefix + link.name
	if outer.depth == maxDepth {
		outer.gaps.add(deepSubmodule, name)
		return tree.Tree{}, nil
	}
	found, known := s.submodules[link.object]
	if !known {
		found = s.findSubmodule(ctx, name, link.object)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	s.submodules[link.object] = found
	if found.store == nil {
		outer.gaps.add(noSubmodule, name)
		return tree.Tree{}, nil
	}
	if err := s.start(found.store); err != nil {
		return nil, err
	}
	inner := place{store: found.store, prefix: name + "/", depth: outer.depth + 1, keep: outer.keep, gaps: outer.gaps}
	files, err := s.checkOut(ctx, inner, found.listing)
	if err != nil {
		outer.gaps.add(brokenSubmodule, name)
	}
	return files, ctx.Err()
}

// findSubmodule goes by the commit and not by the name, which may have changed since.
func (s *Source) findSubmodule(ctx context.Context, name, commit string) submodule {
	known := s.moduleStores(ctx)
	var likely, others []*store
	for _, objects := range known {
		if strings.HasSuffix(strings.TrimSuffix(objects.folder, "/.git"), "/"+filepath.Base(name)) {
			likely = append(likely, objects)
		} else {
			others = append(others, objects)
		}
	}
	if found := firstWith(ctx, commit, slices.Concat(likely, others)); found.store != nil {
		return found
	}
	// A submodule that was removed may have been left where it was.
	search := search{seen: map[string]bool{}}
	for _, objects := range known {
		search.seen[objects.folder] = true
	}
	for _, checkout := range s.top.worktrees(ctx) {
		search.checkout(ctx, filepath.Join(checkout, name), 1)
	}
	s.modules, s.lfsFolders = append(s.modules, search.stores...), nil
	return firstWith(ctx, commit, search.stores)
}

func firstWith(ctx context.Context, commit string, stores []*store) submodule {
	for _, objects := range stores {
		listing, err := objects.list(ctx, commit)
		if err == nil {
			return submodule{objects, listing}
		}
	}
	return submodule{}
}

func (s *Source) moduleStores(ctx context.Context) []*store {
	if s.modules == nil {
		s.modules = append([]*store{}, findModules(ctx, s.top).stores...)
	}
	return s.modules
}
