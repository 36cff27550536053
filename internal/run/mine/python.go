package mine

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/pelletier/go-toml/v2"
)

const requirementFiles = "{requirements*.txt,*-requirements.txt,requirements/*.txt}"

// The project itself is not installed, or the tests would judge that copy and not the agent's.
func guessPython(p Project, test string) (Commands, bool) {
	commands := Commands{Test: "python3 -m pytest -q {files}"}
	if p.has("src/**/*.py") {
		commands.Test = "PYTHONPATH=src " + commands.Test
	}
	wanted := pythonDependencies(p.Read("pyproject.toml"))
	for _, file := range filter(p.Files, requirementFiles) {
		if !strings.Contains(file, "doc") {
			wanted = append(wanted, requirements(p, file, nil)...)
		}
	}
	if test == "" || len(wanted) > 0 && strings.Contains(test, "pytest") {
		wanted = append(wanted, "pytest")
	}
	if len(wanted) > 0 {
		commands.Setup = "python3 -m venv --system-site-packages .venv && .venv/bin/python -m pip install -q " + shellescape.QuoteCommand(wanted)
		commands.SetupInputs, commands.Programs = []string{requirementFiles, "constraints*.txt"}, ".venv/bin"
	}
	return commands, p.has("{pyproject.toml,setup.py,setup.cfg,pytest.ini,tox.ini}", "**/{test_*,*_test}.py")
}

var (
	ownProject  = regexp.MustCompile(`(?m)^(?:-e|--editable)?[ =]*\.`)
	pipComment  = regexp.MustCompile(`(^|\s)#.*`)
	pipIncluded = regexp.MustCompile(`(?m)^(?:-r|--requirement)[ =]*(\S+)`)
)

// requirements returns pip's arguments for a file. It spells out one that installs the project itself,
// less that line: setup does not see the sources, and the tests find them in the workspace.
func requirements(p Project, file string, above []string) (words []string) {
	text := p.Read(file)
	if slices.Contains(above, file) {
		return nil
	}
	for line := range strings.Lines(strings.ReplaceAll(text, "\\\n", " ")) {
		line = strings.TrimSpace(pipComment.ReplaceAllString(line, ""))
		switch included := pipIncluded.FindStringSubmatch(line); {
		case line == "" || ownProject.MatchString(line):
		case included != nil:
			words = append(words, requirements(p, path.Join(path.Dir(file), included[1]), append(above, file))...)
		case line[0] == '-':
			words = append(words, strings.Fields(line)...)
		default:
			wanted, _, _ := strings.Cut(line, " --") // hashes are for files only
			words = append(words, strings.TrimSpace(wanted))
		}
	}
	if !ownProject.MatchString(text) && !pipIncluded.MatchString(text) {
		return []string{"-r", file}
	}
	return words
}

func pythonDependencies(pyproject string) []string {
	var file struct {
		Project struct {
			Name         string
			Dependencies []string
			Optional     map[string][]string `toml:"optional-dependencies"`
		}
		Groups map[string][]any `toml:"dependency-groups"` // texts, and tables that include other groups
	}
	if toml.Unmarshal([]byte(pyproject), &file) != nil {
		return nil
	}
	wanted := file.Project.Dependencies
	for _, group := range []string{"test", "tests", "testing", "dev"} {
		wanted = append(wanted, file.Project.Optional[group]...)
		for _, entry := range file.Groups[group] {
			if text, ok := entry.(string); ok {
				wanted = append(wanted, text)
			}
		}
	}
	// A published release of the project may hold the fix.
	return slices.DeleteFunc(wanted, func(name string) bool { return strings.HasPrefix(name, file.Project.Name+"[") })
}
