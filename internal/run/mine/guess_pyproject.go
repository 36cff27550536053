package mine

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"paircheck/internal/base/lazy"

	"github.com/pelletier/go-toml/v2"
)

// pythonPackage is one that the repository holds.
type pythonPackage struct {
	name, version string
	// sources is the folder that it is imported from, and versionFile what a build would write its version to.
	sources, versionFile string
	needs, testsNeed     []string
}

type pyproject struct {
	Project struct {
		Name, Version string
		Dependencies  []string
		Optional      map[string][]string `toml:"optional-dependencies"`
	}
	Groups map[string][]any `toml:"dependency-groups"` // texts, and tables that include other groups
	Tool   struct {
		Poetry struct {
			Name, Version string
			Dependencies  map[string]any // only the names are read
			Dev           map[string]any `toml:"dev-dependencies"`
			Group         map[string]struct{ Dependencies map[string]any }
		}
		SCM struct {
			WriteTo     string `toml:"write_to"`
			VersionFile string `toml:"version_file"`
		} `toml:"setuptools_scm"`
		Hatch struct {
			Build struct {
				Hooks struct {
					VCS struct {
						VersionFile string `toml:"version-file"`
					}
				}
			}
		}
	}
}

var (
	setupName     = lazy.Regexp(`(?m)(?:^|[(,])\s*name\s*=\s*["']?([\w.-]+)`)
	setupVersion  = lazy.Regexp(`(?m)(?:^|[(,])\s*(?:__version__|version)(?:: str)?\s*=\s*["']?(\d[\w.+!-]*)`)
	setupNeeds    = lazy.Regexp(`(?m)install_requires\s*=(?:\s*\[((?:"[^"]*"|'[^']*'|[^\]"'])*)\]|[ \t]*\r?\n((?:[ \t]+\S.*\n)+))`)
	quotedText    = lazy.Regexp(`"([^"]+)"|'([^']+)'`)
	requirement   = lazy.Regexp(`^[\w.-]*`)
	nameSeparator = lazy.Regexp(`[-_.]+`)
)

func nameIn(required string) string {
	return nameSeparator().ReplaceAllString(strings.ToLower(requirement().FindString(required)), "_")
}

func firstGroup(expression *regexp.Regexp, text string) string {
	return append(expression.FindStringSubmatch(text), "", "")[1]
}

func readPythonPackage(p Project, folder string) pythonPackage {
	var file pyproject
	_ = toml.Unmarshal([]byte(strings.TrimPrefix(p.Read(path.Join(folder, "pyproject.toml")), "\uFEFF")), &file) // pytest will say what is wrong with it
	poetry, setup := file.Tool.Poetry, p.Read(path.Join(folder, "setup.cfg"))+p.Read(path.Join(folder, "setup.py"))
	local := pythonPackage{
		name:    cmp.Or(file.Project.Name, poetry.Name, firstGroup(setupName(), setup)),
		version: cmp.Or(file.Project.Version, poetry.Version, firstGroup(setupVersion(), setup)),
		sources: folder, needs: slices.Concat(file.Project.Dependencies, slices.Sorted(maps.Keys(poetry.Dependencies))),
	}
	if p.has(inFolder(folder, "src/**/*.py")) {
		local.sources = path.Join(folder, "src")
	}
	if written := cmp.Or(file.Tool.SCM.WriteTo, file.Tool.SCM.VersionFile, file.Tool.Hatch.Build.Hooks.VCS.VersionFile); path.Ext(written) == ".py" {
		local.versionFile = path.Join(folder, path.Join("/", written))
	}
	if listed := setupNeeds().FindStringSubmatch(setup); listed != nil {
		for _, text := range quotedText().FindAllStringSubmatch(listed[1], -1) {
			local.needs = append(local.needs, text[1]+text[2])
		}
		for line := range strings.Lines(listed[2]) {
			local.needs = append(local.needs, strings.TrimSpace(pipComment().ReplaceAllString(line, "")))
		}
	}
	local.testsNeed = slices.Sorted(maps.Keys(poetry.Dev))
	for _, group := range []string{"test", "tests", "testing", "dev"} {
		// Beside a group for the tests, this one holds linters and the like.
		if group == "dev" && slices.Contains(namesIn(local.testsNeed), "pytest") {
			break
		}
		local.testsNeed = slices.Concat(local.testsNeed, file.Project.Optional[group], slices.Sorted(maps.Keys(poetry.Group[group].Dependencies)))
		for _, entry := range file.Groups[group] {
			if text, ok := entry.(string); ok {
				local.testsNeed = append(local.testsNeed, text)
			}
		}
	}
	// An extra of its own, as in app[yaml], stands for that extra's needs.
	for _, required := range local.testsNeed {
		if _, extras, has := strings.Cut(required, "["); has && nameIn(required) == nameIn(local.name) {
			for extra := range strings.FieldsFuncSeq(extras, func(r rune) bool { return strings.ContainsRune(", ]", r) }) {
				local.needs = append(local.needs, file.Project.Optional[extra]...)
			}
		}
	}
	return local
}

func namesIn(requirements []string) (names []string) {
	for _, required := range requirements {
		names = append(names, nameIn(required))
	}
	return names
}

// pythonPackages returns the package in a folder and those of the repository that it needs, and what to install for them.
func pythonPackages(p Project, root string) (locals []pythonPackage, wanted []string) {
	all := map[string]pythonPackage{}
	for _, file := range filter(p.Files, "**/pyproject.toml") {
		if !matches(file, testPatterns) {
			local := readPythonPackage(p, path.Dir(file))
			all[nameIn(local.name)] = local
		}
	}
	own := readPythonPackage(p, root)
	pending := slices.Concat(own.needs, own.testsNeed)
	if root != "." {
		pending = append(pending, readPythonPackage(p, ".").testsNeed...)
	}
	locals = []pythonPackage{own}
	for ; len(pending) > 0; pending = pending[1:] {
		name := nameIn(pending[0])
		local, isLocal := all[name]
		switch {
		case name == "" || name == "python" || slices.ContainsFunc(locals, func(l pythonPackage) bool { return nameIn(l.name) == name }):
		case isLocal:
			locals, pending = append(locals, local), append(pending, local.needs...)
		default:
			wanted = append(wanted, pending[0])
		}
	}
	return locals, distinct(wanted)
}

// VersionLine matches, for git grep, the lines by which Python asks for an installed package's version.
const VersionLine = `importlib[._]metadata|from importlib import .*metadata|pkg_resources`

// generate adds what an editable install leaves for a package that asks for its own version.
func (local pythonPackage) generate(p Project, files map[string]string) {
	version := local.version
	for _, file := range filter(p.Files, inFolder(local.sources, "*/{__init__,__about__,_version,version,__version__}.py")) {
		if version == "" {
			version = firstGroup(setupVersion(), p.Read(file))
		}
	}
	version = cmp.Or(version, "0.0.0")
	if p.AsksVersion && nameIn(local.name) != "" {
		files[path.Join(local.sources, nameIn(local.name)+".egg-info/PKG-INFO")] = fmt.Sprintf("Metadata-Version: 2.1\nName: %s\nVersion: %s\n", local.name, version)
	}
	if local.versionFile != "" && !slices.Contains(p.Files, local.versionFile) {
		files[local.versionFile] = fmt.Sprintf("__version__ = version = %q\n"+
			"__version_tuple__ = version_tuple = tuple(int(n) if n.isdigit() else n for n in version.split(\".\"))\n", version)
	}
}
