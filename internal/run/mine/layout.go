package mine

import (
	"path"
	"slices"
	"strings"

	"paircheck/internal/base/paths"
)

// Role is the part that a file plays in a task.
type Role int

// The roles. Tests and Runner files go to hidden/, and Code and Prose to the solution.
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
		"**/{test,tests,testdata,__tests__,__snapshots__,__mocks__,__fixtures__}/**",
		"**/*_test.go",
		"**/{test_*,*_test,tests}.py",
		"**/{*.test,*.spec,*_test,*-test,test}." + jsExtensions,
		"**/{tests,*_test,*_tests}.rs",
		"**/*{Test,Tests}.java",
	}
	runnerPatterns = []string{
		"**/go.{mod,sum,work,work.sum}",
		"**/{conftest.py,sitecustomize.py,usercustomize.py,pytest.ini,.pytest.ini,pytest.toml,.pytest.toml,tox.ini,setup.cfg,pyproject.toml}",
		// Python looks in the workspace first, for the runner and for its plugins.
		"{,src/}{pytest,_pytest,pluggy,iniconfig,unittest}{,.*}", "{,src/}*.{dist,egg}-info",
		"**/{package.json,.npmrc,.yarnrc,.yarnrc.yml,.mocharc*,.babelrc*,tsconfig*.json}",
		"**/{jest,vitest,vite,babel,ava,playwright}.{config,setup,workspace}.*",
		"**/{Cargo.toml,.cargo/config,.cargo/config.toml}",
		"**/{pom.xml,mvnw,gradlew,gradle.properties,*.gradle,*.gradle.kts}",
		"{.mvn,gradle,vendor,.venv}/**", "**/{node_modules,__pycache__}/**",
		"{Makefile,GNUmakefile,makefile,justfile}",
	}
	instructionPatterns = []string{"**/{CLAUDE,CLAUDE.local,AGENTS,AGENTS.override,GEMINI}.md", "{.claude,.codex,.gemini,.opencode}/**"}
	prosePatterns       = []string{"**/*.{md,rst,adoc}", "**/{README,LICENSE,CHANGELOG,CHANGES,NEWS,AUTHORS}{,.txt}", "{doc,docs,.github}/**", "**/.gitignore"}
)

// Layout says which files of a repository are tests, and which run them.
type Layout struct {
	// Tests and Runner are patterns, beyond the usual ones.
	Tests, Runner []string
}

// Role returns the role of the file at a path.
func (l Layout) Role(file string) Role {
	switch {
	case matches(file, testPatterns) || matches(file, l.Tests):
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
	return slices.Concat(testPatterns, l.Tests, runnerPatterns, l.Runner)
}

// Running returns the layout with the scripts that a test command starts as Runner files.
func (l Layout) Running(command string, files []string) Layout {
	l.Runner = slices.Clone(l.Runner)
	for _, word := range strings.FieldsFunc(command, func(r rune) bool { return strings.ContainsRune(" \t\n;&|()'\"", r) }) {
		file := path.Clean(word)
		started := strings.HasPrefix(word, "./") || strings.HasSuffix(word, ".sh") || strings.Contains(strings.ToLower(path.Base(word)), "test")
		if started && slices.Contains(files, file) && l.Role(file) == Code {
			l.Runner = append(l.Runner, globEscaper.Replace(file))
		}
	}
	return l
}

var globEscaper = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, `{`, `\{`)

func matches(file string, patterns paths.Patterns) bool { return patterns.Covers(file) }
