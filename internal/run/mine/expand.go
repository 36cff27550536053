package mine

import (
	"maps"
	"path"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
)

var runnable = []string{"**/*_test.go", "**/{test_*,*_test,tests}.py", "**/{*.test,*.spec,*_test,*-test,test}." + script, "**/{test,tests,__tests__}/*." + script, "**/*{Test,Tests}.java", "**/tests/*.rs"}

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
