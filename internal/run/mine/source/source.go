// Package source finds the functions of Go, Python, JavaScript and TypeScript files, and takes out their bodies.
package source

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"paircheck/internal/base/lazy"

	"github.com/evanw/esbuild/pkg/api"
)

// Function is a named function or method that lies in no other.
type Function struct {
	// Name has the type or class before a dot.
	Name string
	// Start and End are the offsets of its body, less the braces or the docstring.
	Start, End int
}

// ShortName is the name without its type or class.
func (f Function) ShortName() string { return f.Name[strings.LastIndexByte(f.Name, '.')+1:] }

// Language is a family of files that can be parsed, and whose tests can use one another's code.
type Language string

const (
	Go         Language = "Go"
	Python     Language = "Python"
	JavaScript Language = "JavaScript"
)

// LanguageOf returns "" for any other file. TypeScript counts as JavaScript.
func LanguageOf(file string) Language {
	switch extension := path.Ext(file); {
	case extension == ".go":
		return Go
	case extension == ".py":
		return Python
	case loaders[extension] != 0:
		return JavaScript
	}
	return ""
}

// MaxBytes is the largest file that is parsed.
const MaxBytes = 1 << 20

// Parse returns the functions of each file, given the files' texts. One that does not parse is left out.
func Parse(ctx context.Context, texts map[string]string) (map[string][]Function, error) {
	functions, python := map[string][]Function{}, map[string]string{}
	for file, text := range texts {
		var found []Function
		var parsed bool
		switch language := LanguageOf(file); {
		case len(text) > MaxBytes || !utf8.ValidString(file+text):
		case language == Go:
			found, parsed = parseGo(text)
		case language == JavaScript:
			found, parsed = parseScript(file, text)
		case language == Python:
			python[file] = text
		}
		if parsed {
			functions[file] = found
		}
	}
	if len(python) == 0 {
		return functions, nil
	}
	return functions, parsePython(ctx, python, functions)
}

// Stub returns a file's text with a function that does nothing. One that raised an error would fail every test that
// merely calls it, and deleting that line would then solve the task.
func Stub(file, text string, f Function) string {
	const todo = "TODO: not implemented"
	newline := "\n"
	if strings.Contains(text[f.Start:f.End], "\r\n") {
		newline = "\r\n"
	}
	first := strings.TrimLeft(text[f.Start:f.End], "\r\n")
	indent := first[:len(first)-len(strings.TrimLeft(first, " \t"))]
	closing := text[len(strings.TrimRight(text[:f.End], " \t")):f.End]
	with := func(stub string) string { return text[:f.Start] + stub + text[f.End:] }
	body := newline + indent + "// " + todo + newline
	switch LanguageOf(file) {
	case Python:
		return with(indent + "pass  # " + todo + newline)
	case Go:
		if statement := zeroReturn(text, f); statement != "" {
			body += indent + statement + newline
		}
		return withoutUnusedImports(text, with(body+closing))
	default:
		if loaders[path.Ext(file)] != api.LoaderJSX {
			body += indent + "return undefined as any;" + newline // whatever its type
		}
		return with(body + closing)
	}
}

var (
	commentLine = lazy.Regexp(`^(?:#(?:\s|$)|//|/\*|\*(?:\s|/|$))`)
	// A line that only copies a value, or opens or closes what holds such lines.
	copyLine = lazy.Regexp(`^(?:(?:return )?[&\w.\[\]]*\s*[({]?|[#\w.]+(?:: ?[^=]+)?\s*(?::?=|:)\s*[&\w."'{}\[\]]+|[)}\]]+)[,;]?$`)
)

// Lines returns the lines of code in a text, without their indentation.
func Lines(text string) (lines []string) {
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" && !commentLine().MatchString(line) {
			lines = append(lines, line)
		}
	}
	return lines
}

// IsTrivial reports whether writing a body would be no task.
func IsTrivial(body string) bool {
	const fewestLines = 3
	lines := Lines(body)
	return len(lines) < fewestLines || !slices.ContainsFunc(lines, func(line string) bool { return !copyLine().MatchString(line) })
}

// lineStarts returns the offset of each line, and last the text's length.
func lineStarts(text string, ending *regexp.Regexp) []int {
	starts := []int{0}
	for _, match := range ending.FindAllStringIndex(text, -1) {
		starts = append(starts, match[1])
	}
	return append(starts, len(text))
}
