package mine

import (
	"path"
	"slices"
	"strings"

	"paircheck/internal/base/lazy"
	"paircheck/internal/base/paths"
)

// Role is the part that a file plays in a task.
type Role int

// The roles. Test and Runner files are restored before the check, and Code and Prose make the solution.
const (
	Code Role = iota
	// Prose files alone do not make a commit a code change.
	Prose
	// Instructions are for agents. An arm may replace or remove them, so no solution may depend on them.
	Instructions
	Test
	// Runner files say how tests are run.
	Runner
)

const jsExtensions = "{js,jsx,mjs,cjs,ts,tsx,mts,cts}"

var (
	testPatterns = []string{
		"**/{test,tests,testdata,test_data,test-data,__tests__,__snapshots__,__image_snapshots__,__mocks__,__fixtures__}/**",
		"**/{fixture,fixtures,golden,goldens,expected,cassettes}/*",
		"**/*.{snap,snapshot,ambr,golden,expected,approved.*,verified.*,golden.*}",
		"**/*_test.go",
		"**/{test_*,*_test,tests}.py",
		"**/{*.test,*.spec,*_test,*-test,test}." + jsExtensions,
		"**/{tests,*_test,*_tests}.rs",
		"**/*{Test,Tests}.java",
	}
	runnerPatterns = []string{
		"**/go.{mod,sum,work,work.sum}",
		"**/{conftest.py,sitecustomize.py,usercustomize.py,pytest.ini,.pytest.ini,pytest.toml,.pytest.toml,tox.ini,setup.cfg,pyproject.toml}",
		"**/{requirements*.txt,uv.lock,poetry.lock,Cargo.lock," + strings.Join(nodeLocks, ",") + "}",
		// Python looks in the workspace first, for the runner and for its plugins.
		"{,src/}{pytest,_pytest,pluggy,iniconfig,unittest}{,.*}", "**/*.{dist,egg}-info",
		"**/{package.json,.npmrc,.yarnrc,.yarnrc.yml,.mocharc*,.babelrc*,tsconfig*.json}",
		"**/{jest,vitest,vite,babel,ava,playwright}.{config,setup,workspace}.*",
		"**/{Cargo.toml,.cargo/config,.cargo/config.toml}",
		"**/{pom.xml,mvnw,gradlew,gradle.properties,*.gradle,*.gradle.kts}",
		"{.mvn,gradle,vendor,.venv}/**", "**/{node_modules,__pycache__}/**",
		"{Makefile,GNUmakefile,makefile,justfile}",
	}
	instructionPatterns = []string{"**/{CLAUDE,CLAUDE.local,AGENTS,AGENTS.override,GEMINI}.md", "{.claude,.codex,.gemini,.opencode}/**"}
	prosePatterns       = []string{"**/*.{md,mdx,rst,adoc}", "**/{README,LICENSE,CHANGELOG,CHANGES,NEWS,AUTHORS}{,.txt}", "{doc,docs,.github}/**", "**/.gitignore"}

	runnable = []string{
		"**/*_test.go", "**/{test_*,*_test,tests}.py",
		"**/{*.test,*.spec,*_test,*-test,test}." + jsExtensions, "**/{test,tests,__tests__}/**/*." + jsExtensions,
		"**/*{Test,Tests}.java", "**/tests/*.rs",
	}
	notRunnable = []string{"**/{testdata,node_modules,fixture,fixtures,golden,goldens,expected,__fixtures__,__mocks__}/**", "**/{_*,*.d,util,utils,helper,helpers,setup}." + jsExtensions}
)

// Layout says which files of a repository are tests, and which run them.
type Layout struct {
	// Tests and Runner are patterns, beyond the usual ones.
	Tests, Runner []string
	// fixtures are patterns for what the tests read.
	fixtures []string
}

// Role returns the role of the file at a path.
func (l Layout) Role(file string) Role {
	switch {
	case matches(file, testPatterns) || matches(file, l.Tests) || matches(file, l.fixtures):
		return Test
	case matches(file, runnerPatterns) || matches(file, l.Runner):
		return Runner
	case matches(file, instructionPatterns):
		return Instructions
	case matches(file, prosePatterns):
		return Prose
	}
	return Code
}

// Restore returns the patterns of all that an agent must not be able to change: every Test and Runner file.
func (l Layout) Restore() []string {
	return slices.Concat(testPatterns, l.Tests, l.fixtures, runnerPatterns, l.Runner)
}

