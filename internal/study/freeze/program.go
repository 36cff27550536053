package freeze

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"paircheck/internal/base/digest"
	"paircheck/internal/base/paths"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/files/blob"
	"paircheck/internal/files/tree"
	"paircheck/internal/sandbox"
	"paircheck/internal/study"
)

// program snapshots the installation of an arm's agent. A `command` arm has none: its files are mounts.
func (f *freezer) program(arm study.Arm) manifest.Program {
	traits := arm.Adapter.Traits()
	if traits.Executable == "" && !traits.Self {
		return manifest.Program{}
	}
	choice := digest.OfText(traits.Name, arm.Bin)
	if f.Earlier != nil {
		for _, earlier := range f.Earlier.Arms {
			if earlier.Program.Bin == choice {
				return earlier.Program
			}
		}
	}
	if program, done := f.programs[choice]; done {
		return program
	}
	executable, found := f.executable(arm)
	if !found {
		return manifest.Program{}
	}
	files, path, err := snapshotAgent(executable, f.Programs)
	f.unreadable(arm.Pos("bin"), err)
	program := manifest.Program{Bin: choice, Tree: f.Programs.AddBytes(files.Encode()), Path: path}
	f.programs[choice] = program
	return program
}

func (f *freezer) executable(arm study.Arm) (path string, found bool) {
	traits := arm.Adapter.Traits()
	if traits.Self {
		path, err := os.Executable()
		f.problems.Add(err)
		return path, err == nil
	}
	name, pos := traits.Executable, arm.Pos("agent")
	if arm.Bin != "" {
		name, pos = arm.Bin, arm.Pos("bin")
		if beside := paths.From(f.study.Dir, name); strings.Contains(name, "/") || paths.Exists(beside) && !paths.IsFolder(beside) {
			name = beside
		}
	}
	path, err := exec.LookPath(name)
	if err != nil {
		f.problems.At(pos, fmt.Sprintf("the agent's executable %s was not found, or is not executable", name),
			fmt.Sprintf("install it with `npm install -g %s`, or give its path as `bin:`", traits.Package))
		return "", false
	}
	return path, !f.exposes(arm, "bin", path)
}

// interpreter hashes the host's program that an arm's agent needs and that no snapshot holds:
// the one that its script names, or a command from PATH. It notes the path in Interpreters.
func (f *freezer) interpreter(arm frozenArm, mounted tree.Tree) digest.Hash {
	if f.Sandbox == sandbox.Container {
		return "" // it is in the image
	}
	name := ""
	if command := arm.source.Settings.Command; len(command) > 0 {
		name = command[0]
		if inTree, snapshotted := arm.recipe.Mounts.Arguments[name]; snapshotted {
			name = interpreterOf(f.Inputs, mounted[inTree].Hash)
		}
	} else if files, err := tree.Load(f.Programs, arm.Program.Tree); err == nil {
		name = interpreterOf(f.Programs, files[arm.Program.Path].Hash)
	} else if files, err := tree.Load(f.Snapshots, arm.Program.Tree); err == nil {
		name = interpreterOf(f.Snapshots, files[arm.Program.Path].Hash)
	}
	path, err := exec.LookPath(name)
	if err != nil {
		return "" // no script, or one that will fail to start and say why
	}
	hash, _, err := blob.File(path).Hash()
	f.unreadable(arm.source.Pos("agent"), err)
	f.Interpreters[path] = hash
	return hash
}

// interpreterOf returns the program in a script's #! line, looking past env.
func interpreterOf[R io.ReadCloser](blobs interface{ Open(digest.Hash) (R, error) }, script digest.Hash) string {
	content, err := blobs.Open(script)
	if err != nil {
		return ""
	}
	defer content.Close()
	line, _ := bufio.NewReader(io.LimitReader(content, 512)).ReadString('\n')
	line, isScript := strings.CutPrefix(line, "#!")
	for word := range strings.FieldsSeq(line) {
		if isScript && filepath.Base(word) != "env" && !strings.HasPrefix(word, "-") && !strings.Contains(word, "=") {
			return word
		}
	}
	return ""
}
