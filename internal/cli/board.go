package cli

import (
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/spf13/cobra"

	"paircheck/internal/base/doc"
	"paircheck/internal/base/problem"
	"paircheck/internal/evidence/metric"
	"paircheck/internal/interop"
	"paircheck/internal/interop/needlebench"
	"paircheck/internal/report/board"
	"paircheck/internal/report/html"
)

type boardFlags struct {
	importFlags
	output
	metric, rules  string
	exclude        []string
	coverage       float64
	printRules     bool
	keepDuplicates bool
}

func boardCommand() *cobra.Command {
	var flags boardFlags
	command := &cobra.Command{
		Use:   "board SOURCE...",
		Short: "Rank the setups of several runs, or of other tools, on shared tasks",
		Long: `Print a leaderboard: the cheapest row that is not measurably worse than the best, each row's
solve rate and spend per solved task, which rows cannot be told apart, and which cells do not
count and why. A rehearsal is listed, and never ranked.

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
	flags.addImportFlags(command)
	command.Flags().StringVar(&flags.metric, "metric", "", metric.Choices()+" (default: usd if any cell has dollars)")
	command.Flags().StringArrayVar(&flags.exclude, "exclude", nil, "leave out this `TASK`; may be repeated")
	command.Flags().Float64Var(&flags.coverage, "coverage", board.DefaultCoverage,
		"the `SHARE` of its widest row's tasks that each row of a ranking must have; 0 asks for one task")
	command.Flags().BoolVar(&flags.keepDuplicates, "keep-duplicates", false, "keep the cells of a duplicate column that differ from their twin")
	command.Flags().StringVar(&flags.rules, "rules", "", "read lists of models, providers, prices and exclusions from `FILE`")
	command.Flags().BoolVar(&flags.printRules, "print-rules", false, "print the built-in rules, to edit for --rules")
	return command
}

func (f *boardFlags) board(sources []string) error {
	inputs := append([]string{f.rules, f.prices}, partsOf(sources)...)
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
	rules.KeepDuplicates = f.keepDuplicates
	entries, err := readSources(sources, rules, f.importFlags)
	if err != nil {
		return err
	}
	if err := checkSpares("-o", f.file, interop.FilesOf(entries)...); err != nil {
		return err
	}
	built := board.Build(entries, board.Options{
		Metric: metric.Metric(f.metric), Coverage: f.coverage, Exclude: append(f.exclude, rules.Exclude...),
	})
	return f.writeView(
		func(w io.Writer) error { return html.WriteBoard(w, built) },
		func(w io.Writer, format doc.Format, style doc.Style) error {
			return board.Write(w, built, format, style)
		},
	)
}
