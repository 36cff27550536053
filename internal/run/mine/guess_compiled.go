package mine

import (
	"path"
	"slices"
	"strings"

	"paircheck/internal/base/lazy"
	"paircheck/internal/run/testrun"
)

func guessRust(_ Project, root, _ string) Commands {
	return Commands{Test: "cargo test --offline", Setup: in(root, "cargo fetch")}
}

// A module builds only together with the rest, from the top.
func javaRoot(p Project, folder string) (root string, found bool) {
	nearest(folder, func(folder string) bool {
		if p.holds(folder, "pom.xml", "gradlew") {
			root, found = folder, true
		}
		return false
	})
	return root, found
}

// Java's tools fetch their test plugins only when tests run.
func guessJava(p Project, root, _ string) Commands {
	const maven, gradle = `mvn -B -q -Dmaven.repo.local="$HOME/.m2/repository"`, `./gradlew --no-daemon -g "$HOME/.gradle"`
	c := Commands{Test: gradle + " --offline cleanTest test", Setup: in(root, gradle+" testClasses && { "+gradle+" test || true; }")}
	if p.holds(root, "pom.xml") {
		c = Commands{Test: maven + " -o test", Setup: in(root, maven+" -Dmaven.test.failure.ignore test && rm -rf target")}
	}
	// A report from before the check would count for a test that no longer runs.
	const reports = `find . \( -path '*/surefire-reports/*' -o -path '*/test-results/*' \) -name 'TEST-*.xml' -exec `
	c.Recorded = "(" + reports + "rm {} +; " + c.Test + "; status=$?; " + reports + `cp {} "$` + testrun.ReportsVariable + `" \;; exit $status)`
	return c
}

// GoImportLine matches, for git grep, the lines that may import a package.
const GoImportLine = "^(import |\t)([A-Za-z0-9_.]+ )?\"[a-z][A-Za-z0-9_./~-]*\"$"

var goModule = lazy.Regexp(`(?m)^module\s+"?([^\s"]+)`)

// Every check has a new HOME, so setup compiles what the project imports. `go list -e` passes over what a commit lacks.
func guessGo(p Project, root, _ string) Commands {
	module, packages := p.Read(path.Join(root, "go.mod")), []string{"testing", "testing/internal/testdeps"}
	own := goModule().FindStringSubmatch(module)
	for _, line := range p.GoImports {
		name := strings.TrimSuffix(line[strings.IndexByte(line, '"')+1:], `"`)
		// To the go command, these are not packages but sets of them.
		isSet := strings.Contains(name, "...") || slices.Contains([]string{"all", "std", "cmd", "tool", "work"}, name)
		if !isSet && (own == nil || name != own[1] && !strings.HasPrefix(name, own[1]+"/")) {
			packages = append(packages, name)
		}
	}
	slices.Sort(packages)
	setup := "GOPROXY=off go list -e -export " + strings.Join(slices.Compact(packages), " ") + " >/dev/null"
	if !p.holds(root, "vendor/modules.txt") && strings.Contains(module, "require") {
		setup = "go mod download && " + setup
	}
	return Commands{Test: "go test -vet=off {dirs}", Setup: in(root, setup), SetupInputs: []string{"**/go.{mod,sum,work,work.sum}", inFolder(root, "vendor")}}
}
