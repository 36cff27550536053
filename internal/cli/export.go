package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"paircheck/internal/base/paths"
	"paircheck/internal/base/phrase"
	"paircheck/internal/base/problem"
	"paircheck/internal/base/termtext"
	"paircheck/internal/evidence/ledger"
	"paircheck/internal/report/verify"
)

func exportCommand() *cobra.Command {
	var file string
	var withText bool
	command := &cobra.Command{
		Use:   "export RUN -o FILE",
		Short: "Write a run as one file to share, called a bundle",
		Long: `Verify a run folder and write it as a bundle, on which verify and report work offline.
Prompts, files, transcripts and diffs are only listed by hash, unless you ask for them.`,
		Example: "  paircheck export my-study/.paircheck/lean-instructions -o run.tar.gz",
		Args:    arguments(1, 1),
		RunE: func(command *cobra.Command, args []string) error {
			if file == "" {
				return usageError(command, errors.New("-o must name the file to write"))
			}
			return export(args[0], file, withText)
		},
	}
	command.Flags().StringVarP(&file, "output", "o", "", "write the bundle, a gzipped tar, to `FILE`")
	command.Flags().BoolVar(&withText, "with-text", false, "include inputs, transcripts and changes, which verify --recheck needs")
	return command
}

func export(folder, file string, withText bool) error {
	target := paths.Real(file)
	info, err := os.Stat(target)
	switch {
	case !paths.IsFolder(folder):
		return problem.At(problem.Pos{File: folder}, "this is not a run folder", "name the folder that `paircheck run` wrote")
	case err == nil && !info.Mode().IsRegular(), !paths.IsFolder(filepath.Dir(target)):
		return problem.At(problem.Pos{File: file}, "the bundle cannot be written there", "give -o a file in a folder that exists")
	case paths.Within(target, paths.Real(folder)):
		return problem.New("-o would write into the run folder", "choose a file outside it")
	}
	if err := ledger.CheckOutside("-o", file); err != nil {
		return err
	}
	result, err := verify.Export(ledger.Folder(folder), target, withText)
	if err != nil {
		return checkFailed(err)
	}
	if !result.Complete {
		fmt.Fprintln(os.Stderr, "warning: the run is unfinished, and the bundle holds only what has run so far")
	}
	if withText {
		fmt.Fprintln(os.Stderr, "warning: the bundle holds whatever the run kept of your tasks, checkers, code and transcripts")
	}
	_, err = fmt.Printf("Wrote %s, with %s withheld.\nManifest  %s\nHead      %s\n",
		termtext.Line(file), phrase.Count(result.Withheld, "blob"), result.Manifest, result.Head)
	return err
}
