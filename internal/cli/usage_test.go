package cli

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"paircheck/internal/base/lazy"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"
)

var (
	comment = regexp.MustCompile(`\s+#\s.*`)
	// A synopsis has brackets around what is optional, and words that stand for a number or for more flags.
	synopsis = strings.NewReplacer(" [", " ", "]", "", " N", " 1", " FLAGS", "")
)

// invocations returns the arguments of each call of paircheck in a line of shell.
func invocations(line string) ([][]string, error) {
	words, err := shellquote.Split(synopsis.Replace(comment.ReplaceAllString(line, "")))
	var calls [][]string
	for i, word := range words {
		if word != "paircheck" {
			continue
		}
		args := words[i+1:]
		if end := slices.IndexFunc(args, func(arg string) bool {
			return slices.Contains([]string{"|", "||", "&&", "&", ">", ">>", "2>", "<"}, arg)
		}); end >= 0 {
			args = args[:end]
		}
		calls = append(calls, args)
	}
	return calls, err
}

// parse reads arguments as paircheck would, and runs nothing. A mention in prose need not be whole.
func parse(args []string, whole bool) (*cobra.Command, error) {
	command, rest, err := rootCommand().Find(args)
	if err != nil {
		return nil, err
	}
	command.InitDefaultHelpFlag()
	command.InitDefaultVersionFlag()
	if !whole {
		for _, arg := range rest {
			if flag, long := strings.CutPrefix(arg, "--"); long && command.Flag(strings.Split(flag, "=")[0]) == nil {
				return nil, fmt.Errorf("unknown flag %s", arg)
			}
		}
		return command, nil
	}
	if err := command.ParseFlags(rest); err != nil || command.Flag("help").Changed {
		return command, err
	}
	return command, command.ValidateArgs(command.Flags().Args())
}

func TestParseRefusesWhatPaircheckWould(t *testing.T) {
	for _, line := range []string{"paircheck rnu", "paircheck demo --nope", "paircheck demo -j many", "paircheck show RUN", "paircheck tasks mien ."} {
		calls, _ := invocations(line)
		if _, err := parse(calls[0], true); err == nil {
			t.Errorf("%s was accepted", line)
		}
	}
}

func TestHelpGroupsEveryCommand(t *testing.T) {
	root := rootCommand()
	for _, command := range root.Commands() {
		if !root.ContainsGroup(command.GroupID) {
			t.Errorf("`%s` is in no group", command.Name())
		}
	}
	path := regexp.MustCompile(`(?s)\(free\)\n  demo .*\(free\)\n  profile .*\(free\)\n  estimate .*\(free\)\n  tasks .*\(free\)\n  plan .*paid[^\n]*\n  run .*\(free\)\n  export `)
	if help := root.UsageString(); !path.MatchString(help) {
		t.Errorf("the help does not follow the user's path:\n%s", help)
	}
}

func TestEveryCommandHasAnExampleThatParses(t *testing.T) {
	for queue := []*cobra.Command{rootCommand()}; len(queue) > 0; queue = append(queue[1:], queue[0].Commands()...) {
		path, shown := queue[0].CommandPath(), false
		for line := range strings.Lines(strings.ReplaceAll(queue[0].Example, "\\\n", " ")) {
			calls, err := invocations(line)
			if err != nil {
				t.Errorf("%s: %v", line, err)
			}
			for _, args := range calls {
				if command, err := parse(args, true); err != nil {
					t.Errorf("%s: %v", line, err)
				} else if strings.HasPrefix(command.CommandPath(), path) {
					shown = true
				}
			}
		}
		if !shown {
			t.Errorf("the help of `%s` has no example of it", path)
		}
	}
}

// This package imports every other.
func TestEveryPatternCompiles(t *testing.T) {
	if count := lazy.CompileAll(); count < 100 {
		t.Errorf("found only %d patterns", count)
	}
}
