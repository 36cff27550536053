package freeze

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"paircheck/internal/base/digest"
	"paircheck/internal/base/problem"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/files/tree"
	"paircheck/internal/sandbox"
	"paircheck/internal/study"
)

// pendingSetup is a job and the tasks that share it.
type pendingSetup struct {
	setupJob
	tasks  []waitingTask
	result setupResult
	err    error
}

type waitingTask struct {
	study.Task
	files  tree.Tree
	frozen *manifest.Setup
}

// setup returns a task's setup, without the result that runSetups adds.
func (f *freezer) setup(task study.Task, files tree.Tree) *manifest.Setup {
	if task.Setup.Command == "" {
		return nil
	}
	job := setupJob{Command: task.Setup.Command, Files: files, Content: f.Inputs, Timeout: task.Setup.Timeout}
	if len(task.Setup.Inputs) > 0 {
		job.Files = files.Only(task.Setup.Inputs.Covers)
	}
	frozen := &manifest.Setup{Job: job.ID()}
	if f.setups[frozen.Job] == nil {
		f.setups[frozen.Job] = &pendingSetup{setupJob: job}
	}
	pending := f.setups[frozen.Job]
	pending.tasks = append(pending.tasks, waitingTask{task, files, frozen})
	return frozen
}

// parallelSetups is small because installers are parallel themselves.
const parallelSetups = 4

// runSetups gives each task's setup its result.
func (f *freezer) runSetups(ctx context.Context, m manifest.Manifest) {
	var pending []*pendingSetup
	for _, task := range m.Tasks {
		if task.Setup != nil && !f.keepSetup(task) && !f.SkipSetup && !slices.Contains(pending, f.setups[task.Setup.Job]) {
			pending = append(pending, f.setups[task.Setup.Job])
		}
	}
	if len(pending) == 0 {
		return
	}
	folder, err := defaultSetupDir()
	f.problems.Add(err)
	if err != nil {
		return
	}
	cache := setupCache{Dir: folder, Level: f.Sandbox, Git: m.Git, Private: sandbox.Private{Study: f.study.Dir, Folders: f.study.Private()}}
	var group errgroup.Group
	group.SetLimit(parallelSetups)
	for _, job := range pending {
		group.Go(func() error {
			job.result, job.err = cache.Get(ctx, job.setupJob, func() {
				if f.Notice != nil {
					f.Notice("Running the setup of " + job.names() + ".")
				}
			})
			return nil
		})
	}
	_ = group.Wait()
	for _, job := range pending {
		f.applySetupResult(job, cache)
	}
}

func (p *pendingSetup) names() string {
	var names []string
	for _, task := range p.tasks {
		names = append(names, task.Name)
	}
	return problem.Some(names)
}

func (f *freezer) applySetupResult(job *pendingSetup, cache setupCache) {
	if job.err != nil {
		f.problems.At(job.tasks[0].PosOf("setup"), fmt.Sprintf("for %s, %v", job.names(), job.err),
			"put the command right; it runs in the sandbox, with the network and a fresh HOME")
		return
	}
	for _, part := range []tree.Tree{job.result.Workspace, job.result.Home} {
		for _, entry := range part {
			f.Inputs.AddStored(entry.Hash, cache.Store())
		}
	}
	var shared digest.Hash
	home := f.store(job.result.Home)
	for i, task := range job.tasks {
		start, added := splitSetup(task.files, job.Files, job.result.Workspace)
		if i == 0 {
			shared = f.store(added)
		}
		if task.frozen.Start == "" {
			task.frozen.Start, task.frozen.Workspace, task.frozen.Home = f.Inputs.AddBytes(start.Encode()), shared, home
		}
	}
}

// keepSetup takes over the result that a resumed run holds: the network may give another today.
func (f *freezer) keepSetup(task manifest.Task) bool {
	if f.Earlier == nil || f.Earlier.Transcripts == manifest.Redacted && !f.SkipSetup {
		return false
	}
	at, found := slices.BinarySearchFunc(f.Earlier.Tasks, task.Name, func(t manifest.Task, name string) int { return strings.Compare(t.Name, name) })
	if !found || f.Earlier.Tasks[at].Setup == nil || f.Earlier.Tasks[at].Setup.Job != task.Setup.Job {
		return false
	}
	*task.Setup = *f.Earlier.Tasks[at].Setup
	return true
}

// splitSetup divides a result's workspace. start is the task's files, with the command's edits and deletions. added is the
// rest, which attempts share.
func splitSetup(task, seen, left tree.Tree) (start, added tree.Tree) {
	edited := tree.Tree{}
	added = tree.Tree{}
	for name, entry := range left {
		before, existed := seen[name]
		switch {
		case !existed:
			added.Put(name, entry)
		case before != entry:
			edited.Put(name, entry)
		}
	}
	start = task.Without(func(name string) bool {
		_, kept := left[name]
		// A folder may hold files that the command never saw.
		return !kept && seen[name].Kind != "" && seen[name].Kind != tree.Folder
	})
	return start.Overlay(edited), added
}
