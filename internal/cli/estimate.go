package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"paircheck/internal/analysis/direct"
	"paircheck/internal/analysis/profile"
	"paircheck/internal/base/phrase"
	"paircheck/internal/base/problem"
	"paircheck/internal/base/termtext"
	"paircheck/internal/evidence/ledger"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/interop/agentlog"
	"paircheck/internal/run/estimate"
	"paircheck/internal/study"
)

type estimateFlags struct {
	pick manifest.Pick
	estimate.Options
	replay, format string
	typical        []string
}

func estimateCommand() *cobra.Command {
	var flags estimateFlags
	command := &cobra.Command{
		Use:   "estimate [STUDY]",
		Short: "Count the tokens that a change adds to each request, or takes out",
		Long: `Start each arm's real agent on a few tasks, compare the requests that they send, and say what
that is worth in a typical attempt and whether the study could detect it.

With --replay, each arm's agent is driven by the replies that a run's control really got, so
its tools and hooks really run. That shows what a change does to tools' output.

It is free and needs no key. It assumes that the agent behaves as before, so it is never a verdict.`,
		Example: `  paircheck estimate my-study
  paircheck estimate my-study --typical ~/.claude/projects
  paircheck estimate my-study --replay my-pilot/.paircheck/lean-instructions`,
		Args: arguments(0, 1),
		RunE: func(command *cobra.Command, args []string) error {
			if command.Flags().Changed("tasks") && flags.Tasks < 1 || flags.Parallel < 1 {
				return problem.New("-j and --tasks must be at least 1", "")
			}
			return flags.run(command.Context(), argumentOr(args, "."))
		},
	}
	command.Flags().StringVar(&flags.replay, "replay", "", "drive the agents with the replies that the control of `RUN` got: a run folder, or a bundle with text")
	command.Flags().StringArrayVar(&flags.typical, "typical", nil, "take the typical attempt from `SOURCE`: a run or logs, as for profile (default: public figures)")
	command.Flags().IntVar(&flags.Tasks, "tasks", 0, "try `N` tasks (default: up to 3, or all of a replayed run's)")
	command.Flags().IntVarP(&flags.Parallel, "jobs", "j", defaultParallel, "run `N` agents at a time")
	command.Flags().StringVar(&flags.format, "format", "text", "the estimate's `FORM`: text or json")
	addSkipFlag(command, &flags.pick)
	return command
}

func (f *estimateFlags) run(ctx context.Context, path string) error {
	if f.replay != "" && len(f.typical) > 0 {
		return problem.New("--replay brings its own attempts, so --typical would have no use", "leave one of them out")
	}
	loaded, err := study.LoadPicked(path, f.pick)
	if err := errors.Join(checkTextOrJSON(f.format), err); err != nil {
		return err
	}
	if len(loaded.Arms) < 2 {
		return problem.At(problem.Pos{File: loaded.File}, "the study has one arm, so there is no change to estimate", "add an arm that has the change")
	}
	for _, warning := range slices.Concat(loaded.Warnings, loaded.PriceWarnings(study.Today())) {
		fmt.Fprintln(os.Stderr, "warning:", termtext.Lines(warning))
	}
	ctx, release := untilSignal(ctx)
	defer release()
	f.Design, f.Progress = designOf(loaded), plainDisplay().Notice
	result, err := f.estimate(ctx, loaded)
	if ctx.Err() != nil {
		return statusError{statusStopped, errors.New("the estimate was interrupted")}
	} else if err != nil {
		return err
	}
	return printResult(f.format, result)
}

func (f *estimateFlags) estimate(ctx context.Context, s *study.Study) (direct.Estimate, error) {
	if f.replay == "" {
		typical, notes, err := readTypical(f.typical, s)
		if err != nil {
			return direct.Estimate{}, err
		}
		result, err := estimate.Requests(ctx, s, typical, f.Options)
		result.Notes = append(result.Notes, notes...)
		return result, err
	}
	if err := checkReadable(f.replay, "a run folder or a bundle"); err != nil {
		return direct.Estimate{}, err
	} else if !ledger.CanOpen(f.replay) {
		return direct.Estimate{}, problem.At(problem.Pos{File: f.replay}, "this is neither a run folder nor a bundle", "name one of those; logs can serve as --typical")
	}
	source, err := openRun(f.replay)
	if err != nil {
		return direct.Estimate{}, err
	}
	return estimate.Replay(ctx, s, source, f.Options)
}

// readTypical takes the arm that is named as the study's control is, or the logs of its agent, or else the first.
func readTypical(sources []string, s *study.Study) (_ direct.Typical, notes []string, _ error) {
	if len(sources) == 0 {
		return direct.Public(), nil, nil
	}
	read, err := readProfile(sources, agentlog.Options{Prices: s.Prices})
	if err != nil {
		return direct.Typical{}, nil, err
	}
	control := s.Arms[0]
	arm := read.Arms[max(0, slices.IndexFunc(read.Arms, func(arm profile.Arm) bool {
		return arm.Name == control.Name || arm.Unit == profile.Session && arm.Name == control.Adapter.Traits().Name
	}))]
	if read.Rehearsed {
		notes = append(notes, "The typical attempt is from a rehearsal, which is far shorter than a real one.")
	}
	source := fmt.Sprintf("the mean of %s of %s in %s", phrase.Count(arm.Units, string(arm.Unit)), arm.Name, problem.Some(sources))
	return direct.TypicalOf(arm, source), notes, nil
}
