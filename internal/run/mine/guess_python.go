package mine

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"paircheck/internal/base/lazy"

	"al.essio.dev/pkg/shellescape"
)

const requirementFiles = "{requirements*.txt,*-requirements.txt,requirements/*.txt,test{,s}/requirements*.txt}"

func pythonRoot(p Project, folder string) (string, bool) {
	root, found := nearest(folder, func(folder string) bool {
		return p.holds(folder, "pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", "requirements.txt") && !matches(folder+"/x", testPatterns)
	})
	return root, found || p.has("**/{test_*,*_test}.py")
}

// The project itself is not installed, or the tests would judge that copy and not the agent's. Nor are those beside it that it needs.
func guessPython(p Project, root, test string) Commands {
	c := Commands{Test: "python3 -m pytest -q {files}", Generated: map[string]string{}}
	locals, wanted := pythonPackages(p, root)
	var imported, fromSite, names []string
	for _, local := range locals {
		if relative, _ := filepath.Rel(root, local.sources); relative != "." {
			imported = append(imported, relative)
		}
		fromSite, names = append(fromSite, path.Join("../../../..", local.sources)), append(names, local.name)
		local.generate(p, c.Generated)
	}
	if len(imported) > 0 {
		c.Test = "PYTHONPATH=" + shellescape.Quote(strings.Join(imported, ":")) + " " + c.Test
	}
	for _, file := range filter(p.Files, inFolder(root, requirementFiles)) {
		if !strings.Contains(path.Base(file), "doc") {
			wanted = append(wanted, requirements(p, file, nil)...)
		}
	}
	if (test == "" || len(wanted) > 0 && strings.Contains(test, "pytest")) && !slices.Contains(wanted, "pytest") {
		wanted = append(wanted, "pytest")
	}
	if len(wanted) == 0 {
		return c
	}
	// Projects that share the folder add to one another.
	c.Setup = "python3 -m venv --system-site-packages .venv && .venv/bin/python -m pip install -q --no-cache-dir " + shellescape.QuoteCommand(wanted) +
		" && printf '%s\\n' " + shellescape.QuoteCommand(fromSite) + ` >>"$(echo .venv/lib/*/site-packages)/project.pth"`
	c.SetupInputs, c.Programs = []string{inFolder(root, requirementFiles), inFolder(root, "constraints*.txt")}, []string{".venv/bin"}
	if names = distinct(names); len(names) > 0 {
		c.uninstall = ".venv/bin/python -m pip uninstall -q -y " + shellescape.QuoteCommand(names)
	}
	return c
}

var (
	ownProject  = lazy.Regexp(`(?m)^(?:-e|--editable)?[ =]*\.`)
	pipComment  = lazy.Regexp(`(^|\s)#.*`)
	pipIncluded = lazy.Regexp(`(?m)^(?:-r|--requirement)[ =]*(\S+)`)
)

// requirements returns pip's arguments for a file. It spells out one that installs the project itself,
// less that line: setup does not see the sources, and the tests find them in the workspace.
func requirements(p Project, file string, above []string) (words []string) {
	text := p.Read(file)
	if slices.Contains(above, file) {
		return nil
	}
	for line := range strings.Lines(strings.ReplaceAll(text, "\\\n", " ")) {
		line = strings.TrimSpace(pipComment().ReplaceAllString(line, ""))
		switch included := pipIncluded().FindStringSubmatch(line); {
		case line == "" || ownProject().MatchString(line):
		case included != nil:
			words = append(words, requirements(p, path.Join(path.Dir(file), included[1]), append(above, file))...)
		case line[0] == '-':
			words = append(words, strings.Fields(line)...)
		default:
			wanted, _, _ := strings.Cut(line, " --") // hashes are for files only
			words = append(words, strings.TrimSpace(wanted))
		}
	}
	if !ownProject().MatchString(text) && !pipIncluded().MatchString(text) {
		return []string{"-r", file}
	}
	return words
}
