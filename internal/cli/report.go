package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"paircheck/internal/base/opt"
	"paircheck/internal/base/paths"
	"paircheck/internal/base/problem"
	"paircheck/internal/evidence/ledger"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/evidence/metric"
	"paircheck/internal/interop"
	"paircheck/internal/report"
	"paircheck/internal/report/inspect"
	"paircheck/internal/report/results"
	"paircheck/internal/report/verify"
)

type reportFlags struct {
	output
	require, control, metric, scope string
	margin                          float64
}

func reportCommand() *cobra.Command {
	var flags reportFlags
	command := &cobra.Command{
		Use:   "report SOURCE",
		Short: "Print the verdict of a run folder, a bundle or a results CSV",
		Long: `Print the verdict of a run folder or a bundle, finished or not, or of a results CSV with the
columns task, arm, repetition, success, and tokens, cost_usd or both. The CSV that bench writes
is read too.`,
		Example: `  paircheck report my-study/.paircheck/lean-instructions --format json
  paircheck report results.csv --control baseline --require no-worse`,
		Args: arguments(1, 1),
		RunE: func(command *cobra.Command, args []string) error { return flags.report(command, args[0]) },
	}
	flags.addFlags(command)
	command.Flags().StringVar(&flags.require, "require", "", "exit 1 unless every comparison is a `saving`, or is no-worse")
	command.Flags().StringVar(&flags.control, "control", "", "for a CSV: the control `ARM` (default: baseline, control, or the first)")
	command.Flags().StringVar(&flags.metric, "metric", "", "for a CSV: "+metric.Choices()+" (default: usd if the file has dollars)")
	command.Flags().StringVar(&flags.scope, "scope", "", "for a CSV: tasks or suite (default: tasks)")
	command.Flags().Float64Var(&flags.margin, "margin", manifest.DefaultMargin, "for a CSV: how much lower success may be")
	return command
}

func (f *reportFlags) report(command *cobra.Command, source string) error {
	if err := errors.Join(f.check(partsOf(source)...), checkChoice("require", f.require, report.Requirements())); err != nil {
		return err
	}
	input, attempts, err := f.read(command, source)
	if err != nil {
		return err
	}
	built := report.Build(input)
	if err := f.write(built, attempts); err != nil || f.require == "" {
		return err
	}
	switch met, why := built.Meets(report.Requirement(f.require)); {
	case !built.Complete:
		return statusError{statusStopped, problem.New("--require needs a finished run", "resume it with `paircheck run`")}
	case !met:
		return statusError{statusCheckFailed, fmt.Errorf("--require %s is not met: %s", f.require, why)}
	}
	return nil
}

// read returns no source for a CSV, which has no attempts.
func (f *reportFlags) read(command *cobra.Command, path string) (report.Input, *inspect.Source, error) {
	if !ledger.CanOpen(path) {
		input, err := f.readCSV(path)
		return input, nil, err
	}
	for _, flag := range []string{"control", "metric", "scope", "margin"} {
		if command.Flags().Changed(flag) {
			return report.Input{}, nil, problem.New("--"+flag+" is for a CSV: a run's analysis was frozen before it began", "leave the flag out")
		}
	}
	source, err := openRun(path)
	if err != nil {
		return report.Input{}, nil, err
	}
	return report.FromRun(source.Run), source, nil
}

// checkReadable tells a path that is wrong from a source that is.
func checkReadable(path, wanted string) error {
	if _, err := os.Stat(path); err != nil {
		return problem.At(problem.Pos{File: path}, "cannot be read: "+errors.Unwrap(err).Error(), "name "+wanted)
	}
	return nil
}

// openRun reads a run folder or a bundle.
func openRun(path string) (*inspect.Source, error) {
	stored, err := ledger.Open(path, ledger.Visitor{})
	switch {
	case err == nil:
		source := inspect.New(stored.Run, path, stored.Evidence)
		source.Inputs = stored.Inputs
		return source, nil
	case errors.Is(err, ledger.ErrNoRun):
		fix := "name the folder that `paircheck run` wrote: by default .paircheck/<name> beside the study"
		if runs, _ := os.ReadDir(filepath.Join(path, ".paircheck")); len(runs) > 0 {
			fix = "did you mean " + filepath.Join(path, ".paircheck", runs[0].Name()) + "?"
		}
		return nil, problem.At(problem.Pos{File: path}, "there is no run in this folder", fix)
	case paths.IsFolder(path):
		return nil, ledger.Folder(path).Unreadable(err)
	}
	return nil, verify.Explain(path, err)
}

func (f *reportFlags) readCSV(path string) (report.Input, error) {
	file, err := os.Open(path)
	if err != nil {
		return report.Input{}, problem.At(problem.Pos{File: path},
			"cannot be read: "+errors.Unwrap(err).Error(), "name a run folder, a bundle or a results CSV")
	}
	defer file.Close()
	options := results.Options{Control: f.control, Metric: metric.Metric(f.metric), Scope: manifest.Scope(f.scope), Margin: opt.Of(f.margin)}
	return interop.ReadCSV(file, path, options)
}
