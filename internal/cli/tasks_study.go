package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"al.essio.dev/pkg/shellescape"

	"paircheck/internal/agent"
	"paircheck/internal/base/paths"
	"paircheck/internal/base/problem"
	"paircheck/internal/base/termtext"
	"paircheck/internal/files/gitrepo"
	"paircheck/internal/study"
	"paircheck/internal/study/starter"
)

// offerStudy writes a study of the tasks in out, unless there is one. They come from repo at revision.
func offerStudy(ctx context.Context, out, repo, revision string, unisolated bool) error {
	if file := study.FileIn(out); paths.Exists(file) {
		fmt.Fprintf(os.Stderr, "\n%s is unchanged. With `tasks: .` it has these tasks.\n", termtext.Line(file))
		if starter.OutgrewSuite(out) {
			fmt.Fprintln(os.Stderr, "They are now enough to generalise from. Write `scope: tasks` there, so that a verdict need not wait for all of them.")
		}
	} else {
		choices := studyChoices("mined", unisolated)
		instructions, err := latestInstructions(ctx, out, repo, revision, choices.Traits)
		if err != nil {
			return err
		}
		if err := starter.WriteMinedStudy(out, choices, instructions); err != nil {
			return err
		}
		fmt.Fprintf(os.Stderr, "\nWrote %s, for the %s agent.\n", termtext.Line(file), choices.Name)
		fmt.Fprintln(os.Stderr, termtext.Line(describeQuestion(instructions, choices.Traits)))
	}
	fmt.Fprintf(os.Stderr, "Try it for free:\n  paircheck check %[1]s\n  paircheck run %[1]s --rehearse\n", termtext.Line(shellescape.Quote(out)))
	printGist(os.Stderr, out)
	return nil
}

// latestInstructions finds those of HEAD, or of revision in a repository whose HEAD is no commit.
func latestInstructions(ctx context.Context, out, repo, revision string, traits agent.Traits) (starter.Instructions, error) {
	repository, err := gitrepo.Find(ctx, repo)
	if err != nil {
		return starter.Instructions{}, err
	}
	commit, err := repository.Resolve(ctx, "HEAD")
	if err != nil {
		commit = revision
	}
	instructions, err := starter.FindInstructions(ctx, repository, commit, traits)
	if err != nil {
		return starter.Instructions{}, err
	}
	instructions.Repo, err = filepath.Rel(paths.Real(out), paths.Real(repository.Folder))
	return instructions, err
}

func describeQuestion(instructions starter.Instructions, traits agent.Traits) string {
	if len(instructions.Read) == 0 {
		return fmt.Sprintf("Commit %.12s has no instruction file that this agent reads as it starts, such as %s, "+
			"so the study tries one short instruction against none.", instructions.Commit, traits.InstructionFile)
	}
	return fmt.Sprintf("It compares the instruction files of commit %.12s (%s) with none, in every task.", instructions.Commit, problem.Some(instructions.Read))
}