// Running returns the layout with the scripts that a test command starts as Runner files.
func (l Layout) Running(command string, files []string) Layout {
	l.Runner = slices.Clone(l.Runner)
	for _, word := range strings.FieldsFunc(command, func(r rune) bool { return strings.ContainsRune(" \t\n;&|()'\"", r) }) {
		file := path.Clean(word)
		started := strings.HasPrefix(word, "./") || strings.HasSuffix(word, ".sh") || strings.Contains(strings.ToLower(path.Base(word)), "test")
		if started && slices.Contains(files, file) && l.Role(file) == Code {
			l.Runner = append(l.Runner, paths.Literal(file))
		}
	}
	return l
}

var (
	sourceFile    = lazy.Regexp(`\.(?:go|pyi?|[cm]?[jt]sx?|vue|svelte|rs|java|kts?|scala|rb|php|cs|swift|c|h|[ch]pp|cc|sh|bash|lua|pl|exs?)$`)
	fixtureFolder = lazy.Regexp(`(?i)^(?:.*/)?[\w.-]*(?:snapshot|snaps|golden|fixture|cassette|expected|baseline)[\w.-]*/`)
	pathWord      = lazy.Regexp(`[\pL\d_.-]+`)
)

// Reading returns the layout with fixtures that lie outside the tests' folders: files other than source, in a folder
// with a name such as snapshots, or named in the text of the tests and not in that of the code.
func (l Layout) Reading(files []string, tests, code string) Layout {
	inTests, inCode := pathWords(tests), pathWords(code)
	named := func(name string) bool { return inTests[name] && !inCode[name] }
	sources := map[string]bool{}
	for _, file := range files {
		sources[path.Dir(file)] = sources[path.Dir(file)] || sourceFile().MatchString(file)
	}
	var found []string
	for _, file := range files {
		folder := path.Dir(file)
		isFixture, isNamed, inNamed := fixtureFolder().MatchString(file) && !sources[folder] && !inCode[path.Base(file)], named(path.Base(file)), named(path.Base(folder)) && !sources[folder]
		if sourceFile().MatchString(file) || !isFixture && !isNamed && !inNamed || !slices.Contains([]Role{Code, Prose}, l.Role(file)) {
			continue
		}
		if (isFixture || inNamed) && path.Ext(file) != "" {
			found = append(found, inFolder(folder, "*"+paths.Literal(path.Ext(file))))
		} else {
			found = append(found, paths.Literal(file))
		}
	}
	l.fixtures = distinct(found)
	return l
}

// pathWords returns what may be the name of a file or a folder in a text's quotes.
func pathWords(text string) map[string]bool {
	words := map[string]bool{}
	for _, written := range literals(text) {
		if !strings.Contains(written, " ") || strings.Contains(written, ".") {
			words[path.Base(written)] = true
			for _, word := range pathWord().FindAllString(written, -1) {
				words[word] = words[word] || !strings.Contains(written, " ")
			}
		}
	}
	delete(words, ".")
	return words
}

// testPrograms returns the files that a runner can be given.
func (l Layout) testPrograms(files []string) []string {
	return slices.DeleteFunc(filter(files, slices.Concat(runnable, l.Tests)...), func(file string) bool { return matches(file, notRunnable) && !matches(file, l.Tests) })
}

// affected returns the test programs among some changed tests. A changed fixture or helper stands for those
// in the nearest folder above it that has any.
func affected(changed, programs []string) (chosen []string) {
	byFolder := map[string][]string{}
	for _, program := range programs {
		byFolder[path.Dir(program)] = append(byFolder[path.Dir(program)], program)
	}
	for _, file := range changed {
		folder, _ := nearest(path.Dir(file), func(folder string) bool { return byFolder[folder] != nil })
		if slices.Contains(byFolder[folder], file) {
			chosen = append(chosen, file)
		} else {
			chosen = append(chosen, byFolder[folder]...)
		}
	}
	return distinct(chosen)
}

// preferQuick leaves out end-to-end tests, which seldom run without the network, unless there are no others.
func preferQuick(programs []string) []string {
	quick := slices.DeleteFunc(slices.Clone(programs), func(file string) bool { return matches(file, []string{"**/{e2e,e2e[-_]*,*[-_]e2e}/**"}) })
	if len(quick) == 0 {
		return programs
	}
	return quick
}

func matches(file string, patterns paths.Patterns) bool { return patterns.Covers(file) }
