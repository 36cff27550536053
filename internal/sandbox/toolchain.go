package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"paircheck/internal/base/paths"
)

// The programs on PATH get the folders that they need and no more, so that tools installed under the
// user's home work in a sandbox that hides the rest of it.

// systemFolders lists the folders that every sandbox sees.
var systemFolders = []string{"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/nix/store", "/gnu/store"}

// Toolchain is what a sandbox needs to run the user's tools.
type Toolchain struct {
	// Path is PATH, less what is missing, relative or forbidden.
	Path []string
	// Exposed holds the files and folders outside System, none within another.
	Exposed []string
	// Env tells version managers where they live, since HOME will not.
	Env map[string]string
}

// findToolchain works out the set for an environment. Nothing within a forbidden folder is exposed.
func findToolchain(getenv func(string) string, forbidden []string) Toolchain {
	finder := toolchainFinder{forbidden: forbidden, visited: map[string]bool{}, Toolchain: Toolchain{Env: map[string]string{}}}
	if home := getenv("HOME"); home != "" {
		finder.homes = []string{filepath.Clean(home), paths.Real(home)}
	}
	for _, folder := range filepath.SplitList(getenv("PATH")) {
		folder = filepath.Clean(folder)
		if filepath.IsAbs(folder) && paths.IsFolder(folder) && finder.allowed(folder) && !slices.Contains(finder.Path, folder) {
			finder.Path = append(finder.Path, folder)
			finder.addPrograms(folder)
		}
	}
	finder.addManagers(getenv)

	slices.Sort(finder.Exposed)
	var outermost []string
	for _, path := range finder.Exposed {
		if !paths.WithinAny(path, outermost) {
			outermost = append(outermost, path)
		}
	}
	finder.Exposed = outermost
	return finder.Toolchain
}

type toolchainFinder struct {
	Toolchain
	homes     []string
	forbidden []string
	visited   map[string]bool
}

// Folders that hold other people's or other attempts' files, however they came to be on PATH.
var shared = []string{"/", "/home", "/tmp", "/var", "/var/tmp", "/etc", "/run", "/opt"}

func (f *toolchainFinder) allowed(path string) bool {
	for _, spelling := range []string{path, paths.Real(path)} {
		holdsHome := slices.ContainsFunc(f.homes, func(home string) bool { return paths.Within(home, spelling) })
		if holdsHome || slices.Contains(shared, spelling) || paths.WithinAny(spelling, f.forbidden) {
			return false
		}
	}
	return true
}

func (f *toolchainFinder) expose(path string) {
	if paths.Exists(path) && f.allowed(path) && !paths.WithinAny(path, systemFolders) {
		f.Exposed = append(f.Exposed, path)
	}
}

// addPrograms exposes a folder of programs with its installation, and those that its links lead to.
func (f *toolchainFinder) addPrograms(folder string) {
	if f.visited[folder] {
		return
	}
	f.visited[folder] = true
	for _, part := range f.installation(folder) {
		f.expose(part)
	}
	if resolved := paths.Real(folder); resolved != folder {
		f.addPrograms(resolved)
		return
	}
	if paths.WithinAny(folder, systemFolders) && !paths.Within(folder, "/usr/local") {
		return // the distribution's own links stay inside it
	}
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if entry.Type()&fs.ModeSymlink != 0 {
			f.addLink(filepath.Join(folder, entry.Name()))
		}
	}
}

// addLink follows a link step by step, since each step must exist in the sandbox.
func (f *toolchainFinder) addLink(link string) {
	target, err := os.Readlink(link)
	if err != nil || !paths.Exists(link) || paths.IsFolder(link) {
		return
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(link), target)
	}
	target = filepath.Clean(target)
	switch modules, _, inPackage := strings.Cut(target, "/node_modules/"); {
	case paths.WithinAny(target, systemFolders):
	case inPackage:
		f.expose(modules + "/node_modules")
	case filepath.Base(filepath.Dir(target)) == "bin":
		f.addPrograms(filepath.Dir(target))
	default:
		f.expose(target)
	}
}

// installation returns what belongs with a folder of programs.
func (f *toolchainFinder) installation(folder string) []string {
	prefix, name := filepath.Dir(folder), filepath.Base(folder)
	var beside []string
	switch {
	case name == "shims": // pyenv, rbenv, asdf, mise
		// Not pyenv.d or rbenv.d: their hooks rewrite the shims after an install, and fail it if those are read-only.
		beside = []string{"bin", "libexec", "versions", "version", "installs", "plugins"}
	case name == ".bin" && filepath.Base(prefix) == "node_modules":
		return []string{prefix}
	case name != "bin" && name != "sbin", slices.Contains(f.homes, prefix), slices.Contains(shared, prefix):
	case paths.Exists(filepath.Join(prefix, "pkg", "tool")), paths.Exists(filepath.Join(prefix, "Cellar")):
		return []string{prefix} // Go and Homebrew use all of their folder
	case f.isLocal(prefix): // its share and state folders are the user's data
		beside = []string{"lib"}
	case filepath.Base(prefix) == ".volta":
		beside = []string{"tools"}
	default:
		beside = []string{"lib", "lib64", "libexec", "include", "share", "ssl", "pyvenv.cfg"}
		if paths.Exists(filepath.Join(folder, "java")) || paths.Exists(filepath.Join(folder, "mvn")) {
			beside = append(beside, "conf", "boot", "jmods", "jre", "release")
		}
	}
	parts := []string{folder}
	for _, sibling := range beside {
		parts = append(parts, filepath.Join(prefix, sibling))
	}
	return parts
}

// isLocal reports whether prefix is a .local folder, or where the user's own one leads.
func (f *toolchainFinder) isLocal(prefix string) bool {
	return filepath.Base(prefix) == ".local" ||
		slices.ContainsFunc(f.homes, func(home string) bool { return paths.Real(filepath.Join(home, ".local")) == paths.Real(prefix) })
}

// managers lists variables that name a toolchain's folder, with the folder in HOME that is the default.
var managers = []struct{ variable, inHome string }{
	{"PYENV_ROOT", ".pyenv"},
	{"RBENV_ROOT", ".rbenv"},
	{"ASDF_DATA_DIR", ".asdf"},
	{"MISE_DATA_DIR", ".local/share/mise"},
	{"VOLTA_HOME", ".volta"},
	{"JAVA_HOME", ""},
	{"GOROOT", ""},
	{"RUSTUP_HOME", ".rustup"},
}

func (f *toolchainFinder) addManagers(getenv func(string) string) {
	for _, manager := range managers {
		folder := getenv(manager.variable)
		if folder == "" && manager.inHome != "" && len(f.homes) > 0 {
			folder = filepath.Join(f.homes[0], manager.inHome)
		}
		if !filepath.IsAbs(folder) || !paths.IsFolder(folder) || !f.allowed(folder) {
			continue
		}
		folder = filepath.Clean(folder)
		f.Env[manager.variable] = folder
		// These three hold nothing but toolchains. The others were exposed from PATH.
		if manager.inHome == "" || manager.variable == "RUSTUP_HOME" {
			f.expose(folder)
		}
	}
	for _, variable := range []string{"PYENV_VERSION", "RBENV_VERSION", "RUSTUP_TOOLCHAIN"} {
		if value := getenv(variable); value != "" {
			f.Env[variable] = value
		}
	}
}
