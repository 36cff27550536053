package freeze

import (
	"bytes"
	"context"
	"encoding/base64"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"paircheck/internal/base/lazy"
	"paircheck/internal/files/gitrepo"
	"paircheck/internal/files/tree"
	"paircheck/internal/study"
)

// This file keeps sound the tasks that the first release mined.

var (
	firstSolution = lazy.Regexp(`(?s)^#!/bin/sh\n(base64 -d|git apply --whitespace=nowarn) <<'END OF PATCH'[^\n]*\n(.*)END OF PATCH\n$`)
	// shortHashes is in no patch that a later release makes.
	shortHashes = lazy.Regexp(`(?m)^index [0-9a-f]{4,39}\.\.`)
)

// firstReleasePatch returns the patch of a task that the first release mined, and nil for any other.
func firstReleasePatch(task study.Task) []byte {
	if !slices.Contains(task.Tags, "mined") {
		return nil
	}
	script, _ := os.ReadFile(filepath.Join(task.Dir, "solution")) // a task need not have one
	parts := firstSolution().FindSubmatch(runnable(script))
	if parts == nil {
		return nil
	}
	patch := parts[2]
	if string(parts[1]) == "base64 -d" {
		patch, _ = base64.StdEncoding.AppendDecode(nil, patch) // what is damaged fails as a solution
	}
	if !shortHashes().Match(patch) {
		return nil
	}
	return patch
}

// asFirstMined returns the files with which the first release proved a task sound, and which its patch and hidden
// files fit: those that git stores. Only what the patch changes is converted, as `git apply` converted it then.
func (f *freezer) asFirstMined(ctx context.Context, source *gitrepo.Source, commit string, patch []byte) (tree.Tree, error) {
	files, err := source.Stored(ctx, commit, gitrepo.Everything)
	if err != nil {
		return nil, err
	}
	patched := map[string]bool{}
	for line := range bytes.Lines(patch) {
		if name, found := bytes.CutPrefix(line, []byte("--- a/")); found {
			patched[strings.TrimRight(string(name), "\t\n")] = true
		}
	}
	hasRules := false
	for name := range files {
		hasRules = hasRules || filepath.Base(name) == ".gitattributes"
	}
	if !hasRules {
		return files, nil
	}
	converted, err := source.Subtree(ctx, commit, func(name string) bool {
		if !patched[name] {
			return false
		}
		text, _ := f.runnableText(files[name])
		return !gitrepo.IsLFSPointer(text)
	})
	return files.Overlay(converted), err
}
