package freeze

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"golang.org/x/sync/errgroup"

	"paircheck/internal/agent"
	"paircheck/internal/base/digest"
	"paircheck/internal/base/problem"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/files/tree"
	"paircheck/internal/sandbox"
	"paircheck/internal/study"
)

// pendingSetup is a job and the tasks or the arms that share it.
type pendingSetup struct {
	setupJob
	tasks  []waitingTask
	arms   []waitingArm
	result setupResult
	err    error
}

type waitingTask struct {
	study.Task
	files  tree.Tree
	frozen *manifest.Setup
}

type waitingArm struct {
	study.Arm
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
	frozen, pending := f.await(job)
	pending.tasks = append(pending.tasks, waitingTask{task, files, frozen})
	return frozen
}

// armSetup is setup for an arm. Its command sees the arm's mounts and variables, and no task.
func (f *freezer) armSetup(arm study.Arm, mounted tree.Tree, layout agent.Mounts) *manifest.Setup {
	if arm.Setup.Command == "" {
		return nil
	}
	frozen, pending := f.await(setupJob{
		Command: arm.Setup.Command, Files: mounted, Content: f.Inputs, Timeout: arm.Setup.Timeout, Arm: &armJob{arm.Env, layout.Study},
	})
	pending.arms = append(pending.arms, waitingArm{arm, frozen})
	return frozen
}

func (f *freezer) await(job setupJob) (*manifest.Setup, *pendingSetup) {
	id := job.ID()
	if f.setups[id] == nil {
		f.setups[id] = &pendingSetup{setupJob: job}
	}
	return &manifest.Setup{Job: id}, f.setups[id]
}

// parallelSetups is small because installers are parallel themselves.
const parallelSetups = 4

// runSetups gives each setup its result.
func (f *freezer) runSetups(ctx context.Context, m manifest.Manifest) {
	var pending []*pendingSetup
	add := func(setup, earlier *manifest.Setup) {
		if setup != nil && !f.keepSetup(setup, earlier) && !f.SkipSetup && !slices.Contains(pending, f.setups[setup.Job]) {
			pending = append(pending, f.setups[setup.Job])
		}
	}
	for i, arm := range m.Arms {
		if at := f.earlierArm(f.study.Arms[i]); at >= 0 {
			add(arm.Setup, f.Earlier.Arms[at].Setup)
		} else {
			add(arm.Setup, nil)
		}
	}
	for i, task := range m.Tasks {
		add(task.Setup, f.earlierTask(f.study.Tasks[i]).Setup)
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
	for _, arm := range p.arms {
		names = append(names, "arm "+strconv.Quote(arm.Name))
	}
	return problem.Some(names)
}

func (p *pendingSetup) pos() problem.Pos {
	if len(p.arms) > 0 {
		return p.arms[0].Pos("setup")
	}
	return p.tasks[0].PosOf("setup")
}

func (f *freezer) applySetupResult(job *pendingSetup, cache setupCache) {
	if job.err != nil {
		f.problems.At(job.pos(), fmt.Sprintf("for %s, %v", job.names(), job.err),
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
	for _, arm := range job.arms {
		if len(job.result.Home) == 0 {
			f.Warnings = append(f.Warnings, fmt.Sprintf("the setup of arm %q wrote nothing to HOME, which is all that is kept of it", arm.Name))
		}
		arm.frozen.Home = cmp.Or(arm.frozen.Home, home)
	}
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
func (f *freezer) keepSetup(setup, earlier *manifest.Setup) bool {
	if earlier == nil || earlier.Job != setup.Job || f.Earlier.Transcripts == manifest.Redacted && !f.SkipSetup {
		return false
	}
	*setup = *earlier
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
