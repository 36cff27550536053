package freeze

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"paircheck/internal/base/digest"
	"paircheck/internal/base/label"
	"paircheck/internal/base/paths"
	"paircheck/internal/base/problem"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/files/blob"
	"paircheck/internal/files/gitrepo"
	"paircheck/internal/files/tree"
	"paircheck/internal/study"
)

// gitFiles takes an arm's files from a commit.
func (f *freezer) gitFiles(ctx context.Context, arm study.Arm) (digest.Hash, manifest.Ref) {
	pos, wanted := arm.Pos("files"), arm.Git
	repository, err := gitrepo.Find(ctx, wanted.Repo)
	if err != nil {
		f.problems.At(pos, fmt.Sprintf("%s is in no git repository: %v", wanted.Repo, err), "give the repository's folder as `repo`")
		return "", manifest.Ref{}
	}
	ref, err := f.resolve(ctx, repository, arm)
	if err != nil {
		f.problems.At(pos, fmt.Sprintf("%s has no commit %q: %v", repository.Folder, wanted.Ref, err),
			"check the name, and fetch it; a shallow clone may lack it, or have it only as origin/NAME")
		return "", manifest.Ref{}
	}
	source := f.repository(ctx, pos, repository.Folder)
	if source == nil {
		return "", ref
	}
	files, dangling, err := f.withDocuments(wanted.Patterns(), func(keep func(string) bool) (tree.Tree, error) {
		return source.Checkout(ctx, string(ref.Commit), keep, f.gaps)
	})
	if at := f.earlierArm(arm); at >= 0 && f.store(files) != f.Earlier.Arms[at].Files {
		stored, _, storedErr := f.withDocuments(wanted.Patterns(), func(keep func(string) bool) (tree.Tree, error) { return source.Stored(ctx, string(ref.Commit), keep) })
		if kept, same := f.earlierCheckout(f.Earlier.Arms[at].Files, files, stored); storedErr == nil && same {
			files, err, f.keptStored = kept, nil, append(f.keptStored, "arm "+strconv.Quote(arm.Name))
		}
	}
	if len(dangling) > 0 {
		f.Warnings = append(f.Warnings, fmt.Sprintf("arm %q takes links from git, but not what they lead to; add that to `paths`: %s", arm.Name, problem.Some(dangling)))
	}
	if err != nil {
		f.problems.At(pos, fmt.Sprintf("cannot read commit %s: %v", ref.Commit, err), "fetch it whole")
	}
	for _, task := range f.study.AllTasks() {
		if inside, err := filepath.Rel(paths.Real(repository.Folder), task.Dir); err == nil && files[inside].Kind == tree.Folder {
			f.problems.At(pos, fmt.Sprintf("files would expose task %q to the agent", task.Name), "narrow `paths` to what configures the agent")
			break
		}
	}
	return f.store(files), ref
}

// GitFiles returns what an arm with these paths takes from a commit, and names the links in it that lead nowhere.
// The source reads into batch.
func GitFiles(ctx context.Context, source *gitrepo.Source, batch *blob.Batch, commit string, patterns paths.Patterns) (_ tree.Tree, dangling []string, _ error) {
	f := &freezer{Frozen: &Frozen{Inputs: batch}}
	files, dangling, err := f.withDocuments(patterns, func(keep func(string) bool) (tree.Tree, error) { return source.Subtree(ctx, commit, keep) })
	return files, dangling, errors.Join(err, f.problems.Err())
}

// withDocuments returns an arm's paths at a commit, and the Markdown files that those import or link to.
// It follows nothing else, which might be the task's own code. It also names the links that lead nowhere.
func (f *freezer) withDocuments(patterns paths.Patterns, read func(keep func(name string) bool) (tree.Tree, error)) (tree.Tree, []string, error) {
	documents := map[string]bool{}
	for {
		files, err := read(func(name string) bool { return documents[name] || patterns.Covers(name) })
		known := len(documents)
		var dangling []string
		for name, entry := range files {
			target := path.Join(path.Dir(name), entry.Target)
			switch {
			case entry.Kind == tree.Link && path.Ext(target) == ".md":
				documents[target] = true
			case entry.Kind == tree.Link && files[target].Kind == "":
				dangling = append(dangling, name+" to "+entry.Target)
			case path.Ext(name) == ".md":
				text, _ := f.runnableText(entry)
				for _, document := range study.ImportedDocuments(name, text) {
					documents[document] = true
				}
			}
		}
		if err == nil && len(documents) > known {
			continue
		}
		slices.Sort(dangling)
		return files, dangling, err
	}
}

// resolve lets a run that has begun keep its commit, wherever the ref has moved since.
func (f *freezer) resolve(ctx context.Context, repository gitrepo.Repository, arm study.Arm) (manifest.Ref, error) {
	commit, err := repository.Resolve(ctx, arm.Git.Ref)
	ref := manifest.Ref{Name: digest.OfText(arm.Git.Ref), Commit: label.Of(commit)}
	at := f.earlierArm(arm)
	if at < 0 || !f.Begun || f.Earlier.Arms[at].Ref.Name != ref.Name || f.Earlier.Arms[at].Ref == ref {
		return ref, err
	}
	earlier := f.Earlier.Arms[at].Ref
	f.Warnings = append(f.Warnings, fmt.Sprintf("%s has moved since the run began, so arm %q keeps the files of commit %.12s; "+
		"to test the new ones, start a run with another --out", arm.Git.Ref, arm.Name, earlier.Commit))
	return earlier, nil
}

// warnOfDocuments finds a task's own document that an import replaces. The ref's may be a later one, which tells the answer.
func (f *freezer) warnOfDocuments(arms []frozenArm, tasks []manifest.Task) {
	for _, arm := range arms {
		if arm.source.Git.Ref == "" {
			continue
		}
		files, _ := tree.Load(f.Inputs, arm.Files) // it was just stored
		documents := slices.DeleteFunc(files.Paths(), func(name string) bool { return files[name].Hash == "" || arm.source.Git.Patterns().Covers(name) })
		var replaced []string
		for i := 0; i < len(tasks) && len(replaced) < len(documents); i++ {
			own, _ := tree.Load(f.Inputs, tasks[i].Workspace) // likewise
			for _, name := range documents {
				if own[name].Hash != "" && own[name].Hash != files[name].Hash && !slices.Contains(replaced, name) {
					replaced = append(replaced, name)
				}
			}
		}
		if len(replaced) > 0 {
			f.Warnings = append(f.Warnings, fmt.Sprintf("arm %q imports %s from its ref, in the place of a task's own; "+
				"make sure that this gives no task away, and then list it in `paths` in every arm", arm.Name, problem.Some(replaced)))
		}
	}
}

// warnOfUnusedPaths finds a misspelt path. One that only another arm's ref has is how a change adds or deletes a file.
func (f *freezer) warnOfUnusedPaths(arms []frozenArm) {
	var names, patterns []string
	for _, arm := range arms {
		if arm.source.Git.Paths != nil {
			files, _ := tree.Load(f.Inputs, arm.Files) // it was just stored
			names, patterns = append(names, files.Paths()...), append(patterns, arm.source.Git.Paths...)
		}
	}
	slices.Sort(patterns)
	unused := slices.DeleteFunc(slices.Compact(patterns), func(pattern string) bool { return slices.ContainsFunc(names, paths.Patterns{pattern}.Covers) })
	if len(unused) > 0 {
		f.Warnings = append(f.Warnings, "no arm's git ref has "+strings.Join(unused, " or ")+"; `paths` start at the top of the repository")
	}
}
