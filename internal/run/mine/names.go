package mine

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	identifier   = regexp.MustCompile(`[A-Za-z_]\w*`)
	declarations = []*regexp.Regexp{
		regexp.MustCompile(`^\s*(?:(?:export|default|pub(?:\(\w+\))?|public|protected|static|final|abstract|async)\s+)*(?:func(?:\s*\([^)]*\))?|function\*?|def|fn|class|struct|enum|trait|interface|record|type|mod)\s+([A-Za-z_]\w*)`),
		regexp.MustCompile(`^(?:(?:export|\s*pub)\s+)?(?:const|var|let|static)\s+([A-Za-z_]\w*)`),
		regexp.MustCompile(`^(?:module\.)?exports\.(\w+)\s*=`),
		regexp.MustCompile(`^([A-Za-z_]\w*)\s*(?::[^=]+)?=`),                           // a Python module's variable
		regexp.MustCompile(`^\t([A-Z]\w*)(?:\s+[\w*\[=]|$)`),                           // a Go field or grouped constant
		regexp.MustCompile(`^\s*pub\s+(\w+)\s*:`),                                      // a Rust field
		regexp.MustCompile(`^\s*(?:public|protected)\s[^=(]*\s(\w+)\s*[(=;]`),          // a Java member
		regexp.MustCompile(`^\s+(?:(?:static|async|get|set)\s+)*(\w+)\([^()]*\).*\{$`), // a JavaScript method
	}
)

// ungivenNames returns the names that a solution declares and its tests use, but the prompt does not give. The caller
// removes those that the repository already had.
func ungivenNames(prompt string, solution, tests []byte, newFiles []string) []string {
	var declared []string
	for _, line := range addedLines(solution) {
		for _, declaration := range declarations {
			if match := declaration.FindStringSubmatch(line); match != nil {
				declared = append(declared, match[1])
			}
		}
	}
	for _, file := range filter(newFiles, "**/*.{py,rs}", "**/*."+jsExtensions) { // these are imported by name
		declared = append(declared, strings.TrimSuffix(path.Base(file), path.Ext(file)))
	}
	used, given := wordsOf(strings.Join(addedLines(tests), "\n")), wordsOf(strings.ToLower(prompt))
	slices.Sort(declared)
	return slices.DeleteFunc(slices.Compact(declared), func(name string) bool {
		return len(name) < 3 || strings.HasPrefix(name, "__") || !used[name] || given[strings.ToLower(name)]
	})
}

func addedLines(patch []byte) []string {
	var lines []string
	for line := range strings.Lines(string(patch)) {
		if text, added := strings.CutPrefix(line, "+"); added && !strings.HasPrefix(text, "++ ") {
			lines = append(lines, strings.TrimRight(text, "\r\n"))
		}
	}
	return lines
}

func wordsOf(text string) map[string]bool {
	words := map[string]bool{}
	for _, word := range identifier.FindAllString(text, -1) {
		words[word] = true
	}
	return words
}
