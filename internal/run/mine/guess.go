package mine

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Project is a repository at one commit.
type Project struct {
	Files []string
	// Read returns a file's text, or "" if there is none.
	Read func(file string) string
	// GoImports holds the lines that match GoImportLine. They are the newest commit's, so that tasks share a setup.
	GoImports []string
}

func (p Project) has(patterns ...string) bool {
	return slices.ContainsFunc(p.Files, func(file string) bool { return matches(file, patterns) })
}

// Commands say how a task is prepared and tested.
type Commands struct {
	// Test may hold {files} and {dirs}; see [Layout.Expand].
	Test  string
	Setup string
	// SetupInputs are the only files that Setup needs, so that tasks can share its result. None means all.
	SetupInputs []string
	// Programs is a folder of the workspace in which Setup installs programs.
	Programs string
}

// An ecosystem guesses commands, given the user's test command or "". It says if the project is not of its kind.
type ecosystem struct {
	sources string
	guess   func(p Project, test string) (Commands, bool)
}

var ecosystems = []ecosystem{
	{"**/*.go", guessGo}, {"**/*.rs", guessRust}, {"**/*.{java,kt}", guessJava}, {"**/*." + jsExtensions, guessNode}, {"**/*.py", guessPython},
}

// guess returns a project's commands. Where it has several languages, that of the changed files decides.
// A test command that the user gave is kept. Test is empty if there is none and the project does not make it plain.
func guess(p Project, changed []string, test string) Commands {
	var guesses []Commands
	var best Commands
	most := 0
	for _, e := range ecosystems {
		if guess, ok := e.guess(p, test); ok {
			guesses = append(guesses, guess)
			if own := len(filter(changed, e.sources)); own > most {
				best, most = guess, own
			}
		}
	}
	if most == 0 && len(guesses) > 0 {
		best = guesses[0]
	}
	best.Test = cmp.Or(test, best.Test)
	return best
}

func filter(files []string, patterns ...string) []string {
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool { return !matches(file, patterns) })
}

func guessRust(p Project, _ string) (Commands, bool) {
	return Commands{Test: "cargo test --offline", Setup: "cargo fetch"}, p.has("Cargo.toml")
}

// Java's tools fetch their test plugins only when tests run.
func guessJava(p Project, _ string) (Commands, bool) {
	if p.has("pom.xml") {
		const maven = `mvn -B -q -Dmaven.repo.local="$HOME/.m2/repository"`
		return Commands{Test: maven + " -o test", Setup: maven + " -Dmaven.test.failure.ignore test && rm -rf target"}, true
	}
	const gradle = `./gradlew --no-daemon -g "$HOME/.gradle"`
	return Commands{Test: gradle + " --offline cleanTest test", Setup: gradle + " testClasses && { " + gradle + " test || true; }"}, p.has("gradlew")
}

func guessNode(p Project, _ string) (Commands, bool) {
	manifest := gjson.Parse(p.Read("package.json"))
	var commands Commands
	if test := manifest.Get("scripts.test").String(); test != "" && !strings.Contains(test, "no test specified") {
		commands.Test = "npm test"
	}
	if len(manifest.Get("dependencies").Map())+len(manifest.Get("devDependencies").Map()) == 0 && !manifest.Get("workspaces").Exists() {
		return commands, manifest.Exists()
	}
	// The project's own install scripts would need its sources, which setup does not see.
	switch {
	case p.has("pnpm-lock.yaml"):
		commands.Setup = "pnpm install --frozen-lockfile --ignore-scripts"
	case p.has("yarn.lock"):
		commands.Setup = "yarn install --frozen-lockfile --ignore-scripts"
	case p.has("package-lock.json", "npm-shrinkwrap.json"):
		commands.Setup = "npm ci --ignore-scripts --no-audit && npm rebuild"
	default:
		commands.Setup = "npm install --no-package-lock --ignore-scripts --no-audit && npm rebuild"
	}
	commands.SetupInputs = []string{"**/package.json", "{package-lock.json,npm-shrinkwrap.json,yarn.lock,pnpm-lock.yaml,pnpm-workspace.yaml,.npmrc,.yarnrc}"}
	commands.Programs = "node_modules/.bin"
	return commands, true
}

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
