package gitrepo

import (
	"bytes"
	"context"
	"io"
	"sync"

	"paircheck/internal/files/blob"
	"paircheck/internal/files/tree"
)

// Source reads commits from a repository without changing it. Files that commits share are hashed once.
type Source struct {
	top   *store
	batch *blob.Batch
	// start opens a submodule's store under the context of Open, since it is read until the batch is saved.
	start func(*store) error

	mutex sync.Mutex
	known map[version]outcome
	// attributes holds each path's attributes under each set of .gitattributes files.
	attributes map[string]map[string]attributes
	submodules map[string]submodule
	// modules and lfsFolders are nil until they are needed.
	modules    []*store
	lfsFolders []string
	converted  spool
}

// version is all that decides what a checkout makes of a path.
type version struct {
	mode, object string
	attributes   attributes
}

// outcome is a path in a checkout. If it has a gap, the entry is what git stores.
type outcome struct {
	entry tree.Entry
	gap   cause
}

// Open starts reading a repository into batch. It must stay open until the batch is saved.
func Open(ctx context.Context, folder string, batch *blob.Batch) (*Source, error) {
	source := &Source{
		top: &store{folder: folder}, batch: batch, start: func(s *store) error { return s.open(ctx) },
		known: map[version]outcome{}, attributes: map[string]map[string]attributes{}, submodules: map[string]submodule{},
	}
	return source, source.top.open(ctx)
}

func (s *Source) Close() {
	s.top.close()
	for _, module := range s.modules {
		module.close()
	}
	s.converted.close()
}

// Everything keeps every path.
func Everything(string) bool { return true }

// Subtree returns the paths that keep accepts of a checkout of a commit: with its submodules and Git LFS files, and converted
// as its .gitattributes ask. What the repository lacks stays as git stores it, an empty folder or a pointer.
func (s *Source) Subtree(ctx context.Context, commit string, keep func(name string) bool) (tree.Tree, error) {
	return s.Checkout(ctx, commit, keep, Gaps{})
}

// Checkout is Subtree, and adds what is lacking to gaps.
func (s *Source) Checkout(ctx context.Context, commit string, keep func(name string) bool, gaps Gaps) (tree.Tree, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	listing, err := s.top.list(ctx, commit)
	if err != nil {
		return nil, err
	}
	return s.checkOut(ctx, place{store: s.top, keep: keep, gaps: gaps}, listing)
}

// Stored is Subtree as git stores it: nothing is converted, and a submodule is an empty folder.
func (s *Source) Stored(ctx context.Context, commit string, keep func(name string) bool) (tree.Tree, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	listing, err := s.top.list(ctx, commit)
	if err != nil {
		return nil, err
	}
	files := tree.Tree{}
	for _, file := range listing {
		if !keep(file.name) {
			continue
		}
		made, err := s.outcome(ctx, s.top, file, attributes{})
		if err != nil {
			return nil, err
		}
		files.Put(file.name, made.entry)
	}
	return files, nil
}

// place is the repository or one of its submodules, in a checkout.
type place struct {
	store *store
	// prefix is a submodule's path with a slash, and depth the number of repositories above it.
	prefix string
	depth  int
	keep   func(name string) bool
	gaps   Gaps
}

// checkOut returns the files of one place, by their paths within it.
func (s *Source) checkOut(ctx context.Context, at place, listing []listed) (tree.Tree, error) {
	files := tree.Tree{}
	var kept, rules []listed
	for _, file := range listing {
		if file.isFile() && isRules(file.name) {
			rules = append(rules, file)
		}
		if at.keep(at.prefix + file.name) {
			kept = append(kept, file)
		}
		if file.mode != submoduleMode {
			continue
		}
		inner, err := s.checkOutSubmodule(ctx, at, file)
		if err != nil {
			return nil, err
		}
		if len(inner) > 0 {
			files.Graft(file.name, inner)
		}
	}
	attributesOf, err := s.applyRules(ctx, at.store, rules, kept)
	if err != nil {
		return nil, err
	}
	for _, file := range kept {
		made, err := s.outcome(ctx, at.store, file, attributesOf[file.name])
		if err != nil {
			return nil, err
		}
		if made.gap == noLFSObject && at.depth > 0 {
			made.gap = noLFSObjectInSubmodule
		}
		at.gaps.add(made.gap, at.prefix+file.name)
		files.Put(file.name, made.entry)
	}
	return files, nil
}

// outcome reads a path, unless it is known. Those that git converts are known by now.
func (s *Source) outcome(ctx context.Context, objects *store, file listed, asked attributes) (made outcome, err error) {
	if !file.isFile() {
		asked = attributes{}
	}
	key := version{file.mode, file.object, asked}
	if made, ok := s.known[key]; ok {
		return made, nil
	}
	switch {
	case file.mode == submoduleMode:
		made.entry.Kind = tree.Folder
	case file.mode == linkMode:
		var target []byte
		target, err = objects.read(file.object)
		made.entry = tree.Entry{Kind: tree.Link, Target: string(target)}
	case asked.filter == "lfs":
		made, err = s.fromLFS(ctx, objects, file)
	default:
		made.entry, err = s.addStored(objects, file)
		if asked.filter != "" {
			made.gap = customFilter
		}
	}
	if err == nil {
		s.known[key] = made
	}
	return made, err
}

func (s *Source) addStored(objects *store, file listed) (tree.Entry, error) {
	return addFile(s.batch, file, func() (io.ReadCloser, error) {
		content, err := objects.read(file.object)
		return io.NopCloser(bytes.NewReader(content)), err
	})
}

func addFile(batch *blob.Batch, file listed, open func() (io.ReadCloser, error)) (entry tree.Entry, err error) {
	entry.Kind = tree.File
	if file.mode == executableMode {
		entry.Kind = tree.Executable
	}
	entry.Hash, entry.Size, err = batch.Add(blob.Source{Name: file.name, Open: open})
	return entry, err
}
