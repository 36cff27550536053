package cli

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"paircheck/internal/analysis/review"
	"paircheck/internal/base/digest"
	"paircheck/internal/base/label"
	"paircheck/internal/base/paths"
	"paircheck/internal/base/problem"
	"paircheck/internal/base/termtext"
	"paircheck/internal/base/textfile"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/ledger"
	"paircheck/internal/report"
	"paircheck/internal/report/packet"
)

const maxSheetBytes = 64 << 20

type reviewFlags struct {
	export, sheet, reviewer string
	quorum                  int
}

func reviewCommand() *cobra.Command {
	var flags reviewFlags
	command := &cobra.Command{
		Use:   "review RUN",
		Short: "Score a run's outputs yourself, blind to which setup made them",
		Long: `Score each cell's output as a shuffled packet with the arm hidden, in the terminal or through a CSV.
A packet takes up to three scores, one for each reviewer. They are sealed in the ledger and cannot
be changed. Without flags, print how far the review is; the result shows once it is complete.

` + review.Rubric,
		Example: `  paircheck review RUN --reviewer r1
  paircheck review RUN --export packets --scores 3
  paircheck review RUN --import packets/scores.csv --reviewer r1`,
		Args: arguments(1, 1),
		RunE: func(command *cobra.Command, args []string) error { return flags.review(command, args[0]) },
	}
	command.Flags().StringVar(&flags.export, "export", "", "write the packets and an empty "+packet.SheetName+" to `DIR`")
	command.Flags().StringVar(&flags.sheet, "import", "", "seal the scores in `FILE`: all of them, or none")
	command.Flags().StringVar(&flags.reviewer, "reviewer", "", "whose scores these are; alone, `NAME` scores in the terminal")
	command.Flags().IntVar(&flags.quorum, "scores", 0, "when the review begins: show no result until each packet has `N` scores (default 1)")
	return command
}

func (f *reviewFlags) check(command *cobra.Command) error {
	switch {
	case f.export != "" && (f.sheet != "" || f.reviewer != ""):
		return errors.New("--export takes neither --import nor --reviewer: every reviewer gets the same packets")
	case f.sheet != "" && f.reviewer == "":
		return errors.New("--import needs --reviewer NAME")
	case command.Flags().Changed("scores") && (f.quorum < 1 || f.quorum > review.MaxScores):
		return fmt.Errorf("--scores must be from 1 to %d", review.MaxScores)
	case f.quorum > 0 && f.export == "" && f.reviewer == "":
		return errors.New("--scores needs --export or --reviewer, which begin the review")
	case f.reviewer != "" && f.sheet == "" && (!term.IsTerminal(int(os.Stdin.Fd())) || !term.IsTerminal(int(os.Stdout.Fd()))):
		return errors.New("there is no terminal to score in: use --export DIR, and then --import FILE --reviewer NAME")
	}
	return nil
}

func (f *reviewFlags) review(command *cobra.Command, folder string) error {
	if err := f.check(command); err != nil {
		return usageError(command, err)
	}
	run, err := openFinished(folder)
	if err != nil {
		return err
	}
	if err := review.Possible(run, report.FromRun(run).Cells); err != nil {
		return err
	}
	if f.export != "" || f.reviewer != "" {
		err := addTo(folder, func(locked *history.Run, add func(event.Addendum) error) error {
			run = locked
			return f.exportOrScore(ledger.Folder(folder), run, add)
		})
		if err != nil {
			return err
		}
	}
	_, err = fmt.Print(termtext.Lines(describeReview(folder, run)))
	return err
}

