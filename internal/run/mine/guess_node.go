package mine

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/tidwall/gjson"

	"paircheck/internal/base/lazy"
	"paircheck/internal/base/phrase"
)

var nodeLocks = []string{"pnpm-lock.yaml", "yarn.lock", "package-lock.json", "npm-shrinkwrap.json", "bun.lock", "bun.lockb"}

func nodeManifest(p Project, folder string) gjson.Result {
	if !p.holds(folder, "package.json") {
		return gjson.Result{}
	}
	return gjson.Parse(strings.TrimPrefix(p.Read(path.Join(folder, "package.json")), "\uFEFF"))
}

// A package that does not say how to test it is tested from above.
func nodeRoot(p Project, folder string) (string, bool) {
	root, found := nearest(folder, func(folder string) bool { return nodeTest(nodeManifest(p, folder), nil) != "" })
	if found {
		return root, true
	}
	return byManifest("package.json")(p, folder)
}

func guessNode(p Project, root, _ string) Commands {
	own := nodeManifest(p, root)
	top, _ := nearest(root, func(folder string) bool {
		return p.holds(folder, nodeLocks...) || p.holds(folder, "pnpm-workspace.yaml") || nodeManifest(p, folder).Get("workspaces").Exists()
	})
	manifest := nodeManifest(p, top)
	if !p.holds(top, nodeLocks...) && !p.holds(top, "pnpm-workspace.yaml") && !manifest.Get("workspaces").Exists() {
		top, manifest = root, own
	}
	c := Commands{Test: nodeTest(own, below(root, filter(p.Files, runnable...)))}
	needs := func(m gjson.Result) bool {
		return len(m.Get("dependencies").Map())+len(m.Get("devDependencies").Map()) > 0
	}
	if !needs(own) && !needs(manifest) && !manifest.Get("workspaces").Exists() {
		return c
	}
	// The installers' caches would double the size of every task.
	c.Setup = in(top, nodeInstall(p, top, root, manifest)) + ` && rm -rf "$HOME/.npm" "$HOME/.cache" "$HOME/.bun" "$HOME/.yarn" "$HOME/.local/share/pnpm"`
	c.SetupInputs = []string{
		inFolder(top, "**/package.json"), inFolder(top, "{"+strings.Join(nodeLocks, ",")+"}"),
		inFolder(top, "{pnpm-workspace.yaml,.npmrc,.yarnrc,.yarnrc.yml,.yarn,patches}"),
	}
	c.Programs = []string{path.Join(root, "node_modules/.bin"), path.Join(top, "node_modules/.bin")}
	if name := own.Get("name").String(); packageName().MatchString(name) {
		c.uninstall = "find . -type d -path " + shellescape.Quote("*/node_modules/"+name) + " -prune -exec rm -rf {} +"
	}
	return c
}

var (
	packageName    = lazy.Regexp(`^(?:@[\w.-]+/)?\w[\w.-]*$`)
	packageManager = lazy.Regexp(`^(\w+)@(\d[\w.-]*)`)
	pnpmLock       = lazy.Regexp(`lockfileVersion: '?(\d+)`)
)

// nodeInstall has npx fetch the project's own installer. The project's install scripts would need its sources, which setup does not see.
func nodeInstall(p Project, top, root string, manifest gjson.Result) string {
	named := append(packageManager().FindStringSubmatch(manifest.Get("packageManager").String()), "", "", "")
	version := func(tool, otherwise string) string {
		if named[1] == tool {
			return named[2]
		}
		return otherwise
	}
	switch {
	case p.holds(top, "pnpm-lock.yaml", "pnpm-workspace.yaml"):
		format := append(pnpmLock().FindStringSubmatch(p.Read(path.Join(top, "pnpm-lock.yaml"))), "", "")[1]
		return "npx --yes pnpm@" + version("pnpm", cmp.Or(map[string]string{"5": "7", "6": "8"}[format], "10")) + " install --ignore-scripts" +
			phrase.When(root != top, " --filter . --filter "+shellescape.Quote("{./"+strings.TrimPrefix(root, top+"/")+"}..."))
	case p.holds(top, "yarn.lock") && strings.Contains(p.Read(path.Join(top, "yarn.lock")), "__metadata:"):
		return "YARN_NODE_LINKER=node-modules YARN_IGNORE_PATH=1 npx --yes -p @yarnpkg/cli-dist@" + version("yarn", "4") + " yarn install --mode=skip-build"
	case p.holds(top, "yarn.lock"):
		return "npx --yes yarn@1 install --pure-lockfile --ignore-scripts --ignore-engines"
	case p.holds(top, "package-lock.json", "npm-shrinkwrap.json"):
		return "npm ci --ignore-scripts --no-audit && npm rebuild"
	case p.holds(top, "bun.lock", "bun.lockb"):
		return "npx --yes bun@" + version("bun", "1") + " install --no-save --ignore-scripts"
	}
	return "npm install --no-package-lock --ignore-scripts --no-audit && npm rebuild"
}

