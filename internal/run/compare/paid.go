package compare

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"paircheck/internal/analysis/stats"
	"paircheck/internal/analysis/verdict"
	"paircheck/internal/base/paths"
	"paircheck/internal/base/phrase"
	"paircheck/internal/base/problem"
	"paircheck/internal/run/check"
	"paircheck/internal/run/mine"
	"paircheck/internal/study"
)

const (
	// makingTime bounds the making of tasks, and testTime one run of their tests.
	makingTime = 20 * time.Minute
	testTime   = 10 * time.Minute
)

// RunFolder is where the study of these two commits runs, and resumes.
func (c *Comparison) RunFolder() string {
	return filepath.Join(c.options.Out, fmt.Sprintf("run-%.12s-%.12s", c.Base, c.Head))
}

// Study returns the study to pay for. If neither the options nor the base's study name tasks, it makes them from the base.
func (c *Comparison) Study(ctx context.Context, observer mine.Observer) (*study.Study, error) {
	if c.commits.Tasks == "" && !c.opening.HasOwnTasks() {
		c.commits.Tasks = c.folder("tasks")
		if err := c.makeTasks(ctx, observer); err != nil {
			return nil, err
		}
	}
	s, err := c.commits.Load(c.studyFile)
	if err != nil {
		return nil, err
	}
	if len(s.Tasks) < stats.MinTasks {
		return nil, problem.New(fmt.Sprintf("the study has %s, and a decision needs at least %d", phrase.Count(len(s.Tasks), "task"), stats.MinTasks), giveTasks)
	}
	units := len(s.Units().Group(s.TaskNames()))
	c.commits.Scope = scopeFor(verdict.Size{Tasks: len(s.Tasks), Repetitions: s.Repetitions}, units, c.commits.Total.Or(0))
	return c.commits.Load(c.studyFile)
}

const giveTasks = "commit tasks to the base, and name their folder; `paircheck tasks make` and `paircheck tasks mine` write them"

func (c *Comparison) makeTasks(ctx context.Context, observer mine.Observer) error {
	// With more tasks, no earlier run from this base could resume.
	if runs, _ := fs.Glob(os.DirFS(c.options.Out), fmt.Sprintf("run-%.12s-*", c.Base)); len(runs) > 0 && paths.IsFolder(c.commits.Tasks) {
		return nil
	}
	c.options.Notice("Making tasks from the base.")
	made, err := mine.Make(ctx, mine.Options{
		Repo: c.repository.Folder, Out: c.commits.Tasks, Revisions: c.Base, Tests: mine.Auto, Max: tasksFor(c.commits.Total.Or(0)),
		Parallel: c.options.Parallel, Rounds: check.DefaultRounds, Timeout: testTime, Budget: makingTime,
	}, observer)
	if err != nil {
		return fmt.Errorf("cannot make tasks from the base: %w", err)
	}
	if len(made.Kept()) == 0 {
		return problem.New("no task could be made from the base:\n"+made.Text(), giveTasks)
	}
	return nil
}
