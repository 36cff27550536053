package freeze

import (
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"paircheck/internal/agent"
	"paircheck/internal/base/paths"
	"paircheck/internal/files/tree"
	"paircheck/internal/study"
)

// mounts snapshots an arm's mounts and the programs of its command and proxy into one tree. They keep their places relative
// to each other, so a script finds what lies beside it, and the tree is the same wherever the study lies.
func (f *freezer) mounts(arm study.Arm) (tree.Tree, agent.Mounts) {
	written, keys := slices.Clone(arm.Mounts), slices.Repeat([]string{"mounts"}, len(arm.Mounts))
	if program, local := f.commandFile(arm); local {
		written, keys = append(written, program), append(keys, "command")
	}
	// A proxy's program may also be in an image, or come from the arm's setup.
	if proxy := arm.Proxy.Command; len(proxy) > 0 && isLocal(proxy[0]) && (!filepath.IsAbs(proxy[0]) || paths.Exists(proxy[0])) && !strings.ContainsAny(proxy[0][:1], "$~") {
		written, keys = append(written, proxy[0]), append(keys, "proxy")
	}
	if len(written) == 0 {
		return nil, agent.Mounts{}
	}
	files := tree.Tree{}
	layout := agent.Mounts{Study: studyInTree(written), Named: map[string]string{}, Arguments: map[string]string{}}
	for i, name := range written {
		host, inTree := paths.From(f.study.Dir, name), f.inTree(layout, name)
		info, err := os.Stat(host)
		switch {
		case err != nil:
			f.problems.At(arm.Pos(keys[i]), fmt.Sprintf("%s names %s, which does not exist", keys[i], host), "paths are relative to the study file")
			continue
		case f.exposes(arm, keys[i], host):
			continue
		case info.IsDir():
			files.Graft(inTree, f.scan(arm.Pos(keys[i]), host))
		default:
			entry, err := tree.Describe(host, info, f.Inputs)
			f.unreadable(arm.Pos(keys[i]), err)
			files.Put(inTree, entry)
		}
		if keys[i] == "mounts" {
			layout.Named[name] = inTree
		} else if files[inTree].Kind != tree.Executable {
			f.problems.At(arm.Pos(keys[i]), fmt.Sprintf("the command %s is not an executable file", host), "run `chmod +x` on it")
		}
	}
	words := arm.Words()
	for i, word := range words {
		if i > 0 && words[i-1] == "-m" {
			continue // a Python module, whose folder has its name
		}
		_, name := agent.CutFlag(word)
		inTree := f.inTree(layout, name)
		// The tree also has the folders above a mount, which are not what such a word means.
		mounted := slices.ContainsFunc(written, func(mount string) bool { return paths.Within("/"+inTree, "/"+f.inTree(layout, mount)) })
		if name != "" && mounted && files[inTree].Kind != "" {
			layout.Arguments[name] = inTree
		}
	}
	return files, layout
}

// isLocal reports whether a program is a file to snapshot. An interpreter such as /usr/bin/python3 is not:
// it finds its library from where it lies.
func isLocal(program string) bool {
	installed := slices.Contains([]string{"/bin", "/usr/bin", "/usr/local/bin"}, filepath.Dir(program)) && paths.Exists(program)
	return strings.Contains(program, "/") && !installed
}

// commandFile returns command[0] if it is a file to snapshot, and not a program that the sandbox already has.
func (f *freezer) commandFile(arm study.Arm) (program string, local bool) {
	if len(arm.Settings.Command) == 0 {
		return "", false
	}
	program = arm.Settings.Command[0]
	if strings.Contains(program, "/") {
		return program, isLocal(program)
	}
	if _, err := exec.LookPath(program); err != nil && arm.Setup.Command == "" {
		f.problems.At(arm.Pos("command"), fmt.Sprintf("the command %s was not found on PATH", program),
			fmt.Sprintf("install it, or write ./%s for a file beside the study", program))
	}
	return "", false
}

// studyInTree returns a folder deep enough for every ".." in the paths to stay in the tree.
func studyInTree(written []string) string {
	depth := 1
	for _, name := range written {
		depth = max(depth, 1+strings.Count(path.Clean(name)+"/", "../"))
	}
	return path.Clean(strings.Repeat("study/", depth))
}

func (f *freezer) inTree(layout agent.Mounts, name string) string {
	host := paths.From(f.study.Dir, name)
	relative, err := filepath.Rel(f.study.Dir, host)
	if absolute := filepath.IsAbs(name) || strings.HasPrefix(name, "~/"); err != nil || absolute && !filepath.IsLocal(relative) {
		return "host" + host
	}
	return path.Join(layout.Study, relative)
}
