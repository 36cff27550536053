package mine

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"paircheck/internal/base/lazy"
	"paircheck/internal/base/paths"
	"paircheck/internal/files/tree"
	"paircheck/internal/run/mine/source"
)

// This file keeps the original of a made task out of an agent's reach.

// stageFolder is what differs between src/a.ts and lib/a.js.
var stageFolder = lazy.Regexp(`(^|/)(?:(?:src|source|lib|build|out|cjs|esm|es)/)+`)

// builtFiles maps the committed files that were compiled from others to their language.
func builtFiles(files []string) map[string]source.Language {
	stem := func(file string) string {
		return stageFolder().ReplaceAllString(strings.TrimSuffix(file, path.Ext(file)), "$1")
	}
	origins, built := map[string]string{}, map[string]source.Language{}
	for _, pattern := range []string{"**/{src,source}/**/*." + jsExtensions, "**/*.{ts,tsx,mts,cts}"} {
		for _, file := range filter(files, pattern) {
			if !strings.HasSuffix(file, ".d.ts") {
				origins[stem(file)] = file
			}
		}
	}
	for _, file := range files {
		switch {
		case matches(file, []string{"**/{test,tests,testdata,fixtures}/**/*.{whl,egg,js}"}):
		case matches(file, []string{"**/*.{pyc,whl,egg}", "dist/*.tar.gz", "build/lib*/**/*.py"}):
			built[file] = source.Python
		case matches(file, []string{"**/dist/**/*.{js,mjs,cjs}", "**/*.{min.js,bundle.js,js.map}"}), cmp.Or(origins[stem(file)], file) != file && matches(file, []string{"**/*.{js,mjs,cjs}"}):
			built[file] = source.JavaScript
		}
	}
	return built
}

// builtFrom returns the built files that may hold an edit's original, in a form that no search would find.
func (k *maker) builtFrom(e *edit) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(k.built)), func(file string) bool {
		// Bundles and archives lose the names of functions.
		opaque := k.newest.tree[file].Size > maxTextBytes || matches(file, []string{"**/dist", "**/*.{whl,egg}"})
		return k.built[file] != source.LanguageOf(e.file) || !opaque && !strings.Contains(k.newest.Read(file), e.function.ShortName())
	})
}

// finder looks for many pieces of code at once, however they are indented or quoted.
type finder struct {
	// pieces holds each one's lines, by the name of its task, and anchors leads from a long line to its pieces.
	pieces  map[string][]string
	anchors map[string][]string
	// found holds the first file in which each was seen.
	found map[string]string
}

func newFinder(edits []*edit) finder {
	const fewestCharacters = 30
	f := finder{map[string][]string{}, map[string][]string{}, map[string]string{}}
	for _, e := range edits {
		lines := distinct(plainLines(e.original))
		if len(strings.Join(lines, "")) < fewestCharacters {
			continue
		}
		slices.SortStableFunc(lines, func(a, b string) int { return len(b) - len(a) })
		f.pieces[e.outcome.Task] = lines
		for _, line := range lines[:min(2, len(lines))] {
			f.anchors[line] = append(f.anchors[line], e.outcome.Task)
		}
	}
	return f
}

