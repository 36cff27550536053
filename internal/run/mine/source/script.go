package source

import (
	"path"
	"slices"
	"strings"
	"unicode/utf16"

	"paircheck/internal/base/lazy"

	"github.com/evanw/esbuild/pkg/api"
	"github.com/go-sourcemap/sourcemap"
)

// esbuild keeps its syntax tree to itself. But it prints what it parsed in one fixed layout, without types,
// and its source map leads from each brace back to the file.

var loaders = map[string]api.Loader{
	".js": api.LoaderJSX, ".jsx": api.LoaderJSX, ".mjs": api.LoaderJSX, ".cjs": api.LoaderJSX,
	".ts": api.LoaderTS, ".mts": api.LoaderTS, ".cts": api.LoaderTS, ".tsx": api.LoaderTSX,
}

var (
	printedClass    = lazy.Regexp(`(?:\bclass ([\pL\w$]+)|([\pL\w$]+) = class)\b.* \{$`)
	printedFunction = lazy.Regexp(`^(?:export |default |static |async |get |set |const |let |var |\*|(?:module\.)?exports = (?:\{ )?)*` +
		`(?:function\*? ([\pL\w$]+)\(|([#\pL\w$.]+)(?: =|:) (?:async )?(?:function\*?(?: [\pL\w$]+)?)?\(|(#?[\pL\w$]+)\()`)
	printedText    = lazy.Regexp(`"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'`)
	opensBody      = lazy.Regexp(`\)(?: =>)? \{$`)
	notFunctions   = []string{"if", "for", "while", "switch", "with", "function"}
	scriptLineEnds = lazy.Regexp("\r\n|[\r\n\u2028\u2029]")
)

func parseScript(file, text string) (functions []Function, parsed bool) {
	result := api.Transform(text, api.TransformOptions{
		Loader: loaders[path.Ext(file)], Sourcemap: api.SourceMapExternal, SourcesContent: api.SourcesContentExclude,
		Charset: api.CharsetUTF8, LegalComments: api.LegalCommentsNone, TsconfigRaw: `{"compilerOptions": {"experimentalDecorators": true}}`,
		Supported: map[string]bool{"template-literal": false}, // or its lines could be taken for code
	})
	if len(result.Errors) > 0 {
		return nil, false
	}
	mapping, err := sourcemap.Parse("", result.Map)
	if err != nil {
		return nil, true // a file of types alone maps nothing
	}
	p := printed{strings.Split(string(result.Code), "\n"), mapping, text, lineStarts(text, scriptLineEnds())}
	class, classEnd := "", 0
	for at := 0; at < len(p.lines); at++ {
		line := strings.TrimLeft(p.lines[at], " ")
		if match := printedClass().FindStringSubmatch(line); match != nil {
			class, classEnd = strings.TrimPrefix(match[1]+match[2], "_")+".", p.next(at)
			continue
		}
		match := printedFunction().FindStringSubmatch(line)
		// A call, as describe("x", () => {, has a parenthesis left open.
		if match == nil || slices.Contains(notFunctions, match[3]) || match[3] != "" && strings.HasSuffix(line, "=> {") {
			continue
		}
		opening := at
		for opening < len(p.lines) && strings.HasSuffix(p.lines[opening], "{") && !opensBody().MatchString(p.lines[opening]) {
			opening = p.next(opening) // past parameters that take several lines
		}
		f, found := p.body(opening)
		if !found {
			continue
		}
		if head := printedText().ReplaceAllString(strings.Join(p.lines[at:opening+1], ""), ""); strings.Count(head, "(") != strings.Count(head, ")") {
			continue
		}
		f.Name = strings.TrimPrefix(strings.TrimPrefix(match[1]+match[2]+match[3], "module."), "exports.")
		if at < classEnd {
			f.Name = class + f.Name
		}
		// esbuild renames what would hide another name.
		if strings.Contains(text[:f.Start], f.ShortName()) {
			functions = append(functions, f)
		}
		at = p.next(opening)
	}
	return functions, true
}

// printed is esbuild's output for a text.
type printed struct {
	lines   []string
	mapping *sourcemap.Consumer
	text    string
	starts  []int
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

// next returns the first later line that is indented no deeper.
func (p printed) next(at int) int {
	next := at + 1
	for next < len(p.lines) && (p.lines[next] == "" || indentOf(p.lines[next]) > indentOf(p.lines[at])) {
		next++
	}
	return next
}

// body returns the place in the text of the body that a line opens.
func (p printed) body(opening int) (f Function, found bool) {
	closing := p.next(opening)
	if closing >= len(p.lines) || !opensBody().MatchString(p.lines[opening]) {
		return f, false
	}
	f.Start, f.End = p.offset(opening, len(utf16.Encode([]rune(p.lines[opening])))-1)+1, p.offset(closing, indentOf(p.lines[closing]))
	return f, f.Start > 0 && f.Start <= f.End && p.text[f.Start-1] == '{' && p.text[f.End] == '}'
}

// offset returns where in the text a printed character came from, or -1.
func (p printed) offset(line, column int) int {
	_, _, line, column, mapped := p.mapping.Source(line+1, column)
	if !mapped || line >= len(p.starts) {
		return -1
	}
	for at, character := range p.text[p.starts[line-1]:p.starts[line]] {
		if column <= 0 {
			return p.starts[line-1] + at
		}
		column -= utf16.RuneLen(character)
	}
	return -1
}
