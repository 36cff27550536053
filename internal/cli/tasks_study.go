package cli

import (
	"context"
	"fmt"
	"os"

	"al.essio.dev/pkg/shellescape"

	"paircheck/internal/base/paths"
	"paircheck/internal/base/termtext"
	"paircheck/internal/study"
	"paircheck/internal/study/starter"
)

// offerStudy writes a study of the tasks in out, unless there is one. They come from repo at revision.
func offerStudy(ctx context.Context, out, repo, revision string, unisolated bool) error {
	if file := study.FileIn(out); paths.Exists(file) {
		fmt.Fprintf(os.Stderr, "\n%s is unchanged. With `tasks: .` it has these tasks.\n", termtext.Line(file))
	} else {
		choices := studyChoices("mined", unisolated)
		if err := starter.WriteMinedStudy(out, choices); err != nil {
			return err
		}
		fmt.Fprintf(os.Stderr, "\nWrote %s, for the %s agent.\n", termtext.Line(file), choices.Name)
	}
	fmt.Fprintf(os.Stderr, "Try it for free:\n  paircheck check %[1]s\n  paircheck run %[1]s --rehearse\n", termtext.Line(shellescape.Quote(out)))
	printGist(os.Stderr, out)
	return nil
}
