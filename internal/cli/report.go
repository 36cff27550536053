package cli

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"paircheck/internal/analysis/verdict"
	"paircheck/internal/base/doc"
	"paircheck/internal/base/opt"
	"paircheck/internal/base/paths"
	"paircheck/internal/base/phrase"
	"paircheck/internal/base/problem"
	"paircheck/internal/base/termtext"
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
	importFlags
	require, control, metric, scope, question string
	margin, spendMargin                       float64
	method                                    int
}

func reportCommand() *cobra.Command {
	var flags reportFlags
	command := &cobra.Command{
		Use:   "report SOURCE...",
		Short: "Print the decision on a run, or on results from a CSV, Harbor or Inspect",
		Long: `Print the decision on a run folder or a bundle, finished or not, or on a results CSV with the
columns task, arm, repetition, success, and tokens, cost_usd or both. The CSV that bench writes
is read too.

Two or more Harbor jobs or Inspect logs, or folders of them, are paired by task. Their arms are
named by what differs, the first is the control, and tokens without a cost get list prices.`,
		Example: `  paircheck report my-study/.paircheck/lean-instructions --format json
  paircheck report results.csv --control baseline --question no_worse --require no-harm
  paircheck report jobs/before jobs/after
  paircheck report logs --reward match --prices prices.json`,
		Args: arguments(1, math.MaxInt),
		RunE: flags.report,
	}
	flags.addFlags(command)
	flags.addImportFlags(command)
	command.Flags().StringVar(&flags.require, "require", "", "exit 1 unless every comparison meets `WHAT`: "+strings.Join(report.Requirements(), ", "))
	command.Flags().StringVar(&flags.control, "control", "", "for imported results: the control `ARM`, or its job or log (default: the first; in a CSV, baseline or control)")
	command.Flags().StringVar(&flags.metric, "metric", "", "for imported results: "+metric.Choices()+" (default: usd if they have dollars)")
	command.Flags().StringVar(&flags.scope, "scope", "", "for imported results: tasks or suite (default: tasks)")
	command.Flags().Float64Var(&flags.margin, "margin", manifest.DefaultMargin, "for imported results: how much lower success may be")
	command.Flags().StringVar(&flags.question, "question", "", "for imported results: "+phrase.Join(manifest.Questions(), ", ")+" (default: saving)")
	command.Flags().Float64Var(&flags.spendMargin, "spend-margin", 0, "for imported results: how much more a solved task may cost (default: 0.1 for no_worse)")
	command.Flags().IntVar(&flags.method, "method", 0, "for imported results: 1 for the first release's bounds (default: 2)")
	return command
}

func (f *reportFlags) report(command *cobra.Command, sources []string) error {
	inputs := append([]string{f.prices}, partsOf(sources)...)
	if err := errors.Join(f.check(inputs...), checkChoice("require", f.require, report.Requirements())); err != nil {
		return err
	}
	input, attempts, err := f.read(command, sources...)
	if err != nil {
		return err
	}
	built := report.Build(input)
	if f.format == string(doc.CSV) && input.Apart {
		for _, banner := range built.Banners() {
			fmt.Fprintln(os.Stderr, "warning:", termtext.Line(banner.Text))
		}
	}
	if err := f.write(built, attempts); err != nil || f.require == "" {
		return err
	}
	switch met, why := built.Meets(report.Requirement(f.require)); {
	case !built.Complete && built.Evidence == verdict.Imported:
		return statusError{statusStopped, problem.New("--require needs finished runs", "finish them with `harbor job resume` or `inspect eval-retry`")}
	case !built.Complete:
		return statusError{statusStopped, problem.New("--require needs a finished run", "resume it with "+built.ResumeCommand())}
	case !met:
		return statusError{statusCheckFailed, fmt.Errorf("--require %s is not met: %s", f.require, why)}
	}
	for _, c := range built.Comparisons {
		if f.require == string(report.RequireNoHarm) && c.Decision != verdict.Adopt {
			fmt.Fprintln(os.Stderr, termtext.Line("--require no-harm is met: no harm is shown for "+c.Candidate+", which is not proof that there is none."))
		}
	}
	return nil
}

// read returns no source for imported results, which have no attempts.
func (f *reportFlags) read(command *cobra.Command, sources ...string) (report.Input, *inspect.Source, error) {
	batches, err := f.readBatches(sources)
	if err != nil {
		return report.Input{}, nil, err
	} else if len(batches) > 0 {
		input, err := f.compare(command, batches)
		return input, nil, err
	}
	if f.importFlags != (importFlags{}) {
		return report.Input{}, nil, problem.New("--reward and --prices are for Harbor jobs and Inspect logs", "leave them out")
	}
	path := sources[0]
	if !ledger.CanOpen(path) {
		input, err := f.readCSV(command, path)
		return input, nil, err
	}
	for _, flag := range []string{"control", "metric", "scope", "margin", "question", "spend-margin"} {
		if command.Flags().Changed(flag) {
			return report.Input{}, nil, problem.New("--"+flag+" is for a CSV: a run's analysis was frozen before it began", "leave the flag out")
		}
	}
	source, err := openRun(path)
	if err != nil {
		return report.Input{}, nil, err
	}
	if frozen := source.Run.Manifest.Analysis.Method; command.Flags().Changed("method") && manifest.Method(f.method) != frozen {
		return report.Input{}, nil, problem.New(fmt.Sprintf("--method is for a CSV: this run was frozen with method %d", frozen),
			"leave the flag out, or give it the run's cells from `--format csv`")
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
	}
	return nil, unreadableRun(path, err)
}

func unreadableRun(path string, err error) error {
	if paths.IsFolder(path) {
		return ledger.Folder(path).Unreadable(err)
	}
	return verify.Explain(path, err)
}

func (f *reportFlags) analysis(command *cobra.Command) (results.Options, error) {
	options := results.Options{
		Control: f.control, Metric: metric.Metric(f.metric), Scope: manifest.Scope(f.scope), Margin: opt.Of(f.margin),
		Question: manifest.Question(f.question), Method: manifest.Method(f.method),
	}
	if command.Flags().Changed("spend-margin") {
		options.SpendMargin = opt.Of(f.spendMargin)
	}
	if command.Flags().Changed("method") && (options.Method < manifest.FirstMethod || options.Method > manifest.LatestMethod) {
		return options, problem.New(fmt.Sprintf("there is no method %d", f.method), "use 1 or 2")
	}
	return options, nil
}

func (f *reportFlags) readCSV(command *cobra.Command, path string) (report.Input, error) {
	options, err := f.analysis(command)
	if err != nil {
		return report.Input{}, err
	}
	file, err := os.Open(path)
	if err != nil {
		return report.Input{}, problem.At(problem.Pos{File: path},
			"cannot be read: "+errors.Unwrap(err).Error(), "name a run folder, a bundle, a results CSV, or Harbor jobs or Inspect logs")
	}
	defer file.Close()
	return interop.ReadCSV(file, path, options)
}
