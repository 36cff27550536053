package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"paircheck/internal/base/opt"
	"paircheck/internal/base/paths"
	"paircheck/internal/base/problem"
	"paircheck/internal/evidence/ledger"
	"paircheck/internal/run/check"
	"paircheck/internal/run/mine"
	"paircheck/internal/sandbox"
	"paircheck/internal/study"
)

func tasksCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "tasks",
		Short:   "Make tasks from your repository's code (make) or its history (mine)",
		Example: "  paircheck tasks make ~/code/app -o app-study --max 300\n  paircheck tasks mine ~/code/app -o app-study --max 50",
		Args:    cobra.NoArgs,
		RunE:    func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(makeCommand(), mineCommand())
	return command
}

const tasksHelp = `

DIR gets a folder for each task, and a study.yaml unless it has one. The same command resumes.
REPO is only read. Exit status 1 says that no task came of it.`

func makeCommand() *cobra.Command {
	return withTaskFlags(mine.Make, &cobra.Command{
		Use:   "make REPO -o DIR",
		Short: "Make tasks by taking functions' bodies and past fixes out of the current commit",
		Long: `Make tasks from the current commit of REPO, in Go, Python, JavaScript or TypeScript. Each takes out
the body of a function, or reverses a past fix, and names the tests that then fail. It is kept only if
they fail without that code and pass with it, every time.` + tasksHelp,
		Example: `  paircheck tasks make ~/code/app -o app-study --max 300
  paircheck tasks make . -o ../study --budget 20m`,
	})
}

func mineCommand() *cobra.Command {
	return withTaskFlags(mine.Mine, &cobra.Command{
		Use:   "mine REPO -o DIR",
		Short: "Make a task of each commit whose tests fail before it and pass after",
		Long: `Make tasks from the commits of REPO that change both code and tests, the newest first. A task starts
at the parent commit and has the commit's message as its prompt. Its tests are hidden only where that is
fair. It is kept only if they fail before the change and pass after it, every time.` + tasksHelp,
		Example: `  paircheck tasks mine ~/code/app -o app-study --max 50
  paircheck tasks mine . --test 'python3 -m pytest {files}' -o ../study
  paircheck tasks mine . --test 'bundle exec rspec' --test-files 'spec/**' --setup 'bundle install' -o ../study`,
	})
}

// taskSource is mine.Mine or mine.Make.
type taskSource func(context.Context, mine.Options, mine.Observer) (mine.Result, error)

type mineFlags struct {
	mine.Options
	setup, format string
}

func withTaskFlags(source taskSource, command *cobra.Command) *cobra.Command {
	var f mineFlags
	command.Args, command.RunE = arguments(1, 1), func(command *cobra.Command, args []string) error {
		f.Repo = args[0]
		if command.Flags().Changed("setup") {
			f.Setup = opt.Of(f.setup)
		}
		if err := f.check(); err != nil {
			return usageError(command, err)
		}
		if err := errors.Join(checkTextOrJSON(f.format), ledger.CheckOutside("-o", f.Out)); err != nil {
			return err
		}
		return f.run(command.Context(), source)
	}
	flags := command.Flags()
	flags.StringVarP(&f.Out, "output", "o", "", "write the tasks into `DIR`")
	flags.StringVar(&f.Test, "test", "", "the shell `CMD` that runs the tests; {files} and {dirs} are those that bear on the task (default: guessed)")
	flags.IntVar(&f.Max, "max", 0, "stop at `N` tasks (default: all that there are)")
	flags.DurationVar(&f.Budget, "budget", 0, "stop with what there is after this `TIME`, such as 20m")
	flags.StringVar((*string)(&f.Tests), "tests", string(mine.Auto), "what an agent sees of a task's tests: auto, hidden, visible")
	flags.StringVar(&f.Revisions, "rev", "HEAD", "the branch or `RANGE` to use, such as v1.0..main")
	flags.StringArrayVar(&f.Layout.Tests, "test-files", nil, "a `PATTERN` of more files that are tests, such as 'spec/**'; may be repeated")
	flags.StringArrayVar(&f.Layout.Runner, "restore", nil, "a `PATTERN` of more files that say how tests are run; may be repeated")
	flags.StringVar(&f.setup, "setup", "", "the shell `CMD` that installs dependencies, or '' for none (default: guessed)")
	flags.StringArrayVar(&f.SetupInputs, "setup-inputs", nil, "a `PATTERN` of the only files that --setup needs, so that tasks share it; may be repeated")
	flags.BoolVar(&f.DropFlagged, "drop-flagged", false, "drop commits whose prompt is thin, or lacks names that the tests need")
	flags.BoolVar(&f.Retry, "retry", false, "test again what an earlier run dropped")
	flags.IntVar(&f.Rounds, "rounds", check.DefaultRounds, "run the tests `N` times before the change, and as often after")
	flags.DurationVar(&f.Timeout, "timeout", 10*time.Minute, "the longest that one run of the tests may take")
	flags.IntVarP(&f.Parallel, "jobs", "j", defaultParallel, "test `N` candidates at a time")
	flags.StringVar(&f.format, "format", "text", "the summary's form: text, json")
	return command
}

