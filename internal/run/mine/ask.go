package mine

import (
	"fmt"
	"strings"

	"paircheck/internal/base/lazy"
	"paircheck/internal/base/termtext"
	"paircheck/internal/run/testrun"
)

// The cases of a Go test, and the parameters of a Python one.
var testCase = lazy.Regexp(`^(\S+ > (?:Test|Example|Fuzz)\w*)/.*|^(\S+::\w+)\[.*| #\d+$`)

// askToPass returns what a prompt says of visible tests: which fail, where they are, and how to run them.
func askToPass(failing, programs []string, commands Commands) string {
	const mostListed = 20
	var text strings.Builder
	list := func(names []string) {
		for _, name := range names[:min(mostListed, len(names))] {
			fmt.Fprintf(&text, "- %s\n", termtext.Line(name))
		}
		if len(names) > mostListed {
			fmt.Fprintf(&text, "- and %d more\n", len(names)-mostListed)
		}
	}
	var tests []string
	for _, name := range failing {
		tests = append(tests, testCase().ReplaceAllString(name, "$1$2"))
	}
	if len(tests) > 0 {
		text.WriteString("These tests fail. Make them pass:\n\n")
		list(distinct(tests))
	} else {
		text.WriteString("Some tests fail. Make them pass.\n")
	}
	if len(programs) > 0 {
		text.WriteString("\nThe other tests in these files must pass too, unless they fail for an unrelated reason:\n\n")
		list(programs)
	}
	text.WriteString("\nChange the code, not the tests: any change to tests, their data or their settings is undone before they are run.\n")
	if command := commands.Test; !strings.Contains(command, testrun.ReportsVariable) {
		if commands.Setup != "" {
			command = commands.withPrograms(command)
		}
		fmt.Fprintf(&text, "To run them:\n\n    %s\n", strings.ReplaceAll(command, "\n", "\n    "))
	}
	return text.String()
}
