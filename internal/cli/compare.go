package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"paircheck/internal/base/doc"
	"paircheck/internal/base/opt"
	"paircheck/internal/base/problem"
	"paircheck/internal/evidence/ledger"
	"paircheck/internal/report"
	"paircheck/internal/run/compare"
	"paircheck/internal/run/runner"
	"paircheck/internal/study"
)

type compareFlags struct {
	compare.Options
	budget string
	dryRun bool
}

func compareCommand() *cobra.Command {
	var f compareFlags
	command := &cobra.Command{
		Use:   "compare BASE [HEAD]",
		Short: "Check a pull request: compare two commits' agent configuration",
		Long: `Compare the instruction files and agent settings of two commits of the repository that you are in.
Without --budget it gives the free estimate. With one it also runs a study, and exits 1 unless
the requirement is met. If the configuration did not change, nothing runs.

The study and its tasks come from BASE, so a change cannot rewrite them. Without any, tasks are
made from BASE. The key is ` + compare.KeyVariable + `, or else the provider's usual variable.
It needs bubblewrap. The same command resumes.

The --out folder gets ` + compare.MarkdownFile + ` for a comment, ` + compare.JSONFile + ` and the run folder.`,
		Example: `  paircheck compare origin/main
  paircheck compare HEAD^ HEAD --budget 50 --tasks agent-tasks`,
		Args: arguments(1, 2),
		RunE: func(command *cobra.Command, args []string) error {
			f.Folder, f.Base, f.Head = ".", args[0], argumentOr(args[1:], "HEAD")
			return f.run(command)
		},
	}
	flags := command.Flags()
	flags.StringVar(&f.budget, "budget", "", "run a study that may spend `DOLLARS`")
	flags.StringVar((*string)(&f.Require), "require", "", "with a budget, exit 1 unless the change meets `WHAT`: "+strings.Join(report.Requirements(), ", ")+" (default: no-harm)")
	flags.StringArrayVar(&f.Paths, "path", nil, "compare the files that match `PATTERN`, instead of every agent's usual ones; may be repeated")
	flags.StringVar(&f.Tasks, "tasks", "", "the `DIR` of tasks, in BASE (default: the study's, or else made ones)")
	flags.StringVar(&f.Study, "study", "", "take tasks, limits, analysis and the control's settings from this `STUDY` in BASE")
	flags.StringVar(&f.Agent, "agent", "", "the `AGENT` to run (default: the study's, or else claude)")
	flags.StringVar(&f.Model, "model", "", "its `MODEL` (default: the study's, or else the one that init proposes)")
	flags.StringVar(&f.BaseURL, "base-url", "", "the provider's `URL` (default: the study's, or else the vendor's)")
	flags.StringVar(&f.Out, "out", filepath.Join(".paircheck", "compare"), "keep the result and the run in `DIR`")
	flags.IntVarP(&f.Parallel, "jobs", "j", defaultParallel, "run `N` attempts at a time")
	flags.BoolVar(&f.dryRun, "dry-run", false, "only check the options and list what changed; it needs no agent, key or sandbox")
	flags.String("fleet", "", "")
	_ = flags.MarkHidden("fleet") // it is there to be refused by name
	return command
}

// run leaves a result even if it fails, so that a pull request's comment can say why.
func (f *compareFlags) run(command *cobra.Command) error {
	if err := cmp.Or(ledger.CheckOutside("--out", f.Out), os.MkdirAll(f.Out, 0o755)); err != nil {
		return err
	}
	display := liveDisplay()
	f.Notice = display.Notice
	err := f.check(command)
	c := compare.New(f.Options)
	// If it is killed, an earlier command's result must not be left to pass for this one's.
	if err := f.save(c.Result); err != nil {
		return err
	}
	if err == nil {
		err = f.compare(command.Context(), c, display)
	}
	display.End()
	if err != nil {
		err = c.Fail(err)
	}
	unsaved := f.save(c.Result)
	if len(c.Changes) == 0 && err != nil {
		return errors.Join(err, unsaved)
	}
	text, unwritten := c.Page(doc.Text, doc.Style{Width: terminalWidth(os.Stdout)})
	fmt.Fprint(command.OutOrStdout(), text)
	return errors.Join(err, unsaved, unwritten)
}

func (f *compareFlags) check(command *cobra.Command) (err error) {
	var problems problem.List
	f.Budget, err = parseDollars(command, "budget", f.budget)
	problems.Add(err)
	problems.Add(checkChoice("require", string(f.Require), report.Requirements()))
	if f.Require != "" && !command.Flags().Changed("budget") {
		problems.Add(problem.New("--require needs a budget, since an estimate is no verdict", "add one, or leave the requirement out"))
	}
	if command.Flags().Changed("fleet") {
		problems.Add(problem.New("compare cannot run on a fleet", "write a study whose arms take `files` from the two commits, and use `paircheck run --fleet`"))
	}
	if f.Parallel < 1 {
		problems.Add(problem.New("-j must be at least 1", ""))
	}
	f.Require = cmp.Or(f.Require, report.RequireNoHarm)
	return problems.Err()
}

func (f *compareFlags) compare(ctx context.Context, c *compare.Comparison, display *display) error {
	s, err := f.freeSteps(ctx, c, display)
	if s == nil {
		return err
	}
	prepared, err := runner.Prepare(ctx, s, runner.Options{Out: c.RunFolder(), Parallel: f.Parallel, Notice: display.Notice})
	if err != nil {
		return err
	}
	defer prepared.Close()
	for _, warning := range prepared.Warnings {
		display.Notice("warning: " + warning)
	}
	c.Run = opt.Of(c.RunFolder())
	if err := f.save(c.Result); err != nil {
		return err
	}
	ctx, finish, release := onInterrupt(ctx, display)
	stop, err := prepared.Execute(ctx, finish, display)
	release()
	if err != nil {
		return err
	}
	built, err := reportOn(c.RunFolder())
	if err != nil {
		return statusError{statusStopped, err}
	}
	unmet := c.Judge(built)
	switch {
	case stop != nil:
		return statusError{statusStopped, fmt.Errorf("the run stopped early: %w", stop.Err)}
	case unmet != nil:
		return statusError{statusCheckFailed, unmet}
	}
	return nil
}

// freeSteps returns no study if there is nothing to pay for.
func (f *compareFlags) freeSteps(ctx context.Context, c *compare.Comparison, display *display) (_ *study.Study, err error) {
	ctx, release := untilSignal(ctx)
	defer release()
	defer func() {
		if err != nil && ctx.Err() != nil {
			err = statusError{statusStopped, errors.New("it was interrupted before anything was spent")}
		}
	}()
	if err := c.Open(ctx); err != nil || c.Decision == compare.Unchanged || f.dryRun {
		return nil, err
	}
	if err := c.EstimateEffect(ctx); err != nil || !f.Budget.Known() {
		return nil, err
	}
	s, err := c.Study(ctx, miningDisplay{display})
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	return s, nil
}

func reportOn(folder string) (report.Report, error) {
	source, err := openRun(folder)
	if err != nil {
		return report.Report{}, err
	}
	return report.Build(report.FromRun(source.Run)).WithParts(source.Traces)
}

func (f *compareFlags) save(result compare.Result) error {
	var data strings.Builder
	page, err := result.Page(doc.Markdown, doc.Style{})
	return errors.Join(err, doc.WriteJSON(&data, result),
		os.WriteFile(filepath.Join(f.Out, compare.MarkdownFile), []byte(page), 0o644),
		os.WriteFile(filepath.Join(f.Out, compare.JSONFile), []byte(data.String()), 0o644))
}