func (f *reviewFlags) exportOrScore(folder ledger.Folder, run *history.Run, add func(event.Addendum) error) (err error) {
	var reviewer label.Label
	if f.export != "" {
		err = cmp.Or(ledger.CheckOutside("--export", f.export), packet.CheckFolder(f.export))
	} else {
		reviewer, err = review.Reviewer(f.reviewer)
	}
	if err != nil {
		return err
	}
	cells := report.FromRun(run).Cells
	state := review.Of(run, cells)
	seal := func(scores event.Scores) error { return add(event.Addendum{Scores: &scores}) }
	switch {
	case state.Begun() && f.quorum > 0 && f.quorum != state.Quorum:
		return problem.New(fmt.Sprintf("the review began with --scores %d, which cannot be changed", state.Quorum), "leave the flag out")
	case f.sheet != "":
		return importSheet(f.sheet, state, reviewer, seal)
	}
	printer, err := packet.NewPrinter(run, folder.Inputs(), folder.Evidence())
	if err != nil {
		return err
	}
	if !state.Begun() {
		if err := add(event.Addendum{Review: &event.Review{Key: digest.OfText(rand.Text()), Quorum: max(f.quorum, 1)}}); err != nil {
			return err
		}
		state = review.Of(run, cells)
	}
	fmt.Fprint(os.Stderr, packet.Limits)
	if f.export == "" {
		return packet.Dialogue{In: bufio.NewScanner(os.Stdin), Out: os.Stdout, Text: printer.Text, Seal: seal}.Ask(state.Packets, reviewer)
	}
	if err := printer.Export(f.export, state.Packets); err != nil {
		return err
	}
	_, err = fmt.Printf("Wrote %d packets, and the sheet %s.\n", len(state.Packets), termtext.Line(filepath.Join(f.export, packet.SheetName)))
	return err
}

func importSheet(file string, state *review.Review, reviewer label.Label, seal func(event.Scores) error) error {
	text, err := textfile.Read(file, maxSheetBytes)
	if err != nil {
		return err
	}
	scores, err := packet.ReadSheet(text, file, state, reviewer)
	if err != nil {
		return fmt.Errorf("%w\nNo score was imported", err)
	}
	if len(scores.Cells) > 0 {
		if err := seal(scores); err != nil {
			return err
		}
	}
	_, err = fmt.Printf("New scores sealed for %s: %d.\n", reviewer, len(scores.Cells))
	return err
}

func describeReview(folder string, run *history.Run) string {
	input := report.FromRun(run)
	state := review.Of(run, input.Cells)
	text := "The review has not begun.\n"
	if state.Begun() {
		text = state.Progress() + ".\n"
	}
	counts := state.Reviewers()
	for _, reviewer := range slices.Sorted(maps.Keys(counts)) {
		text += fmt.Sprintf("  %s: %d\n", reviewer, counts[reviewer])
	}
	if !state.Complete() {
		return text + fmt.Sprintf(`There is no result until the scoring is complete. To score in the terminal:
  paircheck review %[1]s --reviewer NAME
Or in a spreadsheet:
  paircheck review %[1]s --export DIR
  paircheck review %[1]s --import DIR/%[2]s --reviewer NAME
`, folder, packet.SheetName)
	}
	for _, note := range state.Notes(input.Arms) {
		text += note + "\n"
	}
	return text + "For the claim: paircheck report " + folder + "\n"
}

// openFinished loads a run that can take addenda.
func openFinished(folder string) (*history.Run, error) {
	if err := checkReadable(folder, "the folder that `paircheck run` wrote"); err != nil {
		return nil, err
	}
	if !paths.IsFolder(folder) {
		return nil, problem.At(problem.Pos{File: folder}, "this is a file, and only a run folder can be added to",
			"name the run folder, and export its bundle again afterwards")
	}
	source, err := openRun(folder)
	if err != nil {
		return nil, err
	}
	if !source.Run.Sealed {
		return nil, problem.At(problem.Pos{File: folder}, "the run is unfinished", "finish it first with `paircheck run`")
	}
	return source.Run, nil
}

// addTo holds a finished run's lock while change adds addenda, which the run then includes.
func addTo(folder string, change func(run *history.Run, add func(event.Addendum) error) error) (err error) {
	writer, err := ledger.Folder(folder).Lock()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, writer.Close()) }()
	run, err := openFinished(folder)
	if err != nil {
		return err
	}
	if err := writer.Continue(run); err != nil {
		return err
	}
	return change(run, func(addendum event.Addendum) error { return writer.Emit(event.Event{Addendum: &addendum}) })
}
