package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"paircheck/internal/agent/builtin"
	"paircheck/internal/base/paths"
	"paircheck/internal/evidence/ledger"
	"paircheck/internal/study/starter"
)

func demoCommand() *cobra.Command {
	var flags runFlags
	command := &cobra.Command{
		Use:   "demo",
		Short: "See a whole study in seconds, with no key, network or agent",
		Long: `Rehearse the bundled study: twelve small tasks, done by paircheck's builtin agent with a long
instruction file and with a short one. A script stands in for the model, so it costs nothing and proves
nothing. Like a model, it takes more or fewer steps, and is sometimes wrong. Its seed was chosen to end
in a decision; so small a study often ends undecided.

The demo shows where the money went, the noise, a failed cell and the decision. With -o, or a --format
other than text, it writes the run's whole report instead.`,
		Example: "  paircheck demo\n  paircheck demo --out demo-run -o demo.html",
		Args:    arguments(0, 0),
		RunE: func(command *cobra.Command, _ []string) error {
			folder, err := os.MkdirTemp("", "paircheck-demo-")
			if err != nil {
				return err
			}
			defer func() { _ = paths.Remove(folder) }()
			choices := starter.Choices{Traits: builtin.Adapter{}.Traits(), Study: "demo", Repetitions: starter.DemoRepetitions}
			flags.Rehearse, flags.Script, flags.tour, flags.temporary = true, starter.DemoScript, true, flags.Out == ""
			if holdsFirstDemo(flags.Out) {
				choices.Repetitions, flags.Script = firstDemoRepetitions, nil
			}
			if err := starter.WriteStudy(folder, choices); err != nil {
				return err
			}
			fmt.Fprintln(os.Stderr, "Does a short instruction file (lean) spend less than a long one (baseline)?")
			if err := flags.run(command.Context(), folder); err != nil {
				return err
			}
			fmt.Fprintln(os.Stderr, "\nNext: `paircheck profile` shows where your own agent's money goes.\n"+
				"      `paircheck init my-study` writes a study like this one for it.")
			return nil
		},
	}
	flags.addFlags(command, "a temporary folder, removed afterwards")
	return command
}

// The first release's demo was shorter, and played each solution exactly. Its folders resume as they began.
const firstDemoRepetitions = 3

// holdsFirstDemo leaves whatever is wrong with the folder for the run to report.
func holdsFirstDemo(out string) bool {
	if out == "" {
		return false
	}
	earlier, err := ledger.Folder(out).Load()
	return err == nil && earlier.Manifest.Repetitions == firstDemoRepetitions
}
