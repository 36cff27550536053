package cli

import (
	"bufio"
	"cmp"
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"paircheck/internal/base/doc"
	"paircheck/internal/base/problem"
	"paircheck/internal/evidence/ledger"
	"paircheck/internal/report"
	"paircheck/internal/report/inspect"
)

// shownBytes is how much of each text a cell's overview holds, by format.
var shownBytes = map[doc.Format]int{doc.Text: 4 << 10, doc.JSON: 1 << 20}

type showFlags struct {
	repetition, attempt int
	format, part        string
	raw                 bool
}

func showCommand() *cobra.Command {
	var flags showFlags
	command := &cobra.Command{
		Use:   "show RUN TASK [ARM]",
		Short: "Show one arm's result on a task: its requests, diff, checker output and transcript",
		Long: `Show what happened in one cell of a run folder or a bundle: each attempt's ending, requests, diff,
checker output and transcript. Without ARM, every arm's cell is shown. Long texts are cut; --part gives one whole.`,
		Example: `  paircheck show demo-run bug-fix lean --repetition 1
  paircheck show demo-run bug-fix lean --part transcript | less
  paircheck show demo-run bug-fix lean --part diff --raw > change.diff`,
		Args: arguments(2, 3),
		RunE: func(_ *cobra.Command, args []string) error {
			return flags.show(args[0], args[1], argumentOr(args[2:], ""))
		},
	}
	command.Flags().IntVar(&flags.repetition, "repetition", 0, "show repetition `N`, counting from 0")
	command.Flags().StringVar(&flags.format, "format", string(doc.Text), "text or json")
	command.Flags().StringVar(&flags.part, "part", "", "print only this text, whole: "+strings.Join(inspect.Parts(), ", "))
	command.Flags().IntVar(&flags.attempt, "attempt", 0, "with --part: take it from attempt `N`, counting from 1 (default: the last)")
	command.Flags().BoolVar(&flags.raw, "raw", false, "with --part: the exact bytes, control characters too, for a file or a pipe")
	return command
}

func (f *showFlags) check() error {
	switch {
	case f.part == "" && (f.raw || f.attempt != 0):
		return problem.New("--raw and --attempt go with --part", "add --part, or leave them out")
	case f.part != "" && f.format == string(doc.JSON):
		return problem.New("--part prints a text as it is, not as JSON", "leave out --format")
	case f.raw && term.IsTerminal(int(os.Stdout.Fd())):
		return problem.New("--raw would let an agent's text steer this terminal", "send it to a file, or leave out --raw")
	}
	return errors.Join(checkTextOrJSON(f.format), checkChoice("part", f.part, inspect.Parts()))
}

func (f *showFlags) show(path, task, arm string) error {
	if err := errors.Join(f.check(), checkReadable(path, "a run folder or a bundle")); err != nil {
		return err
	}
	if !ledger.CanOpen(path) {
		return problem.At(problem.Pos{File: path}, "this is neither a run folder nor a bundle", "name one of those: a results CSV holds no attempts")
	}
	source, err := openRun(path)
	if err != nil {
		return err
	}
	found, err := inspect.Find(report.Build(report.FromRun(source.Run)).Cells, task, arm, f.repetition)
	if err != nil {
		return err
	}
	cells := make([]inspect.Cell, len(found))
	for i, judged := range found {
		cells[i] = source.Cell(judged)
	}
	if f.part != "" {
		return f.showPart(source, cells)
	}
	format := doc.Format(cmp.Or(f.format, string(doc.Text)))
	if err := source.Load(cells, shownBytes[format]); err != nil {
		return err
	}
	if format == doc.JSON {
		return inspect.WriteJSON(os.Stdout, cells)
	}
	return source.WriteText(os.Stdout, cells)
}

func (f *showFlags) showPart(source *inspect.Source, cells []inspect.Cell) error {
	if len(cells) > 1 {
		return problem.New("--part needs one cell", "name the arm, such as "+cells[0].Arm)
	}
	text, err := cells[0].Text(f.attempt, inspect.Part(f.part))
	if err != nil {
		return err
	}
	write, out := source.CopyPrintable, bufio.NewWriter(os.Stdout)
	if f.raw {
		write = source.Copy
	}
	return errors.Join(write(out, text), out.Flush())
}