var unlike = strings.NewReplacer(" ", "", "\t", "", "'", "", `"`, "", `\`, "", ";", "", "{", "", "}", "")

func plainLines(text string) (lines []string) {
	for _, line := range source.Lines(text) {
		if line = unlike.Replace(line); len(line) > 3 {
			lines = append(lines, line)
		}
	}
	return lines
}

// search notes the pieces of which a text has four lines in five, close together. skip names those that belong there.
func (f finder) search(file, text string, skip func(task string) bool) {
	if path.Ext(file) == ".map" {
		text = strings.ReplaceAll(text, `\n`, "\n")
	}
	lines := plainLines(text)
	for at, line := range lines {
		for _, task := range f.anchors[line] {
			if f.found[task] != "" || skip != nil && skip(task) {
				continue
			}
			piece := f.pieces[task]
			near := lines[max(0, at-2*len(piece)):min(len(lines), at+2*len(piece))]
			if present := slices.DeleteFunc(slices.Clone(piece), func(line string) bool { return !slices.Contains(near, line) }); 5*len(present) >= 4*len(piece) {
				f.found[task] = file
			}
		}
	}
}

func mayHoldCode(file string, size int64) bool {
	return size <= maxTextBytes && (source.LanguageOf(file) != "" || slices.Contains([]string{".map", ".md", ".mdx", ".rst", ".txt", ".orig", ".bak", ".html"}, path.Ext(file)))
}

func (k *maker) findCopiesInProject() {
	f, home := newFinder(k.edits), map[string]string{}
	for _, e := range k.edits {
		home[e.outcome.Task] = e.file
	}
	for _, file := range k.newest.tree.Paths() {
		if mayHoldCode(file, k.newest.tree[file].Size) && k.built[file] == "" {
			f.search(file, k.newest.Read(file), func(task string) bool { return home[task] == file })
		}
	}
	k.inProject = f.found
}

// copyOf returns a file of the project that has an edit's original even after the edit, or "". edited is the text of its file by then.
func (k *maker) copyOf(e *edit, edited string) string {
	f := newFinder([]*edit{e})
	if e.tag == removedBody { // a fix may repeat what its file does elsewhere
		f.search(e.file, edited, nil)
	}
	return cmp.Or(f.found[e.outcome.Task], k.inProject[e.outcome.Task])
}

// installedCopy is copyOf for what a task's setup installed, and for this machine's own packages.
func (k *maker) installedCopy(ctx context.Context, p *proof) (string, error) {
	k.searching.Lock()
	defer k.searching.Unlock()
	_, workspace, home := p.spec.Task.StartingTrees()
	key := workspace + "+" + home
	if k.copies[key] == nil {
		f := newFinder(k.edits)
		inWorkspace, workspaceErr := tree.Load(p.host.Inputs, workspace)
		inHome, homeErr := tree.Load(p.host.Inputs, home)
		if err := errors.Join(workspaceErr, homeErr); err != nil {
			return "", err
		}
		for prefix, files := range map[string]tree.Tree{"": inWorkspace, "~/": inHome} {
			for name, entry := range files {
				if entry.Hash != "" && mayHoldCode(name, entry.Size) && ctx.Err() == nil {
					text, _ := os.ReadFile(p.host.Inputs.Path(entry.Hash)) // a trial would fail without it
					f.search(prefix+name, string(text), nil)
				}
			}
		}
		k.searchMachine(ctx, f)
		k.copies[key] = f.found
	}
	return k.copies[key][p.Task], ctx.Err()
}

// packageFolders prints where each language keeps the packages that every sandbox can read.
var packageFolders = map[source.Language][]string{
	source.Python:     {"python3", "-I", "-c", "import sys; print(*sys.path, sep='\\n')"},
	source.JavaScript: {"node", "-p", "path.join(process.execPath, '../../lib/node_modules')"},
	source.Go:         {"go", "env", "GOROOT"},
}

// searchMachine reads only the files that are named as the project's are.
func (k *maker) searchMachine(ctx context.Context, f finder) {
	names, languages := map[string]bool{}, map[source.Language]bool{}
	for _, e := range k.edits {
		names[subject(e.file)], languages[source.LanguageOf(e.file)] = true, true
	}
	for language := range languages {
		ask := exec.CommandContext(ctx, packageFolders[language][0], packageFolders[language][1:]...)
		ask.Dir = "/"
		listing, _ := ask.Output() // without the program, there are none
		for folder := range strings.Lines(string(listing)) {
			folder = paths.Real(strings.TrimSpace(folder))
			_ = filepath.WalkDir(folder, func(file string, entry fs.DirEntry, err error) error {
				if err != nil || paths.WithinAny(file, []string{k.repository.Folder, k.Out}) {
					return fs.SkipDir
				}
				if entry.Type().IsRegular() && source.LanguageOf(file) == language && names[subject(file)] {
					text, _ := os.ReadFile(file) // what we cannot read, no agent can
					f.search(file, string(text), nil)
				}
				return ctx.Err()
			})
		}
	}
}
