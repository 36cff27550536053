package mine

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"al.essio.dev/pkg/shellescape"
)

// Solution returns an executable that applies a patch.
func Solution(patch []byte) []byte {
	const apply, end = "git apply --whitespace=nowarn", "END OF PATCH" // no line of a patch starts so
	if utf8.Valid(patch) && !bytes.ContainsAny(patch, "\r\x00") {
		return fmt.Appendf(nil, "#!/bin/sh\n%s <<'%s'\n%s%[2]s\n", apply, end, patch)
	}
	// A solution is read as text, which these bytes would not survive.
	script := fmt.Appendf(nil, "#!/bin/sh\nbase64 -d <<'%s' | %s\n", end, apply)
	for line := range slices.Chunk(patch, 57) {
		script = append(base64.StdEncoding.AppendEncode(script, line), '\n')
	}
	return append(script, end+"\n"...)
}

// Check returns an executable that deletes the tests that the commit deleted, and runs the test command.
func Check(commands Commands, deleted []string) []byte {
	var script strings.Builder
	script.WriteString("#!/bin/sh\n")
	for _, file := range deleted {
		// hidden/ may have put a folder there.
		fmt.Fprintf(&script, "[ -d %s ] || rm -f %[1]s\n", shellescape.Quote("./"+file))
	}
	if commands.Programs != "" {
		fmt.Fprintf(&script, "export PATH=\"$PWD/%s:$PATH\"\n", commands.Programs)
	}
	return []byte(script.String() + commands.Test + "\n")
}

var runnable = []string{
	"**/*_test.go", "**/{test_*,*_test,tests}.py",
	"**/{*.test,*.spec,*_test,*-test,test}." + jsExtensions, "**/{test,tests,__tests__}/*." + jsExtensions,
	"**/*{Test,Tests}.java", "**/tests/*.rs",
}

// Expand fills in {files}, the test programs that a commit changed, and {dirs}, their folders.
// A changed fixture or helper stands for the test programs in the nearest folder above it that has any.
func (l Layout) Expand(command string, changed, files []string) string {
	programs := map[string][]string{}
	for _, file := range filter(files, slices.Concat(runnable, l.Tests)...) {
		if !matches(file, []string{"**/testdata/**"}) {
			programs[path.Dir(file)] = append(programs[path.Dir(file)], file)
		}
	}
	chosen, folders := map[string]bool{}, map[string]bool{}
	for _, file := range changed {
		folder := path.Dir(file)
		for folder != "." && programs[folder] == nil {
			folder = path.Dir(folder)
		}
		affected := programs[folder]
		if slices.Contains(affected, file) {
			affected = []string{file}
		}
		for _, program := range affected {
			chosen["./"+program], folders[strings.TrimSuffix("./"+folder, "/.")] = true, true
		}
	}
	words := func(set map[string]bool) string {
		if len(set) == 0 {
			return "."
		}
		return shellescape.QuoteCommand(slices.Sorted(maps.Keys(set)))
	}
	return strings.NewReplacer("{files}", words(chosen), "{dirs}", words(folders)).Replace(command)
}
