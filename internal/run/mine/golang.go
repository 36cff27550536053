package mine

import (
	"regexp"
	"slices"
	"strings"
)

// GoImportLine matches, for git grep, the lines that may import a package.
const GoImportLine = "^(import |\t)([A-Za-z0-9_.]+ )?\"[a-z][A-Za-z0-9_./~-]*\"$"

var goModule = regexp.MustCompile(`(?m)^module\s+"?([^\s"]+)`)

// Every check has a new HOME, so setup compiles what the project imports. `go list -e` passes over what a commit lacks.
func guessGo(p Project, _ string) (Commands, bool) {
	module, packages := p.Read("go.mod"), []string{"testing"}
	own := goModule.FindStringSubmatch(module)
	for _, line := range p.GoImports {
		name := strings.TrimSuffix(line[strings.IndexByte(line, '"')+1:], `"`)
		// To the go command, these are not packages but sets of them.
		isSet := strings.Contains(name, "...") || slices.Contains([]string{"all", "std", "cmd", "tool", "work"}, name)
		if !isSet && (own == nil || name != own[1] && !strings.HasPrefix(name, own[1]+"/")) {
			packages = append(packages, name)
		}
	}
	slices.Sort(packages)
	commands := Commands{
		Test: "go test -vet=off {dirs}", SetupInputs: []string{"**/go.{mod,sum,work,work.sum}", "vendor"},
		Setup: "GOPROXY=off go list -e -export " + strings.Join(slices.Compact(packages), " ") + " >/dev/null",
	}
	if !p.has("vendor/modules.txt") && strings.Contains(module, "require") {
		commands.Setup = "go mod download && " + commands.Setup
	}
	return commands, p.has("go.mod")
}
