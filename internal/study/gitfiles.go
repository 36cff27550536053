package study

import (
	"path"
	"slices"

	"paircheck/internal/base/lazy"
	"paircheck/internal/base/paths"
	"paircheck/internal/base/problem"
	"paircheck/internal/base/yamlfile"
)

// GitFiles is an arm's `files`, where they come from a git ref.
type GitFiles struct {
	// Ref is empty if they do not. Repo is absolute.
	Ref, Repo string
	// Paths is nil for AgentFiles.
	Paths paths.Patterns
}

// InstructionFiles are the files that instruct some agent, wherever they lie.
var InstructionFiles = paths.Patterns{"**/CLAUDE.md", "**/CLAUDE.local.md", "**/AGENTS.md", "**/AGENTS.override.md", "**/GEMINI.md"}

// AgentFiles are the paths in a repository that configure an agent.
var AgentFiles = slices.Concat(InstructionFiles, paths.Patterns{
	".claude", ".codex", ".agents", ".gemini", ".opencode", ".mcp.json", "opencode.json", "opencode.jsonc",
})

// Patterns returns the paths that are taken from the ref, in the place of a task's own.
func (g GitFiles) Patterns() paths.Patterns {
	switch {
	case g.Ref == "":
		return nil
	case g.Paths == nil:
		return AgentFiles
	}
	return g.Paths
}

func (s *Study) readFiles(n yamlfile.Node, arm *Arm) {
	if !n.IsMap() {
		arm.Files, arm.Git = s.readFolder(n), GitFiles{}
		return
	}
	arm.Files = ""
	if arm.Git.Repo == "" {
		arm.Git.Repo = s.Dir
	}
	n.Map(yamlfile.Keys{
		"git":   func(n yamlfile.Node) { arm.Git.Ref = readWord(n) },
		"repo":  func(n yamlfile.Node) { arm.Git.Repo = s.readFolder(n) },
		"paths": func(n yamlfile.Node) { arm.Git.Paths = append(paths.Patterns{}, readPatterns(n)...) },
	})
}

func (a Arm) checkGitFiles(problems *problem.List) {
	switch {
	case a.Git.Repo != "" && a.Git.Ref == "":
		problems.At(a.Pos("files"), "files names no git ref", "add one, such as `git: main`")
	case a.Git.Ref != "" && a.Git.Repo == "":
		problems.At(a.Pos("files"), "files names no repository", "give its folder as `repo`, or leave that key out for the one that holds the study")
	case a.Git.Ref != "" && len(a.Git.Patterns()) == 0:
		problems.At(a.Pos("files"), "files takes no path from its ref", "list some under `paths`, or leave that key out for the agents' own files")
	}
}

var importLine = lazy.Regexp(`(?:^|\s)@([^\s@]*[\w-])`)

// Imports returns the paths that an instruction file takes in, as @docs/rules.md.
func Imports(name string, text []byte) (imported []string) {
	for _, match := range importLine().FindAllSubmatch(text, -1) {
		imported = append(imported, path.Join(path.Dir(name), string(match[1])))
	}
	return imported
}

// markdownPath leaves off what may follow the name, such as #section.
var markdownPath = lazy.Regexp(`^.*\.md\b`)

// ImportedDocuments returns those of a file's Imports that are Markdown.
func ImportedDocuments(name string, text []byte) (documents []string) {
	for _, imported := range Imports(name, text) {
		if document := markdownPath().FindString(imported); document != "" {
			documents = append(documents, document)
		}
	}
	return documents
}
