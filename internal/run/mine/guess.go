package mine

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"paircheck/internal/base/paths"
)

// Project is a repository at one commit.
type Project struct {
	Files []string
	// Read returns a file's text, or "" if there is none.
	Read func(file string) string
	// These two are the newest commit's, so that tasks share a setup. GoImports holds the lines that match GoImportLine,
	// and AsksVersion says that some line matches VersionLine.
	GoImports   []string
	AsksVersion bool
}

func (p Project) has(patterns ...string) bool {
	return slices.ContainsFunc(p.Files, func(file string) bool { return matches(file, patterns) })
}

// holds reports whether a folder has a file of one of the names.
func (p Project) holds(folder string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(p.Files, path.Join(folder, name)) })
}

// nearest returns the first folder at or above one that passes a test.
func nearest(folder string, test func(folder string) bool) (_ string, found bool) {
	for !test(folder) {
		if folder == "." {
			return ".", false
		}
		folder = path.Dir(folder)
	}
	return folder, true
}

// below returns the files in a folder, relative to it.
func below(folder string, files []string) (inside []string) {
	for _, file := range files {
		if rest, is := strings.CutPrefix(file, folder+"/"); is || folder == "." {
			inside = append(inside, rest)
		}
	}
	return inside
}

func filter(files []string, patterns ...string) []string {
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool { return !matches(file, patterns) })
}

// Commands say how a task is prepared and tested. They run at the top of the workspace.
type Commands struct {
	// Test is as a person would type it. Recorded also has the runner report each test, and is empty if it cannot.
	Test, Recorded string
	Setup          string
	// SetupInputs are the only files that Setup needs, so that tasks can share its result. None means all.
	SetupInputs []string
	// Programs are the folders in which Setup installs programs.
	Programs []string
	// Generated holds the files that installing the project would write among its own.
	Generated map[string]string
	// uninstall takes out of Setup's result a release of the project that a dependency brought.
	uninstall string
}

type ecosystem struct {
	sources string
	// root returns the folder of the project that holds a folder.
	root func(p Project, folder string) (string, bool)
	// guess is given the user's test command, or "". Its Test runs in root, and may hold {files} and {dirs}.
	guess func(p Project, root, test string) Commands
}

func byManifest(names ...string) func(Project, string) (string, bool) {
	return func(p Project, folder string) (string, bool) {
		return nearest(folder, func(folder string) bool { return p.holds(folder, names...) })
	}
}

var ecosystems = []ecosystem{
	{"**/*.go", byManifest("go.mod"), guessGo},
	{"**/*.rs", byManifest("Cargo.toml"), guessRust},
	{"**/*.{java,kt}", javaRoot, guessJava},
	{"**/*." + jsExtensions, nodeRoot, guessNode},
	{"**/*.py", pythonRoot, guessPython},
}

// part is one project of a repository, with some of its files.
type part struct {
	ecosystem
	folder string
	files  []string
}

func partsOf(p Project, files []string) (parts []part) {
	for _, e := range ecosystems {
		roots, folders := map[string][]string{}, map[string][]string{}
		for _, file := range filter(files, e.sources) {
			folders[path.Dir(file)] = append(folders[path.Dir(file)], file)
		}
		for folder, held := range folders {
			if root, found := e.root(p, folder); found {
				roots[root] = append(roots[root], held...)
			}
		}
		for _, root := range slices.Sorted(maps.Keys(roots)) {
			parts = append(parts, part{e, root, slices.Sorted(slices.Values(roots[root]))})
		}
	}
	return parts
}

// guess returns the commands for some test programs, from the manifest nearest to each. Where they have none,
// the changed code decides. A test command that the user gave is kept. Test is empty if the project does not make it plain.
func guess(p Project, programs, code []string, test string) Commands {
	parts := partsOf(p, programs)
	if len(parts) == 0 {
		parts = partsOf(p, code)
		for i := range parts {
			parts[i].files = nil
		}
	}
	for _, e := range ecosystems {
		if _, found := e.root(p, "."); found && len(parts) == 0 {
			parts = []part{{e, ".", nil}}
		}
	}
	all := Commands{Generated: map[string]string{}}
	var tests, recorded, setups, uninstalls []string
	for _, part := range parts {
		c := part.guess(p, part.folder, test)
		if c.Test != "" && test == "" {
			files := below(part.folder, part.files)
			c.Test = expand(c.Test, files)
			tests = append(tests, in(part.folder, c.Test))
			recorded = append(recorded, in(part.folder, cmp.Or(c.Recorded, record(c.Test, p.Read(path.Join(part.folder, "package.json")), false))))
		}
		setups, uninstalls, all.Programs = append(setups, c.Setup), append(uninstalls, c.uninstall), append(all.Programs, c.Programs...)
		all.SetupInputs = append(all.SetupInputs, c.SetupInputs...)
		maps.Copy(all.Generated, c.Generated)
	}
	all.Test, all.Setup, all.uninstall = joinCommands(tests), joinCommands(setups), joinCommands(uninstalls)
	all.SetupInputs, all.Programs = distinct(all.SetupInputs), distinct(all.Programs)
	switch {
	case test != "":
		all.Test = expand(test, programs)
		all.Recorded = record(all.Test, p.Read("package.json"), len(filter(programs, "**/*.py")) > 0)
	case slices.Contains(recorded, ""):
	case len(recorded) == 1:
		all.Recorded = recorded[0]
	case len(recorded) > 1: // a test that always fails in one must not keep the next from running
		all.Recorded = "failed=0; " + strings.Join(recorded, " || failed=$?; ") + " || failed=$?; exit $failed"
	}
	return all
}

// distinct drops what is empty or repeated.
func distinct(texts []string) (kept []string) {
	seen := map[string]bool{"": true}
	for _, text := range texts {
		if !seen[text] {
			seen[text], kept = true, append(kept, text)
		}
	}
	return kept
}

func joinCommands(commands []string) string { return strings.Join(distinct(commands), " && ") }

// in returns a command that runs another in a folder.
func in(folder, command string) string {
	if folder == "." || command == "" {
		return command
	}
	return "(cd " + shellescape.Quote("./"+folder) + " && " + command + ")"
}

// inFolder returns a pattern for below a folder.
func inFolder(folder, pattern string) string { return path.Join(paths.Literal(folder), pattern) }

// expand fills in {files}, the test programs, and {dirs}, their folders.
func expand(command string, programs []string) string {
	var files, folders []string
	for _, program := range programs {
		files, folders = append(files, "./"+program), append(folders, strings.TrimSuffix("./"+path.Dir(program), "/."))
	}
	words := func(all []string) string {
		if len(all) == 0 {
			return "."
		}
		return shellescape.QuoteCommand(slices.Compact(slices.Sorted(slices.Values(all))))
	}
	return strings.NewReplacer("{files}", words(files), "{dirs}", words(folders)).Replace(command)
}
