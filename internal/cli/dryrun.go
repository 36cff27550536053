package cli

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"paircheck/internal/base/doc"
	"paircheck/internal/base/phrase"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/run/runner"
)

// writeDryRun lists the order, and then each distinct command once.
func writeDryRun(out io.Writer, prepared *runner.Prepared) error {
	steps, err := prepared.Steps()
	if err != nil {
		return err
	}
	m, page := prepared.Manifest, doc.NewLines(0)
	page.Printf("Dry run of %s, with seed %d. Nothing was written or sent.", m.Study, m.Seed)
	for _, arm := range m.Arms {
		for _, difference := range arm.Differences {
			page.Printf("%s differs from %s in %s", arm.Name, m.Arms[0].Name, difference)
		}
	}
	for _, gate := range m.Gates {
		page.Printf("A gate tests the server of %s before any attempt.", gate.Model)
	}
	if m.Arms[0].Canary != nil {
		page.Printf("One small canary for each arm runs first.")
	}
	if m.Analysis.Design == manifest.Sequential {
		page.Printf("It runs %s.", lengthOf(m))
	}
	if m.OpenEnded {
		page.Printf("Below is the first round. Each later one has every task once more, in a new order.")
	}
	var commands []string
	var rows [][]string
	numbers := map[string]int{}
	for i, step := range steps {
		command := describe(step)
		if numbers[command] == 0 {
			commands = append(commands, command)
			numbers[command] = len(commands)
		}
		rows = append(rows, []string{strconv.Itoa(i + 1), step.Task, strconv.Itoa(step.Repetition), step.Arm, string(step.ID), strconv.Itoa(numbers[command])})
	}
	page.Gap()
	page.Grid("", doc.Columns("order", "task", "repetition", "arm", "identity", "command"), rows)
	for i, command := range commands {
		page.Gap()
		page.Printf("Command %d, with the task's prompt on standard input:", i+1)
		page.Block("", prepared.Scrub(command))
	}
	page.Gap()
	page.Printf("PORT, THROWAWAY-KEY and the temporary folders' names are drawn at launch.")
	_, err = io.WriteString(out, page.String())
	return err
}

func describe(step runner.Step) string {
	var variables []string
	for _, name := range slices.Sorted(maps.Keys(step.Env)) {
		variables = append(variables, name+"="+shellescape.Quote(step.Env[name]))
	}
	proxy := phrase.When(len(step.Proxy) > 0, "  proxy:        "+shellescape.QuoteCommand(step.Proxy)+"\n")
	return proxy + fmt.Sprintf("  agent:        %s\n  environment:  %s\n  sandbox:      %s\n",
		shellescape.QuoteCommand(step.Argv), strings.Join(variables, " "), shellescape.QuoteCommand(step.Wrapper))
}
