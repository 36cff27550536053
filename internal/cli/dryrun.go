package cli

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"al.essio.dev/pkg/shellescape"

	"paircheck/internal/base/termtext"
	"paircheck/internal/run/runner"
)

// writeDryRun lists the order, and then each distinct command once.
func writeDryRun(out io.Writer, prepared *runner.Prepared) error {
	steps, err := prepared.Steps()
	if err != nil {
		return err
	}
	page := bufio.NewWriter(out)
	fmt.Fprintf(page, "Dry run of %s, with seed %d. Nothing was written or sent.\n", termtext.Line(prepared.Manifest.Study), prepared.Manifest.Seed)
	for _, arm := range prepared.Manifest.Arms {
		for _, difference := range arm.Differences {
			fmt.Fprintln(page, termtext.Line(fmt.Sprintf("%s differs from %s in %s", arm.Name, prepared.Manifest.Arms[0].Name, difference)))
		}
	}
	for _, gate := range prepared.Manifest.Gates {
		fmt.Fprintf(page, "A gate tests the server of %s before any attempt.\n", gate.Model)
	}
	if prepared.Manifest.Arms[0].Canary != nil {
		fmt.Fprintln(page, "One small canary for each arm runs first.")
	}
	fmt.Fprintln(page)
	table := tabwriter.NewWriter(page, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "order\ttask\trepetition\tarm\tidentity\tcommand")
	var commands []string
	numbers := map[string]int{}
	for i, step := range steps {
		command := describe(step)
		if numbers[command] == 0 {
			commands = append(commands, command)
			numbers[command] = len(commands)
		}
		fmt.Fprintf(table, "%d\t%s\t%d\t%s\t%s\t%d\n", i+1, termtext.Line(step.Task), step.Repetition, termtext.Line(step.Arm), step.ID, numbers[command])
	}
	_ = table.Flush() // page keeps the error
	for i, command := range commands {
		fmt.Fprintf(page, "\nCommand %d, with the task's prompt on standard input:\n%s", i+1, termtext.Lines(prepared.Scrub(command)))
	}
	fmt.Fprintln(page, "\nPORT, THROWAWAY-KEY and the temporary folders' names are drawn at launch.")
	return page.Flush()
}

func describe(step runner.Step) string {
	var variables []string
	for _, name := range slices.Sorted(maps.Keys(step.Env)) {
		variables = append(variables, name+"="+shellescape.Quote(step.Env[name]))
	}
	return fmt.Sprintf("  agent:        %s\n  environment:  %s\n  sandbox:      %s\n",
		shellescape.QuoteCommand(step.Argv), strings.Join(variables, " "), shellescape.QuoteCommand(step.Wrapper))
}