func (f *mineFlags) check() error {
	switch {
	case f.Out == "":
		return errors.New("-o must name the folder for the tasks")
	case f.Parallel < 1 || f.Rounds < 1:
		return errors.New("-j and --rounds must be at least 1")
	case f.Max < 0 || f.Budget < 0:
		return errors.New("--max and --budget cannot be negative")
	case f.Tests != mine.Auto && f.Tests != mine.Hidden && f.Tests != mine.Visible:
		return fmt.Errorf("--tests is auto, hidden or visible, not %q; the command that runs the tests is --test", f.Tests)
	case f.Timeout <= 0:
		return errors.New("--timeout must be more than 0")
	case len(f.SetupInputs) > 0 && f.setup == "":
		return errors.New("--setup-inputs needs --setup")
	}
	for _, patterns := range [][]string{f.Layout.Tests, f.Layout.Runner, f.SetupInputs} {
		for i, pattern := range patterns {
			var valid bool
			patterns[i], valid = paths.CleanPattern(pattern)
			if !valid {
				return fmt.Errorf("%q is not a pattern of files from the repository's top, as 'spec/**' is", pattern)
			}
		}
	}
	return nil
}

func (f *mineFlags) run(ctx context.Context, source taskSource) error {
	display := liveDisplay()
	unisolated := sandbox.Bwrap.Probe(ctx)
	if unisolated != nil {
		sandbox.Unisolated{Obstacle: unisolated, Stake: sandbox.Mining, Step: sandbox.RemoveLine(study.FileIn(f.Out))}.Warn(display.Notice)
	}
	mining, release := untilSignal(ctx)
	result, stopped := source(mining, f.Options, miningDisplay{display})
	release()
	display.End()
	if stopped != nil && result.Candidates == 0 && !errors.Is(stopped, context.Canceled) {
		return stopped
	}
	if err := f.print(result); err != nil {
		return err
	}
	if len(result.Kept()) > 0 {
		if err := offerStudy(ctx, f.Out, f.Repo, result.Revision, unisolated != nil); err != nil {
			return err
		}
	}
	switch {
	case errors.Is(stopped, context.Canceled):
		return statusError{statusStopped, problem.New("mining was interrupted", "the same command resumes it")}
	case stopped != nil:
		return statusError{statusStopped, problem.New("mining stopped early: "+stopped.Error(), "the same command resumes it")}
	case len(result.Kept()) == 0 && result.OutOfTime:
		return statusError{statusCheckFailed, problem.New("no task was found within the budget", "give --budget more time")}
	case len(result.Kept()) == 0:
		return statusError{statusCheckFailed, problem.New("nothing gave a sound task",
			"tests run with no network and a new HOME: see --test, --setup and --test-files; --format json shows every candidate")}
	}
	return nil
}

func (f *mineFlags) print(result mine.Result) error {
	if f.format == "json" {
		return result.WriteJSON(os.Stdout)
	}
	_, err := fmt.Print(result.Text())
	return err
}
