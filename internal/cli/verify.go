package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"paircheck/internal/base/doc"
	"paircheck/internal/base/opt"
	"paircheck/internal/base/termtext"
	"paircheck/internal/report/verify"
	"paircheck/internal/run/check"
)

type verifyFlags struct {
	head, format string
	recheck      bool
}

func verifyCommand() *cobra.Command {
	var flags verifyFlags
	command := &cobra.Command{
		Use:   "verify SOURCE",
		Short: "Check that a run or a bundle is intact, and recompute its decision",
		Long: `Check a run folder or a bundle, offline: the chain of events, every blob, each receipt, the order
of the attempts and the report. It exits 1 and names the first thing that does not hold.`,
		Example: `  paircheck verify my-study/.paircheck/lean-instructions
  paircheck verify run.tar.gz --head "$PUBLISHED_HEAD" --recheck`,
		Args: arguments(1, 1),
		RunE: func(command *cobra.Command, args []string) error {
			if err := checkTextOrJSON(flags.format); err != nil {
				return err
			}
			var head *string
			if command.Flags().Changed("head") { // an empty variable must not pass for no --head
				head = &flags.head
			}
			return flags.write(flags.verify(command.Context(), args[0], head))
		},
	}
	command.Flags().StringVar(&flags.head, "head", "", "the published `HASH` of the run's head: in full, or its first 16 digits or more")
	command.Flags().BoolVar(&flags.recheck, "recheck", false, "run the checkers again on the stored changes, in bubblewrap")
	command.Flags().StringVar(&flags.format, "format", "text", "the result's form: text, json")
	return command
}

func (f *verifyFlags) verify(ctx context.Context, source string, head *string) (*verify.Result, error) {
	result, err := verify.Source(source, head)
	if err != nil {
		return nil, err
	}
	if !f.recheck {
		result.NotChecked = append(result.NotChecked, "that the checkers gave the recorded outcomes: --recheck runs them again")
		return result, nil
	}
	ctx, release := untilSignal(ctx)
	defer release()
	if err := check.Recheck(ctx, result); err != nil {
		return nil, err
	}
	return result, nil
}

// checkFailed gives evidence that does not hold its exit status.
func checkFailed(err error) error {
	if _, failed := errors.AsType[*verify.Failure](err); failed {
		return statusError{statusCheckFailed, err}
	}
	return err
}

func (f *verifyFlags) write(result *verify.Result, err error) error {
	failure, failed := errors.AsType[*verify.Failure](err)
	switch {
	case f.format != "json" && err == nil:
		_, err = fmt.Print(describeVerified(result))
		return err
	case f.format != "json" || err != nil && !failed:
		return checkFailed(err)
	}
	answer := struct {
		Schema  string            `json:"schema"`
		OK      bool              `json:"ok"`
		Failure opt.Value[string] `json:"failure"`
		*verify.Result
	}{Schema: "paircheck.verify.v1", OK: !failed, Result: result}
	if failed {
		answer.Failure = opt.Of(termtext.Line(failure.Cause.Error()))
	} else {
		// JSON is read in terminals too.
		result.Study = termtext.Line(result.Study)
		for i, decision := range result.Decisions {
			result.Decisions[i].Candidate, result.Decisions[i].Text = termtext.Line(decision.Candidate), termtext.Line(decision.Text)
		}
		for _, lines := range [][]string{result.Sentences, result.NotChecked} {
			for i := range lines {
				lines[i] = termtext.Line(lines[i])
			}
		}
	}
	return errors.Join(checkFailed(err), doc.WriteJSON(os.Stdout, answer))
}

func describeVerified(result *verify.Result) string {
	page := doc.NewLines(0)
	list := func(lead string, items []string) {
		for _, item := range items {
			page.Paragraph(doc.Plain, lead, item)
		}
	}
	if result.Complete {
		page.Printf("Verified: %s, a finished run.", result.Study)
	} else {
		page.Printf("Verified so far: %s is UNFINISHED. It has no seal, and its numbers cover only what has run.", result.Study)
	}
	if result.Run.Manifest.Rehearsal {
		page.Printf("REHEARSAL: a script stood in for the model, so its numbers prove nothing.")
	}
	for i, decision := range result.Decisions {
		list("", []string{decision.Text, result.Sentences[i]})
	}
	page.Block("", fmt.Sprintf("\nManifest  %s\nHead      %s\n\nChecked", result.Manifest, result.Head))
	list(doc.Indent, result.Checked)
	page.Printf("Not checked")
	list(doc.Indent, result.NotChecked)
	return page.String()
}
