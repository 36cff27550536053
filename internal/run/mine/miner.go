// Package mine makes sound tasks from a repository: from its history, or from the code of one commit.
// It never writes to the repository.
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

	"paircheck/internal/base/opt"
	"paircheck/internal/base/paths"
	"paircheck/internal/base/problem"
	"paircheck/internal/files/blob"
	"paircheck/internal/files/gitrepo"
	"paircheck/internal/files/tree"
	"paircheck/internal/run/check"
)

// Options say which tasks to make, and how.
type Options struct {
	Repo, Out string
	// Revisions is a branch or a range, as git reads them.
	Revisions string
	// Test is guessed if it is empty, and Setup if it is unknown.
	Test        string
	Setup       opt.Value[string]
	SetupInputs []string
	Layout      Layout
	Tests       Visibility
	// Max is the most tasks to keep, or 0 for all.
	Max, Parallel, Rounds int
	// Timeout bounds one run of the tests, and Budget, unless it is 0, all the work.
	Timeout, Budget time.Duration
	DropFlagged     bool
	// Retry tries again what an earlier run dropped.
	Retry bool
}

type miner struct {
	Options
	repository gitrepo.Repository
	// source reads commits into contents.
	source   *gitrepo.Source
	contents blob.Batch
	// history has the newest commit first.
	history []gitrepo.Commit
	newest  snapshot
	people  []string
	loader  check.Loader
	pace    pace
	// scratch holds the build caches.
	scratch string
}

// Mine writes a task for each sound commit, the newest first. If it stops early, it returns what it had with the error.
func Mine(ctx context.Context, options Options, observer Observer) (Result, error) {
	return work(ctx, options, observer, func(_ context.Context, m *miner) ([]candidate, error) { return m.commits(), nil })
}

// Make is Mine for the functions and the past fixes of the newest commit.
func Make(ctx context.Context, options Options, observer Observer) (Result, error) {
	result, err := work(ctx, options, observer, func(ctx context.Context, m *miner) ([]candidate, error) { return m.edits(ctx, observer) })
	result.Made = true
	return result, err
}

func work(whole context.Context, options Options, observer Observer, list func(context.Context, *miner) ([]candidate, error)) (result Result, err error) {
	ctx := whole
	if options.Budget > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(whole, options.Budget)
		defer cancel()
	}
	defer func() {
		if err != nil && ctx.Err() != nil {
			result.OutOfTime, err = whole.Err() == nil, whole.Err()
		}
	}()
	m := &miner{Options: options, scratch: paths.NewScratch(paths.Real(options.Out))}
	defer m.close()
	if err := m.open(ctx); err != nil {
		return result, err
	}
	candidates, err := list(ctx, m)
	if err != nil {
		return result, err
	}
	lock, err := m.lockOutput()
	if err != nil {
		return result, err
	}
	defer lock.Close()
	result.Revision, result.Candidates = m.history[0].Hash, len(candidates)
	result.Outcomes, err = m.schedule(ctx, candidates, observer)
	return result, err
}

func (m *miner) close() {
	m.loader.Close()
	if m.source != nil {
		m.source.Close()
	}
	_ = paths.Remove(m.scratch)
}

// open reads the history, unless it is plain already that no task can come of it.
func (m *miner) open(ctx context.Context) (err error) {
	pos := problem.Pos{File: m.Repo}
	if !gitrepo.Installed(ctx) {
		return problem.New("this needs git, which does not run here", "install git")
	}
	if !paths.IsFolder(m.Repo) {
		return problem.At(pos, "there is no such folder", "give a git repository on this machine; clone a remote one first")
	}
	m.repository, err = gitrepo.Find(ctx, m.Repo)
	if err != nil {
		return problem.At(pos, "this cannot be read as a git repository: "+err.Error(), "give the folder of a clone that you own, or do as git says")
	}
	m.history, err = m.repository.Log(ctx, m.Revisions)
	if err != nil || len(m.history) == 0 {
		return problem.At(pos, fmt.Sprintf("there is no commit in %q", m.Revisions), "give --rev a branch or a range that `git log` shows commits for")
	}
	for _, commit := range m.history {
		m.people = append(m.people, commit.People...)
	}
	m.people = distinct(m.people)
	// The longest first, or "Ann Lee" would leave half of "Ann Lee Park".
	slices.SortFunc(m.people, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })

	if err := m.readNewest(ctx); err != nil {
		return problem.At(pos, "the newest commit cannot be read: "+err.Error(), "run `git fsck`, or fetch what a partial clone lacks")
	}
	if guess(m.newest.Project, m.Layout.testPrograms(m.newest.Files), nil, m.Test).Test == "" {
		return problem.At(pos, "the repository does not make plain how its tests are run", "give the command, as in --test 'make test'")
	}
	return nil
}

func (m *miner) readNewest(ctx context.Context) (err error) {
	hash := m.history[0].Hash
	m.source, err = gitrepo.Open(ctx, m.repository.Folder, &m.contents)
	if err != nil {
		return err
	}
	imports, importsErr := m.repository.Lines(ctx, hash, GoImportLine, "*.go")
	asks, asksErr := m.repository.Lines(ctx, hash, VersionLine, "*.py")
	m.newest.GoImports, m.newest.AsksVersion = imports, len(asks) > 0
	m.newest, err = m.snapshot(ctx, hash)
	return errors.Join(importsErr, asksErr, err)
}

// snapshot is a commit's checkout. Its Project leaves out what is in submodules.
type snapshot struct {
	Project
	tree tree.Tree
	// gaps say what it lacks of a real checkout.
	gaps []string
}

// maxTextBytes is the largest file that is read as text.
const maxTextBytes = 4 << 20

func (m *miner) snapshot(ctx context.Context, hash string) (snapshot, error) {
	gaps := gitrepo.Gaps{}
	files, filesErr := m.repository.Paths(ctx, hash)
	checkout, err := m.source.Checkout(ctx, hash, gitrepo.Everything, gaps)
	project := m.newest.Project
	project.Files, project.Read = files, func(file string) string {
		if entry := checkout[file]; entry.Hash == "" || entry.Size > maxTextBytes {
			return ""
		}
		text, _ := m.contents.Read(checkout[file].Hash) // an unreadable commit fails later, when it is tried
		return string(text)
	}
	return snapshot{project, checkout, gaps.Sentences()}, errors.Join(filesErr, err)
}

// texts returns the text of some files, one after another.
func (p Project) texts(files []string) string {
	var all strings.Builder
	for _, file := range files {
		all.WriteString(p.Read(file) + "\n")
	}
	return all.String()
}

// commands returns the user's, or else those that are guessed.
func (m *miner) commands(p Project, programs, code []string) Commands {
	commands := guess(p, programs, code, m.Test)
	if setup, given := m.Setup.Get(); given {
		commands.Setup, commands.SetupInputs, commands.uninstall = setup, m.SetupInputs, ""
		if setup == "" {
			commands.Programs = nil
		}
	}
	return commands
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
