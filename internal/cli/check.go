package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"paircheck/internal/base/phrase"
	"paircheck/internal/base/problem"
	"paircheck/internal/run/check"
)

type checkFlags struct {
	check.Options
	format string
}

func checkCommand() *cobra.Command {
	var flags checkFlags
	command := &cobra.Command{
		Use:   "check [STUDY]",
		Short: "Check that a study's tasks are sound, and that its agents start",
		Long: `Validate a study. Prove that each task's check fails on the untouched workspace, passes after
the solution, and is not flaky. Then rehearse each arm once through its real agent.

It needs no key and leaves run folders alone. It lists every problem at once, and then exits 1.`,
		Example: `  paircheck check my-study
  paircheck check my-study --rounds 10 -j 8     # look harder for flaky checks
  paircheck check my-study --task 'fix-*'       # only some tasks
  paircheck check my-study --format json`,
		Args: arguments(0, 1),
		RunE: func(command *cobra.Command, args []string) error {
			return flags.run(command.Context(), argumentOr(args, "."))
		},
	}
	command.Flags().IntVarP(&flags.Parallel, "jobs", "j", defaultParallel, "try `N` tasks or arms at a time")
	command.Flags().IntVar(&flags.Rounds, "rounds", check.DefaultRounds, "run each check `N` times before the solution, and as often after it")
	command.Flags().StringVar(&flags.format, "format", "text", "the result's form: text, json")
	addPickFlags(command, &flags.Pick)
	return command
}

func (f *checkFlags) run(ctx context.Context, path string) error {
	if f.Parallel < 1 || f.Rounds < 1 {
		return problem.New("-j and --rounds must be at least 1", "")
	}
	if err := checkTextOrJSON(f.format); err != nil {
		return err
	}
	ctx, release := untilSignal(ctx)
	defer release()
	f.Progress = plainDisplay().Notice
	found, err := check.Study(ctx, path, f.Options)
	if ctx.Err() != nil {
		return statusError{statusStopped, errors.New("the check was interrupted")}
	} else if err != nil {
		return err
	}
	write := found.WriteText
	if f.format == "json" {
		write = found.WriteJSON
	}
	if err := write(os.Stdout); err != nil || found.OK {
		return err
	}
	return statusError{statusCheckFailed, fmt.Errorf("the check found %s", phrase.Count(len(found.Problems), "problem"))}
}
