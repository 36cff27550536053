package compare

import (
	"bytes"
	"context"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"paircheck/internal/base/paths"
	"paircheck/internal/files/blob"
	"paircheck/internal/files/gitrepo"
	"paircheck/internal/files/tree"
	"paircheck/internal/study"
	"paircheck/internal/study/freeze"
)

// side is one commit's configuration.
type side struct {
	files tree.Tree
	// dangling names its links that lead nowhere, scripts what its hooks run, and imports what its instructions take in.
	dangling, scripts, imports []string
	// settings is the text of all its settings files.
	settings []byte
}

// mostTextBytes is the size of the largest file that is searched for the names of others.
const mostTextBytes = 1 << 20

func (c *Comparison) readSide(ctx context.Context, source *gitrepo.Source, batch *blob.Batch, commit string, patterns paths.Patterns) (s side, err error) {
	s.files, s.dangling, err = freeze.GitFiles(ctx, source, batch, commit, patterns)
	if err != nil {
		return s, err
	}
	for _, name := range s.files.Paths() {
		entry, ending := s.files[name], path.Ext(name)
		if entry.Hash == "" || entry.Size > mostTextBytes || !slices.Contains([]string{".md", ".json", ".jsonc", ".toml"}, ending) {
			continue
		}
		text, err := batch.Read(entry.Hash)
		if err != nil {
			return s, err
		}
		if ending == ".md" {
			s.imports = append(s.imports, study.Imports(name, text)...)
		} else {
			s.settings, s.scripts = append(s.settings, text...), append(s.scripts, hookScripts(text)...)
		}
	}
	// A word of a command is a script only if the commit has that file.
	all, err := c.repository.Paths(ctx, commit)
	s.scripts = slices.DeleteFunc(s.scripts, func(name string) bool { return !slices.Contains(all, name) })
	return s, err
}

var (
	pathWord = regexp.MustCompile(`[\pL\pN_./@+-]+`)
	// Other files that a hook names, such as package.json, are more likely the project's than the agent's.
	scriptEndings = []string{"", ".sh", ".bash", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb"}
)

// hookScripts returns the paths that the hooks in a JSON settings file may run.
func hookScripts(settings []byte) (names []string) {
	for _, command := range gjson.GetBytes(settings, "hooks.@values.#.#.hooks.#.command|@flatten:{\"deep\":true}").Array() {
		for _, word := range pathWord.FindAllString(command.Str, -1) {
			// The first part may be a variable, as in $CLAUDE_PROJECT_DIR/scripts/format.sh.
			_, rest, _ := strings.Cut(word, "/")
			if slices.Contains(scriptEndings, path.Ext(word)) {
				names = append(names, path.Clean(word), path.Clean(rest))
			}
		}
	}
	return names
}

// brought returns what an arm needs for these files to work: they themselves, their hooks' scripts, and what they link to.
func (s side) brought() []string {
	names := slices.Concat(filesOf(s.files), s.scripts)
	for _, name := range s.files.Paths() {
		entry := s.files[name]
		target := path.Join(path.Dir(name), entry.Target)
		if entry.Kind == tree.Link && !path.IsAbs(entry.Target) && filepath.IsLocal(target) && target != "." {
			names = append(names, target)
		}
	}
	return names
}

func (s side) mentions(name string) bool {
	return slices.Contains(s.imports, name) || bytes.Contains(s.settings, []byte(name))
}