var buildStep = lazy.Regexp(`\b(?:build|compile|tsc|babel|rollup|tsup)\b`)

// nodeTest returns the runner that the test script starts, for {files} alone: the whole script may also lint, check types and
// measure coverage. programs are the package's tests.
func nodeTest(manifest gjson.Result, programs []string) string {
	script := manifest.Get("scripts.test").String()
	if script == "" || strings.Contains(script, "no test specified") {
		for _, name := range []runner{vitest, jest, mocha} {
			if manifest.Get("devDependencies." + string(name)).Exists() {
				return narrow(call{words: []string{string(name)}}, nil)
			}
		}
		return ""
	}
	built := false
	for _, c := range slices.Concat(scriptCalls(manifest, "pretest", 0), scriptCalls(manifest, "test", 0)) {
		switch name, _ := c.runner(); {
		// These two compile the tests themselves. The others may be given what an earlier step compiled.
		case name == vitest, name == jest, (name == mocha || name == nodeRunner) && !built:
			return narrow(c, programs)
		default:
			line := strings.Join(c.words, " ")
			built = built || buildStep().MatchString(line) && !strings.Contains(line, "--noEmit")
		}
	}
	return "npm test"
}

// scriptCalls returns the commands of a script, and those of the scripts that it runs in their place.
func scriptCalls(manifest gjson.Result, name string, depth int) (all []call) {
	const deepest = 4
	scripts := manifest.Get("scripts").Map()
	for _, c := range calls(scripts[name].String()) {
		started := c.scripts()
		if len(started) == 0 || !scripts[started[0]].Exists() || depth == deepest {
			all = append(all, c)
			continue
		}
		for _, name := range started {
			all = append(all, scriptCalls(manifest, name, depth+1)...)
		}
	}
	return all
}

var (
	unwantedWord = lazy.Regexp(`^(?:run|watch|dev|--(?:run|watch|watchAll|coverage\S*|collectCoverage\S*|experimental-test-coverage|typecheck\S*|bail|ui))$`)
	takesPath    = []string{"-r", "--require", "--import", "--loader", "-c", "--config", "--file", "--root", "--dir", "--rootDir", "--exclude", "--ignore", "--project"}
)

// narrow returns a runner's command with {files} in the place of its own choice of tests.
func narrow(c call, programs []string) string {
	name, at := c.runner()
	words := slices.Clone(c.assignments)
	for i, word := range c.words[:at+1] {
		switch {
		case strings.Contains(word, "=") && word[0] != '-' && !slices.Contains(c.words[:i], "node"): // as after cross-env
			words = append(words, word)
		case i == at || slices.Contains(c.words[:i+1], "node") || word == "tsx":
			words = append(words, word)
		}
	}
	if name == vitest {
		words = append(words, "run")
	}
	for i := at + 1; i < len(c.words); i++ {
		word := c.words[i]
		pattern := path.Clean(strings.Trim(word, `'"`))
		chooses := !slices.Contains(takesPath, c.words[i-1]) && len(filter(programs, pattern)) > 0
		if !chooses && !unwantedWord().MatchString(word) {
			words = append(words, word)
		}
	}
	last := map[runner]string{vitest: "--coverage.enabled=false ", jest: "--coverage=false --runTestsByPath "}[name]
	return strings.Join(words, " ") + " " + last + "{files}"
}
