package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"paircheck/internal/agent/builtin"
	"paircheck/internal/base/paths"
	"paircheck/internal/study/starter"
)

func demoCommand() *cobra.Command {
	var flags runFlags
	command := &cobra.Command{
		Use:   "demo",
		Short: "Rehearse the bundled study: no key, no network, no agent needed",
		Long: `Rehearse the bundled study: twelve small tasks, done by paircheck's builtin agent with a long
instruction file and with a short one. A scripted model plays each task's solution, so it costs nothing.`,
		Example: "  paircheck demo\n  paircheck demo --out demo-run --format json",
		Args:    arguments(0, 0),
		RunE: func(command *cobra.Command, _ []string) error {
			folder, err := os.MkdirTemp("", "paircheck-demo-")
			if err != nil {
				return err
			}
			defer func() { _ = paths.Remove(folder) }()
			// Three repetitions of twelve tasks are the fewest that can show a saving.
			if err := starter.WriteStudy(folder, starter.Choices{Traits: builtin.Adapter{}.Traits(), Study: "demo", Repetitions: 3}); err != nil {
				return err
			}
			fmt.Fprintln(os.Stderr, "Does a short instruction file (lean) spend less than a long one (baseline)?")
			flags.Rehearse, flags.temporary = true, flags.Out == ""
			if err := flags.run(command.Context(), folder); err != nil {
				return err
			}
			fmt.Fprintln(os.Stderr, "\nNext: `paircheck init my-study` writes this study for your own agent.")
			return nil
		},
	}
	flags.addFlags(command, "a temporary folder, removed afterwards")
	return command
}
