// Package cli is the command line: flags, progress and exit statuses. It holds no rules.
package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"paircheck/internal/base/problem"
	"paircheck/internal/base/termtext"
	"paircheck/internal/base/version"
	"paircheck/internal/cli/selfexec"
)

// Exit statuses. An error that names none is bad input.
const (
	statusCheckFailed = 1
	statusBadInput    = 2
	statusStopped     = 3
)

type statusError struct {
	status int
	error
}

func (e statusError) Unwrap() error { return e.error }

// Main runs paircheck with the process's arguments, and returns its exit status.
func Main() int {
	selfexec.Dispatch()
	root, stdout := rootCommand(), &checkedStdout{}
	root.SetOut(stdout)
	err := root.Execute()
	if !errors.Is(err, stdout.err) {
		err = errors.Join(err, stdout.err)
	}
	if err == nil {
		return 0
	}
	fmt.Fprintln(os.Stderr, "paircheck:", termtext.Lines(err.Error()))
	if failure, ok := errors.AsType[statusError](err); ok {
		return failure.status
	}
	return statusBadInput
}

func rootCommand() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "paircheck",
		Short: "Is a change to your coding agent worth keeping?",
		Long: `paircheck tells you whether a change to your coding agent is worth keeping: an instruction
file, a hook, an MCP server, a model or another agent. A study runs the same tasks with the
change and without it, meters every model request, and compares spend and success.

Exit status: 0 done, whatever the decision; 1 a check failed; 2 bad input, or a refusal
before any spend; 3 stopped early.`,
		Example: `  paircheck demo                      # free: see what you get
  paircheck profile                   # free: where your agent's money went
  paircheck init my-study             # free: a study to edit
  paircheck run my-study --rehearse   # free: a script stands in for the model
  paircheck run my-study              # paid: ends in a decision`,
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("paircheck {{.Version}}\n")
	root.SetFlagErrorFunc(usageError)
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, command := range commands {
			command.GroupID = title
		}
		root.AddCommand(commands...)
	}
	group("Getting started (free)", demoCommand(), initCommand())
	group("Where does my money go? (free)", profileCommand())
	group("What does this change add or remove? (free)", estimateCommand())
	group("What can I test it on? (free)", tasksCommand(), checkCommand())
	group("What will my budget show? (free)", planCommand())
	group("Should I keep it? (run is paid, and so is compare with a budget)", runCommand(), compareCommand(), reportCommand(), showCommand(), reviewCommand())
	group("Can others believe it? (free)", exportCommand(), verifyCommand(), reconcileCommand())
	const others = "Other commands (worker, gate and bench can spend money)"
	group(others, workerCommand(), gateCommand(), benchCommand(), boardCommand(), schemaCommand())
	root.SetHelpCommandGroupID(others)
	root.SetCompletionCommandGroupID(others)
	addBuiltinCommands(root)
	return root
}

func usageError(command *cobra.Command, err error) error {
	return problem.New(err.Error(), fmt.Sprintf("see `%s --help`", command.CommandPath()))
}

// arguments accepts from least to most arguments.
func arguments(least, most int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return usageError(command, fmt.Errorf("usage: %s", command.UseLine()))
		}
		return nil
	}
}

// argumentOr returns the first argument, if there is one.
func argumentOr(args []string, fallback string) string {
	if len(args) == 0 {
		return fallback
	}
	return args[0]
}

// terminalWidth is 0 unless file is a terminal that can erase a line.
func terminalWidth(file *os.File) int {
	width, _, err := term.GetSize(int(file.Fd()))
	switch {
	case err != nil || os.Getenv("TERM") == "dumb":
		return 0
	case width == 0:
		return 80
	}
	return width
}

// addBuiltinCommands adds cobra's help and completion commands, with the examples and refusals that they lack.
func addBuiltinCommands(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	examples := map[string]string{
		"help":       "  paircheck help tasks mine",
		"completion": "  paircheck completion bash > paircheck.bash",
		"bash":       "  paircheck completion bash > ~/.local/share/bash-completion/completions/paircheck",
		"zsh":        `  paircheck completion zsh > "${fpath[1]}/_paircheck"`,
		"fish":       "  paircheck completion fish > ~/.config/fish/completions/paircheck.fish",
		"powershell": "  paircheck completion powershell | Out-String | Invoke-Expression",
	}
	for _, command := range root.Commands() {
		switch command.Name() {
		case "help":
			command.Args = func(_ *cobra.Command, args []string) error {
				_, _, err := root.Find(args)
				return err
			}
		case "completion":
			// Cobra checks arguments only for a command that runs. A misspelt shell would get the help as its script.
			command.RunE = func(command *cobra.Command, _ []string) error { return command.Help() }
			for _, shell := range command.Commands() {
				shell.Example = examples[shell.Name()]
			}
		default:
			continue
		}
		command.Example = examples[command.Name()]
	}
}
