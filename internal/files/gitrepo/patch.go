package gitrepo

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"

	"paircheck/internal/files/tree"
)

// maxPatchedBytes bounds the files that a patch changes, before and after, since a patch is held in memory.
const maxPatchedBytes = 256 << 20

// ErrTooLarge says that the files to patch come to more than a patch can hold.
var ErrTooLarge = errors.New("the changed files are too large for a patch")

// patchOptions gives whole hashes, which also tell a solution from one that the first release mined.
var patchOptions = []string{"--patch", "--binary", "--full-index", "--find-renames", "--no-ext-diff", "--no-textconv"}

// Patch returns what `git apply` needs in a workspace of one commit to give some paths as they are in a checkout
// of another. The path of a submodule stands for all that is in it.
//
// `git apply` converts what it reads and writes, so the patch is made in a small workspace with the same rules.
func (s *Source) Patch(ctx context.Context, from, to string, paths []string) ([]byte, error) {
	before, after, err := s.sides(ctx, from, to, paths)
	if err != nil || len(tree.Differences(before, after)) == 0 {
		return nil, err
	}
	folder, err := os.MkdirTemp("", temporaryPattern)
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	if err := s.change(folder, nil, before); err != nil {
		return nil, err
	}
	if err := CommitAll(ctx, folder); err != nil {
		return nil, err
	}
	// The other files are staged under the old rules, which are those that `git apply` finds.
	git := isolated{folder: folder}
	between := before.Only(isRules).Overlay(after.Without(isRules))
	if err := s.change(folder, before, between); err != nil {
		return nil, err
	}
	if err := git.addAll(ctx); err != nil {
		return nil, err
	}
	diff := slices.Concat([]string{"diff-index", "--cached"}, patchOptions)
	files, err := git.run(ctx, "", append(diff, "HEAD", "--", ":(exclude,glob)**/.gitattributes")...)
	if err != nil || len(tree.Differences(before.Only(isRules), after.Only(isRules))) == 0 {
		return files, err
	}
	if err := s.change(folder, between, after); err != nil {
		return nil, err
	}
	if err := git.addAll(ctx); err != nil {
		return nil, err
	}
	// Changed rules come first, or they would be missing while the files are written. New ones come last, so as not to apply.
	changedRules, changedErr := git.run(ctx, "", append(diff, "--no-renames", "--diff-filter=a", "HEAD", "--", ":(glob)**/.gitattributes")...)
	newRules, newErr := git.run(ctx, "", append(diff, "--no-renames", "--diff-filter=A", "HEAD", "--", ":(glob)**/.gitattributes")...)
	return slices.Concat(changedRules, files, newRules), errors.Join(changedErr, newErr)
}

// sides returns what differs among the paths in two checkouts, each with the first one's other .gitattributes.
func (s *Source) sides(ctx context.Context, from, to string, paths []string) (before, after tree.Tree, err error) {
	named := map[string]bool{}
	for _, name := range paths {
		named[name] = true
	}
	wanted := func(name string) bool {
		for name != "." && name != "/" && !named[name] {
			name = path.Dir(name)
		}
		return named[name]
	}
	before, beforeErr := s.Subtree(ctx, from, func(name string) bool { return wanted(name) || isRules(name) })
	after, afterErr := s.Subtree(ctx, to, wanted)
	if err := errors.Join(beforeErr, afterErr); err != nil {
		return nil, nil, err
	}
	after = before.Only(func(name string) bool { return isRules(name) && !wanted(name) }).Overlay(after)
	var size int64
	matters := map[string]bool{}
	for _, name := range tree.Differences(before, after) {
		matters[name], size = true, size+before[name].Size+after[name].Size
	}
	if size > maxPatchedBytes {
		return nil, nil, ErrTooLarge
	}
	keep := func(name string) bool { return matters[name] || isRules(name) }
	return before.Only(keep), after.Only(keep), nil
}

// change takes a folder from one tree to another.
func (s *Source) change(folder string, before, after tree.Tree) error {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	names := tree.Differences(before, after)
	for _, name := range slices.Backward(names) {
		if before[name].Kind == "" {
			continue
		}
		if err := root.RemoveAll(name); err != nil {
			return err
		}
	}
	for _, name := range names {
		switch entry := after[name]; entry.Kind {
		case tree.Folder:
			err = root.MkdirAll(name, 0o755)
		case tree.Link:
			err = root.Symlink(entry.Target, name)
		case tree.File:
			err = s.write(root, name, entry, 0o644)
		case tree.Executable:
			err = s.write(root, name, entry, 0o755)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Source) write(root *os.Root, name string, entry tree.Entry, mode fs.FileMode) error {
	content, err := s.batch.Open(entry.Hash)
	if err != nil {
		return err
	}
	defer content.Close()
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
