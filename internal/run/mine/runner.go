package mine

import (
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"mvdan.cc/sh/v3/syntax"

	"paircheck/internal/run/testrun"
)

// runner is a program that can report on each test.
type runner string

const (
	goRunner   runner = "go"
	pytest     runner = "pytest"
	jest       runner = "jest"
	vitest     runner = "vitest"
	mocha      runner = "mocha"
	nodeRunner runner = "node"
)

const newReport = `"$(mktemp "$` + testrun.ReportsVariable + `/XXXXXX")"`

var reportFlags = map[runner]string{
	goRunner:   "-json -count=1",
	pytest:     "--junitxml=" + newReport + " -o junit_family=xunit1 --continue-on-collection-errors --tb=short --assert=plain",
	jest:       "--json --outputFile=" + newReport,
	vitest:     "--reporter=dot --reporter=json --outputFile.json=" + newReport,
	mocha:      "--reporter xunit --reporter-options output=" + newReport,
	nodeRunner: "--test-reporter=junit --test-reporter-destination=" + newReport,
}

// flags returns those that make a call's runner report.
func (c call) flags() string {
	name, _ := c.runner()
	// Node wants a destination for each of its reporters.
	switch line := strings.Join(c.words, " "); {
	case name != nodeRunner || strings.Contains(line, "--test-reporter-destination"):
		return reportFlags[name]
	case strings.Contains(line, "--test-reporter"):
		return reportFlags[name] + " --test-reporter-destination=stdout"
	}
	return reportFlags[name] + " --test-reporter=spec --test-reporter-destination=stdout"
}

// call is one simple command of a shell's line. Its words keep their quotes.
type call struct {
	assignments, words []string
	// ends has the offset in the line at which each word ends.
	ends []int
}

// calls returns none for a line that does not parse.
func calls(line string) (all []call) {
	parsed, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return nil
	}
	text := func(node syntax.Node) string { return line[node.Pos().Offset():node.End().Offset()] }
	syntax.Walk(parsed, func(node syntax.Node) bool {
		expression, is := node.(*syntax.CallExpr)
		if !is || len(expression.Args) == 0 {
			return true
		}
		var c call
		for _, assignment := range expression.Assigns {
			c.assignments = append(c.assignments, text(assignment))
		}
		for _, word := range expression.Args {
			c.words, c.ends = append(c.words, text(word)), append(c.ends, int(word.End().Offset()))
		}
		all = append(all, c)
		return false
	})
	return all
}

// runner returns the one that a call starts, or "", and the last word of its name.
func (c call) runner() (runner, int) {
	if slices.Contains(c.words, "install") {
		return "", 0
	}
	for i, word := range c.words {
		switch name := runner(strings.TrimPrefix(strings.TrimSuffix(path.Base(word), ".js"), "_")); {
		case name == pytest, name == jest, name == vitest, name == mocha:
			return name, i
		case word == "test" && i > 0 && path.Base(c.words[i-1]) == "go":
			return goRunner, i
		case word == "--test" && (slices.Contains(c.words[:i], "node") || slices.Contains(c.words[:i], "tsx")):
			return nodeRunner, i
		}
	}
	return "", 0
}

// scripts returns the names of package.json's scripts that a call would run.
func (c call) scripts() []string {
	names := slices.DeleteFunc(slices.Clone(c.words[1:]), func(word string) bool { return word == "run" || word[0] == '-' })
	switch c.words[0] {
	case "npm", "pnpm", "yarn", "bun":
		return names[:min(1, len(names))]
	case "run-s", "run-p", "npm-run-all":
		return names
	}
	return nil
}

// record returns a test command that also reports each test to [testrun], or "" if there is no way to ask for that.
// manifest is the text of the package.json beside it. With python, a pytest that it starts unseen is asked too.
func record(command, manifest string, python bool) string {
	if strings.Contains(command, testrun.ReportsVariable) {
		return command
	}
	recorded, prefix := command, ""
	for _, c := range slices.Backward(calls(command)) {
		name, at := c.runner()
		flags, end := c.flags(), c.ends[len(c.ends)-1]
		if scripts := c.scripts(); name == "" && len(scripts) == 1 {
			// Flags for a script go to its last command.
			inner := calls(gjson.Parse(manifest).Get("scripts").Map()[scripts[0]].String())
			if len(inner) == 0 {
				continue
			}
			name, _ = inner[len(inner)-1].runner()
			flags = inner[len(inner)-1].flags()
			if name == nodeRunner { // it takes none after its files
				prefix, flags = exportFlags("NODE_OPTIONS", flags), ""
			} else if flags != "" && c.words[0] == "npm" && !slices.Contains(c.words, "--") {
				flags = "-- " + flags
			}
		} else if name == goRunner || name == nodeRunner {
			end = c.ends[at]
		}
		if flags != "" {
			recorded = recorded[:end] + " " + flags + recorded[end:]
		}
	}
	if recorded == command && prefix == "" && python && !strings.Contains(command, "unittest") {
		prefix = exportFlags("PYTEST_ADDOPTS", reportFlags[pytest])
	}
	if prefix+recorded == command {
		return ""
	}
	return prefix + recorded
}

func exportFlags(variable, flags string) string {
	return "export " + variable + `="` + strings.ReplaceAll(flags, newReport, strings.Trim(newReport, `"`)) + `" && `
}
