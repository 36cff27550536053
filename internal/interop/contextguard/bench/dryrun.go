package bench

import (
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"paircheck/internal/interop/contextguard"
)

// preview prints what each run asks of Claude Code, as the one command that the suite's files describe.
func (l *live) preview(targets []contextguard.Target) error {
	for _, target := range targets {
		prompt, err := target.Task.PromptFor(target.Variant.Name)
		if err != nil {
			return err
		}
		l.say("run %s ...", target)
		command := shellescape.QuoteCommand(append(arguments(l.ClaudeBin, target), "--", prompt))
		l.say("  %s (dry-run; CSV not updated)", contextguard.Result{Success: true, TokensMeasured: true, Notes: "dry-run: " + command}.Outcome())
	}
	l.say("completed %d run(s) (dry-run; no CSV writes)", len(targets))
	return nil
}

func arguments(bin string, target contextguard.Target) []string {
	task := target.Task
	argv := []string{bin, "-p", "--model", task.Model, "--max-turns", strconv.Itoa(task.MaxTurns), "--output-format", task.OutputFormat}
	if task.OutputFormat == "stream-json" {
		argv = append(argv, "--verbose")
	}
	if task.Effort != "" {
		argv = append(argv, "--effort", task.Effort)
	}
	if budget, given := task.MaxBudget.Get(); given {
		dollars := budget.Decimal()
		if !strings.Contains(dollars, ".") {
			dollars += ".0"
		}
		argv = append(argv, "--max-budget-usd", dollars)
	}
	if len(task.AllowedTools) > 0 {
		argv = append(argv, "--allowedTools", strings.Join(task.AllowedTools, ","))
	}
	if m := target.Variant.Measurement; m != nil {
		argv = append(argv, "--settings", m.SettingsFile, "--setting-sources", strings.Join(m.SettingSources, ","), "--include-hook-events", "--no-session-persistence")
	}
	return append(argv, target.Variant.ExtraArgs...)
}
