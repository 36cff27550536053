package gitrepo

import (
	"context"
	"errors"
	"os/exec"
	"slices"
	"strings"
)

// Repository reads a repository's history. It uses no command that writes, or whose output depends on the user's settings.
type Repository struct {
	// Folder is the top of the working tree, or a bare repository.
	Folder string
}

func Find(ctx context.Context, folder string) (Repository, error) {
	top, err := output(command(ctx, folder, "rev-parse", "--show-toplevel"))
	if err != nil {
		top, err = output(command(ctx, folder, "rev-parse", "--absolute-git-dir"))
	}
	return Repository{strings.TrimSuffix(string(top), "\n")}, err
}

// GitFolder returns the folder that holds the repository's own records.
func (r Repository) GitFolder(ctx context.Context) (string, error) {
	folder, err := output(command(ctx, r.Folder, "rev-parse", "--absolute-git-dir"))
	return strings.TrimSuffix(string(folder), "\n"), err
}

// Resolve returns the hash of the commit that a ref names.
func (r Repository) Resolve(ctx context.Context, ref string) (string, error) {
	hash, err := output(command(ctx, r.Folder, "rev-parse", "--verify", "--end-of-options", ref+"^{commit}"))
	return strings.TrimSpace(string(hash)), err
}

type Commit struct {
	Hash    string
	Parents []string
	// People holds the names of its author and committer.
	People  []string
	Message string
}

// Log returns the commits in a range such as HEAD or v1..v2: the newest first, and none before its children.
func (r Repository) Log(ctx context.Context, revisions string) ([]Commit, error) {
	listing, err := output(command(ctx, r.Folder, "rev-list", "--date-order", "--encoding=UTF-8",
		"--format=%x00%H%x00%P%x00%an%x00%cn%x00%B%x00", "--end-of-options", revisions, "--"))
	var commits []Commit
	for fields := range slices.Chunk(strings.Split(string(listing), "\x00"), 6) {
		if len(fields) == 6 { // the first is git's own heading
			commits = append(commits, Commit{Hash: fields[1], Parents: strings.Fields(fields[2]), People: fields[3:5], Message: fields[5]})
		}
	}
	return commits, err
}

// Change is what became of one path. A rename is a deletion and an addition.
type Change struct {
	Path           string
	Added, Deleted bool
	// Submodule says that the path is one before or after, and so stands for all that is below it.
	Submodule bool
	// Content is the same for the same change in any commit.
	Content string
}

// Changes compares two commits. A changed submodule is one path.
func (r Repository) Changes(ctx context.Context, from, to string) ([]Change, error) {
	listing, err := output(command(ctx, r.Folder, "diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", from, to, "--"))
	var changes []Change
	for pair := range slices.Chunk(strings.Split(string(listing), "\x00"), 2) {
		if len(pair) == 2 {
			modes := strings.Fields(strings.TrimPrefix(pair[0], ":"))[:2]
			changes = append(changes, Change{
				Path: pair[1], Added: strings.HasSuffix(pair[0], "A"), Deleted: strings.HasSuffix(pair[0], "D"),
				Submodule: slices.Contains(modes, submoduleMode), Content: pair[0],
			})
		}
	}
	return changes, err
}

// Patch compares some paths as git stores them, without submodules. Source.Patch is the one to apply to a checkout.
func (r Repository) Patch(ctx context.Context, from, to string, paths []string) ([]byte, error) {
	if len(paths) == 0 {
		return nil, nil // to git, no path is every path
	}
	args := slices.Concat([]string{"--literal-pathspecs", "diff-tree", "-r", "--ignore-submodules=all"}, patchOptions, []string{from, to, "--"}, paths)
	return output(command(ctx, r.Folder, args...))
}

func (r Repository) Paths(ctx context.Context, commit string) ([]string, error) {
	listing, err := output(command(ctx, r.Folder, "ls-tree", "-r", "-z", "--name-only", "--full-tree", commit))
	return strings.FieldsFunc(string(listing), func(c rune) bool { return c == 0 }), err
}

func (r Repository) File(ctx context.Context, commit, path string) ([]byte, error) {
	return output(command(ctx, r.Folder, "cat-file", "blob", commit+":"+path))
}

// Lines returns the distinct lines that match a regular expression, in those files of a commit that match a pattern.
func (r Repository) Lines(ctx context.Context, commit, expression, files string) ([]string, error) {
	git := command(ctx, r.Folder, "grep", "-E", "-I", "-h", "--no-color", "--no-line-number", "--no-column", "--no-recurse-submodules", "-e", expression, commit, "--", files)
	found, err := output(git)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		return nil, nil
	}
	return slices.Compact(slices.Sorted(strings.FieldsFuncSeq(string(found), func(c rune) bool { return c == '\n' }))), err
}
