// Package mine makes sound tasks from a repository's history. It never writes to the repository.
package mine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"paircheck/internal/base/digest"
	"paircheck/internal/base/opt"
	"paircheck/internal/base/paths"
	"paircheck/internal/base/problem"
	"paircheck/internal/files/gitrepo"
)

// Options say what to mine, and how.
type Options struct {
	Repo, Out string
	// Revisions is a branch or a range, as git reads them.
	Revisions string
	// Test is guessed if it is empty, and Setup if it is unknown.
	Test        string
	Setup       opt.Value[string]
	SetupInputs []string
	Layout      Layout
	// Max is the most tasks to keep, or 0 for all.
	Max, Parallel, Rounds int
	// Timeout bounds one run of the tests.
	Timeout     time.Duration
	DropFlagged bool
	// Retry tries again the commits that an earlier run dropped.
	Retry bool
}

type miner struct {
	Options
	repository gitrepo.Repository
	people     []string
	goImports  []string
	seen       map[digest.Hash]bool
}

// Mine writes a task for each sound commit, the newest first. If it stops early, it returns what it had with the error.
func Mine(ctx context.Context, options Options, observer Observer) (Result, error) {
	m := &miner{Options: options, seen: map[digest.Hash]bool{}}
	commits, err := m.read(ctx)
	if err != nil {
		return Result{}, err
	}
	lock, err := m.lockOutput()
	if err != nil {
		return Result{}, err
	}
	defer lock.Close()
	outcomes, err := m.tryCommits(ctx, commits, observer)
	return Result{Commits: len(commits), Outcomes: slices.DeleteFunc(outcomes, func(o Outcome) bool { return o.Commit == "" })}, err
}

// read returns the history, unless it is plain already that mining cannot work.
func (m *miner) read(ctx context.Context) (_ []gitrepo.Commit, err error) {
	pos := problem.Pos{File: m.Repo}
	if !gitrepo.Installed(ctx) {
		return nil, problem.New("mining needs git, which does not run here", "install git")
	}
	if !paths.IsFolder(m.Repo) {
		return nil, problem.At(pos, "there is no such folder", "give a git repository on this machine; clone a remote one first")
	}
	m.repository, err = gitrepo.Find(ctx, m.Repo)
	if err != nil {
		return nil, problem.At(pos, "this cannot be read as a git repository: "+err.Error(), "give the folder of a clone that you own, or do as git says")
	}
	commits, err := m.repository.Log(ctx, m.Revisions)
	if err != nil || len(commits) == 0 {
		return nil, problem.At(pos, fmt.Sprintf("there is no commit in %q", m.Revisions), "give --rev a branch or a range that `git log` shows commits for")
	}
	for _, commit := range commits {
		m.people = append(m.people, commit.People...)
	}
	m.goImports, err = m.repository.Lines(ctx, commits[0].Hash, GoImportLine, "*.go")
	if err != nil {
		return nil, problem.At(pos, "the newest commit cannot be read: "+err.Error(), "run `git fsck`, or fetch what a partial clone lacks")
	}
	slices.Sort(m.people)
	m.people = slices.Compact(m.people)
	// The longest first, or "Ann Lee" would leave half of "Ann Lee Park".
	slices.SortStableFunc(m.people, func(a, b string) int { return cmp.Compare(len(b), len(a)) })

	newest, err := m.project(ctx, commits[0].Hash)
	if err == nil && guess(newest, newest.Files, m.Test).Test == "" {
		return nil, problem.At(pos, "the repository does not make plain how its tests are run", "give the command, as in --test 'make test'")
	}
	return commits, err
}

// lockOutput makes the folder this process's own, and clears what a killed one left.
func (m *miner) lockOutput() (*flock.Flock, error) {
	pos := problem.Pos{File: m.Out}
	m.Out = paths.Real(m.Out)
	if m.Out == m.repository.Folder || paths.Within(m.Out, filepath.Join(m.repository.Folder, ".git")) {
		return nil, problem.At(pos, "the tasks would be mixed with the repository's own files", "give -o a new folder")
	}
	if err := os.MkdirAll(filepath.Join(m.Out, stateFolder), 0o755); err != nil {
		return nil, problem.At(pos, "the tasks cannot be written there: "+err.Error(), "give -o a folder that you can write to")
	}
	lock := flock.New(filepath.Join(m.Out, stateFolder, "lock"))
	if held, err := lock.TryLock(); err != nil || !held {
		return nil, cmp.Or(err, problem.At(pos, "another paircheck is mining into this folder", "wait for it, or give -o another folder"))
	}
	entries, err := os.ReadDir(m.Out)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), tryingPrefix) {
			err = errors.Join(err, paths.Remove(filepath.Join(m.Out, entry.Name())))
		}
	}
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return lock, nil
}

// tryCommits starts a trial only if Max may still need it, so the tasks are the newest sound ones whatever Parallel is.
func (m *miner) tryCommits(ctx context.Context, commits []gitrepo.Commit, observer Observer) ([]Outcome, error) {
	type ending struct {
		index   int
		outcome Outcome
		err     error
	}
	outcomes, endings := make([]Outcome, len(commits)), make(chan ending)
	progress := Progress{Commits: len(commits)}
	settle := func(index int, outcome Outcome) {
		outcomes[index] = outcome
		progress.Seen++
		if outcome.Dropped == "" {
			progress.Kept++
		}
	}
	var failure error
	for next := 0; ; observer.Update(progress) {
		wanted := next < len(commits) && (m.Max == 0 || progress.Kept+progress.Running < m.Max)
		switch {
		case wanted && failure == nil && progress.Running < m.Parallel:
			index, c := next, m.examine(ctx, commits[next])
			next, failure = next+1, ctx.Err()
			if failure != nil {
				continue
			}
			if c.Dropped != "" {
				settle(index, c.Outcome)
			} else if outcome, settled := m.earlierOutcome(c); settled {
				settle(index, outcome)
			} else {
				progress.Running++
				go func() {
					outcome, err := m.try(ctx, c)
					endings <- ending{index, outcome, err}
				}()
			}
		case progress.Running > 0:
			end := <-endings
			progress.Running--
			failure = cmp.Or(failure, end.err)
			if end.err == nil {
				settle(end.index, end.outcome)
				observer.Tried(end.outcome, progress)
			}
		default:
			return outcomes, failure
		}
	}
}
