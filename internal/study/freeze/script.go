package freeze

import (
	"bytes"
	"fmt"
	"os"
	"path"
	"slices"

	"paircheck/internal/base/digest"
	"paircheck/internal/base/lazy"
	"paircheck/internal/base/problem"
	"paircheck/internal/base/textfile"
	"paircheck/internal/files/tree"
	"paircheck/internal/study"
)

// maxHelperBytes keeps programs and large data from being read to see whether they are scripts.
const maxHelperBytes = 1 << 20

var (
	// scriptName has the languages that a CR breaks. Python, JavaScript and the like read it as a line end.
	scriptName = lazy.Regexp(`\.(sh|bash|zsh|ksh|bats|awk|sed)$`)
	// dataName is for what a check compares with or feeds in, which may itself be a script.
	dataName = lazy.Regexp(`(?i)expected|golden|(^|/)(fixtures?|testdata)/`)
	// sourcing captures the name of the file that a shell's `.` or `source` reads.
	sourcing = lazy.Regexp(`(?m)(?:^|[;&|({]|\b(?:if|then|else|do)\s)\s*(?:\.|source)[ \t]+(?:[^;&|#\n]*/|["'])?([^\s/"';&|)]+)`)
)

func (f *freezer) script(task study.Task, path string) tree.Entry {
	content, err := os.ReadFile(path)
	f.unreadable(task.Pos(), err)
	return f.entry(tree.Executable, runnable(content))
}

func (f *freezer) entry(kind tree.Kind, content []byte) tree.Entry {
	return tree.Entry{Kind: kind, Hash: f.Inputs.AddBytes(content), Size: int64(len(content))}
}

// runnable undoes what a Windows editor does to a script. It goes by the first line,
// because a CR further down may be data.
func runnable(content []byte) []byte {
	text, err := textfile.Decode(content)
	if firstLine := text[:bytes.IndexByte(text, '\n')+1]; err != nil || len(firstLine) > 0 && bytes.HasPrefix(content, firstLine) {
		return content
	}
	return text
}

// helper is a file that may be a script.
type helper struct {
	files tree.Tree
	name  string
}

// runnableText returns a small file as runnable does, and whether that changes it.
func (f *freezer) runnableText(entry tree.Entry) (text []byte, changed bool) {
	if entry.Hash == "" || entry.Size > maxHelperBytes {
		return nil, false
	}
	content, err := f.Inputs.Read(entry.Hash)
	f.problems.Add(err)
	text = runnable(content)
	return text, !bytes.Equal(text, content)
}

func isScript(name string, entry tree.Entry, text []byte) bool {
	marked := bytes.HasPrefix(text, []byte("#!"))
	return marked && entry.Kind == tree.Executable || (marked || scriptName().MatchString(name)) && !dataName().MatchString(name)
}

// repairScripts makes the scripts among a task's checker and hidden files runnable, and leaves data as it is.
func (f *freezer) repairScripts(checker, hidden tree.Tree) {
	scripts, others := []helper{{checker, "check"}}, map[string][]helper{}
	for _, files := range []tree.Tree{checker, hidden} {
		for name, entry := range files {
			if text, _ := f.runnableText(entry); isScript(name, entry, text) {
				scripts = append(scripts, helper{files, name})
			} else {
				others[path.Base(name)] = append(others[path.Base(name)], helper{files, name})
			}
		}
	}
	for i := 0; i < len(scripts); i++ { // it grows by what the scripts source
		files, name := scripts[i].files, scripts[i].name
		text, changed := f.runnableText(files[name])
		if changed {
			files[name] = f.entry(files[name].Kind, text)
		}
		for _, match := range sourcing().FindAllSubmatch(text, -1) {
			scripts = append(scripts, others[string(match[1])]...)
			delete(others, string(match[1]))
		}
	}
}

// warnOfWindowsScripts only warns, since an arm's files are the very change that is measured.
func (f *freezer) warnOfWindowsScripts(arms []frozenArm) {
	for _, arm := range arms {
		var broken []string
		for _, hash := range []digest.Hash{arm.Files, arm.Home, arm.Mounts} {
			files, err := tree.Load(f.Inputs, hash)
			f.problems.Add(err)
			for name, entry := range files {
				if entry.Kind != tree.Executable && !scriptName().MatchString(name) {
					continue
				}
				if text, changed := f.runnableText(entry); changed && isScript(name, entry, text) {
					broken = append(broken, path.Base(name))
				}
			}
		}
		if len(broken) > 0 {
			slices.Sort(broken)
			f.Warnings = append(f.Warnings, fmt.Sprintf("arm %q has scripts with CRLF or a byte order mark, which may not run: %s. "+
				"An arm's files are copied as they are, so save these as UTF-8 with LF", arm.Name, problem.Some(broken)))
		}
	}
}
