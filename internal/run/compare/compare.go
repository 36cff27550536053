// Package compare sets one commit's agent configuration against another's, as the check of a pull request does.
// Only that configuration comes from the head. The study, its tasks and their checks come from the base.
package compare

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"paircheck/internal/analysis/direct"
	"paircheck/internal/analysis/forecast"
	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
	"paircheck/internal/base/paths"
	"paircheck/internal/base/problem"
	"paircheck/internal/files/gitrepo"
	"paircheck/internal/report"
	"paircheck/internal/run/estimate"
	"paircheck/internal/sandbox"
	"paircheck/internal/study"
)

// KeyVariable holds the key if it is set, whichever provider the study names.
const KeyVariable = "PAIRCHECK_API_KEY"

// Options are the choices of one `compare` command.
type Options struct {
	// Base and Head are refs of the repository around Folder.
	Folder, Base, Head string
	Out                string
	// Paths is empty for the agents' usual files.
	Paths []string
	// Study and Tasks are paths in the base commit.
	Study, Tasks          string
	Agent, Model, BaseURL string
	// Budget is unknown for the free estimate alone.
	Budget   opt.Value[money.USD]
	Require  report.Requirement
	Parallel int
	// Notice takes a line of progress, from any goroutine.
	Notice func(string)
}

// Comparison fills in its Result, step by step.
type Comparison struct {
	Result
	options    Options
	repository gitrepo.Repository
	commits    study.Commits
	studyFile  string
	// opening is the study with a single task, which asks nothing of the base's code. The estimate needs no more.
	opening *study.Study
}

func New(options Options) *Comparison {
	options.Out = paths.Real(options.Out)
	return &Comparison{Result: Result{Schema: schema, Decision: None, Changes: []Change{}, Notes: []string{}}, options: options}
}

// Open finds what has changed, and refuses whatever is wrong with the options. It starts no agent.
func (c *Comparison) Open(ctx context.Context) (err error) {
	if err := c.resolve(ctx); err != nil {
		return err
	}
	c.commits = study.Commits{
		Repo: c.repository.Folder, Base: c.Base, Head: c.Head, Agent: c.options.Agent, Model: c.options.Model, BaseURL: c.options.BaseURL,
	}
	if os.Getenv(KeyVariable) != "" {
		c.commits.KeyEnv = KeyVariable
	}
	if err := c.findChanges(ctx); err != nil {
		return err
	}
	if err := c.loadOpening(ctx); err != nil {
		return err
	}
	arm := c.opening.Arms[0]
	traits := arm.Adapter.Traits()
	c.Agent, c.instructionFile = Agent{Name: traits.Name, Model: arm.Settings.Model}, traits.InstructionFile
	if arm.Bin == "" {
		c.Agent.Executable, c.Agent.Package = traits.Executable, traits.Package
	}
	if budget, paid := c.options.Budget.Get(); paid {
		total, err := totalWithin(budget, c.opening.Limits(c.opening.Tasks[0]).USD.Most())
		if err != nil {
			return err
		}
		c.commits.Total = opt.Of(total)
	}
	if len(c.Changes) == 0 {
		c.Decision = Unchanged
	}
	return nil
}

func (c *Comparison) resolve(ctx context.Context) (err error) {
	c.repository, err = gitrepo.Find(ctx, c.options.Folder)
	if err != nil {
		return problem.New("this folder is in no git repository: "+err.Error(), "run compare in a clone")
	}
	var problems problem.List
	commit := func(ref string) string {
		hash, err := c.repository.Resolve(ctx, ref)
		if err != nil {
			problems.Add(problem.New(fmt.Sprintf("the repository has no commit %q", ref),
				"check the name, and fetch it; a shallow clone may lack it, or have it only as origin/NAME"))
		}
		return hash
	}
	c.Base, c.Head = commit(c.options.Base), commit(c.options.Head)
	return problems.Err()
}

// folder names a part of the output that depends on the base alone.
func (c *Comparison) folder(kind string) string {
	return filepath.Join(c.options.Out, fmt.Sprintf("%s-%.12s", kind, c.Base))
}

// EstimateEffect compares the requests with which each commit's agent opens. It is free.
func (c *Comparison) EstimateEffect(ctx context.Context) error {
	if c.options.Budget.Known() {
		// A missing key is better found now than after the tasks are made.
		if _, err := c.opening.Keys(os.Getenv); err != nil {
			return err
		}
	}
	if err := sandbox.Bwrap.Probe(ctx); err != nil {
		return problem.New("compare runs no agent without isolation, and "+err.Error(), sandbox.Fix(err, "Then run the command again."))
	}
	design := forecast.Plain(opt.Value[money.USD]{})
	design.Name, design.Arms, design.Analysis.Metric = c.opening.Name, []string{"base", "head"}, c.opening.Analysis.Metric
	found, err := estimate.Requests(ctx, c.opening, direct.Public(), estimate.Options{Design: design, Parallel: c.options.Parallel, Progress: c.options.Notice})
	if err != nil {
		return err
	}
	c.Estimate = &found
	if !c.options.Budget.Known() {
		c.Decision = Estimated
	}
	return nil
}
