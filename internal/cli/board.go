package cli

import (
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"paircheck/internal/base/doc"
	"paircheck/internal/base/paths"
	"paircheck/internal/base/problem"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/ledger"
	"paircheck/internal/evidence/metric"
	"paircheck/internal/interop"
	"paircheck/internal/interop/needlebench"
	"paircheck/internal/report"
	"paircheck/internal/report/board"
	"paircheck/internal/report/html"
)

const boardSources = "a run folder, a bundle, " + interop.Kinds

type boardFlags struct {
	output
	metric, rules string
	exclude       []string
	coverage      float64
	printRules    bool
}

func boardCommand() *cobra.Command {
	var flags boardFlags
	command := &cobra.Command{
		Use:   "board SOURCE...",
		Short: "Rank the arms of several runs, and other tools' results, on the tasks they share",
		Long: `Print a leaderboard: each row's solve rate and spend per solved task, which rows cannot be
told apart, and which cells do not count and why. A rehearsal is listed, and never ranked.

Sources mix freely. Each is a run folder, a bundle,
` + interop.Kinds + ".",
		Example: `  paircheck board my-study/.paircheck/lean-instructions runs jobs/nightly
  paircheck board runs -o board.html
  paircheck board --print-rules > rules.yaml && paircheck board runs --rules rules.yaml`,
		RunE: func(command *cobra.Command, args []string) error {
			if flags.printRules {
				_, err := fmt.Print(needlebench.DefaultRules)
				return err
			}
			if err := arguments(1, math.MaxInt)(command, args); err != nil {
				return err
			}
			return flags.board(args)
		},
	}
	flags.addFlags(command)
	command.Flags().StringVar(&flags.metric, "metric", "", metric.Choices()+" (default: usd if any cell has dollars)")
	command.Flags().StringArrayVar(&flags.exclude, "exclude", nil, "leave out this `TASK`; may be repeated")
	command.Flags().Float64Var(&flags.coverage, "coverage", board.DefaultCoverage,
		"the `SHARE` of its widest row's tasks that a ranking keeps; 0 ranks all rows together")
	command.Flags().StringVar(&flags.rules, "rules", "", "read lists of models, providers, prices and exclusions from `FILE`")
	command.Flags().BoolVar(&flags.printRules, "print-rules", false, "print the built-in rules, to edit for --rules")
	return command
}

func (f *boardFlags) board(sources []string) error {
	inputs := []string{f.rules}
	for _, source := range sources {
		inputs = append(inputs, partsOf(source)...)
	}
	if err := errors.Join(f.check(inputs...), checkChoice("metric", metric.Metric(f.metric), metric.All())); err != nil {
		return err
	}
	if !(f.coverage >= 0 && f.coverage <= 1) {
		return problem.New(fmt.Sprintf("--coverage cannot be %v", f.coverage), "give a share from 0 to 1")
	}
	rules, err := needlebench.ReadRules(f.rules)
	if err != nil {
		return err
	}
	var entries []board.Entry
	for _, source := range sources {
		read, err := readEntries(source, rules)
		if err != nil {
			return err
		}
		entries = append(entries, read...)
	}
	if err := checkSpares("-o", f.file, interop.FilesOf(entries)...); err != nil {
		return err
	}
	built := board.Build(withoutRepeats(entries), board.Options{
		Metric: metric.Metric(f.metric), Coverage: f.coverage, Exclude: append(f.exclude, rules.Exclude...),
	})
	return f.writeView(
		func(w io.Writer) error { return html.WriteBoard(w, built) },
		func(w io.Writer, format doc.Format, style doc.Style) error {
			return board.Write(w, built, format, style)
		},
	)
}

// withoutRepeats keeps one row of results that several sources hold, such as a run and its bundle, or a tree and a folder of it.
func withoutRepeats(entries []board.Entry) []board.Entry {
	seen := map[string]bool{}
	return slices.DeleteFunc(entries, func(entry board.Entry) bool {
		origin := entry.Run
		if origin == "" && len(entry.Cells) > 0 {
			file := entry.Cells[0].Source
			origin = filepath.Join(paths.Real(filepath.Dir(file)), filepath.Base(file))
		}
		key := fmt.Sprintf("%q %q %d", origin, entry.Arm, len(entry.Cells))
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}

func readEntries(source string, rules *needlebench.Rules) ([]board.Entry, error) {
	refuse := func(cause string) error { return problem.At(problem.Pos{File: source}, cause, "name "+boardSources) }
	if err := checkReadable(source, boardSources); err != nil {
		return nil, err
	}
	if !paths.IsFolder(source) {
		if !ledger.CanOpen(source) {
			return nil, refuse("this file is not a bundle")
		}
		opened, err := openRun(source)
		if err != nil {
			return nil, err
		}
		return runEntries(opened.Run, source), nil
	}
	if run, err := ledger.Folder(source).Load(); err == nil {
		return runEntries(run, source), nil
	} else if !errors.Is(err, ledger.ErrNoRun) {
		return nil, err
	}
	entries, err := interop.ReadResults(source, rules)
	if err == nil && len(entries) == 0 {
		err = refuse("there are no results in this folder")
	}
	return entries, err
}

func runEntries(run *history.Run, source string) []board.Entry {
	return board.EntriesOf(report.FromRun(run), run.Manifest.Tasks, source)
}
