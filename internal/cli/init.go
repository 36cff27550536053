package cli

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"paircheck/internal/agent"
	"paircheck/internal/agent/builtin"
	"paircheck/internal/agent/known"
	"paircheck/internal/base/phrase"
	"paircheck/internal/base/termtext"
	"paircheck/internal/interop/contextguard"
	"paircheck/internal/sandbox"
	"paircheck/internal/study"
	"paircheck/internal/study/starter"
)

func initCommand() *cobra.Command {
	var from contextguard.Source
	command := &cobra.Command{
		Use:   "init [DIR]",
		Short: "Write a study to edit: what to compare, and twelve starter tasks",
		Long: `Write study.yaml, two arms and twelve starter tasks into DIR (default: this folder), for the
first agent found on PATH, or else for paircheck's builtin one. Nothing is overwritten.

With --from, the tasks and arms are instead those of a suite that ` + "`paircheck bench`" + ` runs.`,
		Example: "  paircheck init my-study\n  paircheck init my-study --from bench/tasks.json",
		Args:    arguments(0, 1),
		RunE: func(command *cobra.Command, args []string) error {
			folder, unisolated := argumentOr(args, "."), sandbox.Bwrap.Probe(command.Context())
			if from != (contextguard.Source{}) {
				return initFrom(command, from, folder, unisolated)
			}
			choices := studyChoices("lean-instructions", unisolated != nil)
			if err := starter.WriteStudy(folder, choices); err != nil {
				return err
			}
			warnUnisolated(unisolated, folder)
			_, err := fmt.Printf("Wrote %s, two arms and twelve tasks, for the %s agent.\n\n"+
				"Try it for free:\n  paircheck estimate %[3]s\n  paircheck check %[3]s\n  paircheck run %[3]s --rehearse\nThen, with %[4]s set, for real:\n  paircheck run %[3]s\n",
				termtext.Line(filepath.Join(folder, study.FileName)), choices.Name, termtext.Line(shellescape.Quote(folder)), choices.KeyEnv)
			if choices.Executable == "" {
				fmt.Println("No agent's CLI is on PATH. To test one, install it and run init again, into a new folder.")
			}
			if choices.OfferLogin && !choices.Login {
				fmt.Printf("With a subscription instead of a key, see `auth: login` in %s.\n", study.FileName)
			}
			printGist(os.Stdout, folder)
			return err
		},
	}
	command.Flags().StringVar(&from.Tasks, "from", "", "convert the suite whose tasks.json is `FILE`")
	command.Flags().StringVar(&from.Variants, "variants", "", "with --from, its variants' `FILE` (default: variants.json beside the tasks)")
	command.Flags().StringVar(&from.ProjectRoot, "project-root", "",
		"with --from, start tasks without a fixture tree from a copy of `DIR` (default: this folder)")
	return command
}

func initFrom(command *cobra.Command, from contextguard.Source, folder string, unisolated error) error {
	if from.Tasks == "" {
		return usageError(command, errors.New("--variants and --project-root need --from"))
	}
	converted, warnings, err := contextguard.Convert(from, folder, unisolated != nil)
	if err != nil {
		return err
	}
	warnUnisolated(unisolated, folder)
	for _, warning := range warnings {
		fmt.Fprintln(os.Stderr, "warning:", termtext.Line(warning))
	}
	file := termtext.Line(filepath.Join(folder, study.FileName))
	if _, err := study.Load(folder); err != nil {
		return fmt.Errorf("%s is written, and needs correcting before it runs:\n%w", file, err)
	}
	_, err = fmt.Printf("Wrote %s, %s and %s.\n\nTry it for free:\n  paircheck check %[4]s\nThen, for real:\n  paircheck run %[4]s\n", file,
		phrase.Count(len(converted.Variants), "arm"), phrase.Count(len(converted.Tasks), "task"), termtext.Line(shellescape.Quote(folder)))
	printGist(os.Stdout, folder)
	return err
}

func warnUnisolated(cause error, folder string) {
	if cause != nil {
		sandbox.Unisolated{Obstacle: cause, Stake: sandbox.Planned, Step: sandbox.RemoveLine(study.FileIn(folder))}.Warn(plainDisplay().Notice)
	}
}

// studyChoices fits a new study to this machine's agent and credentials.
func studyChoices(name string, unisolated bool) starter.Choices {
	traits := installedAgent()
	choices := starter.Choices{
		Traits: traits, Study: name, KeyEnv: study.KeyEnv(traits, agent.Settings{Model: traits.StarterModel}),
		Unisolated: unisolated,
	}
	// A subscriber has no key. With a token already at hand, the study uses it; else it shows how.
	choices.OfferLogin = traits.LoginEnv != "" && os.Getenv(choices.KeyEnv) == ""
	if choices.OfferLogin && os.Getenv(traits.LoginEnv) != "" {
		choices.Login, choices.KeyEnv = true, traits.LoginEnv
	}
	return choices
}

func installedAgent() agent.Traits {
	for _, adapter := range known.All() {
		if _, err := exec.LookPath(adapter.Traits().Executable); err == nil {
			return adapter.Traits()
		}
	}
	return builtin.Adapter{}.Traits()
}
