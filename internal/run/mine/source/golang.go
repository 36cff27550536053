package source

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"paircheck/internal/base/lazy"
)

// A file that is parsed alone starts at this position.
const firstPos = 1

func parseGoFile(text string) (*ast.File, error) {
	return parser.ParseFile(token.NewFileSet(), "", text, 0)
}

func parseGo(text string) (functions []Function, parsed bool) {
	file, err := parseGoFile(text)
	if err != nil {
		return nil, false
	}
	for _, declaration := range file.Decls {
		function, is := declaration.(*ast.FuncDecl)
		if !is || function.Body == nil {
			continue
		}
		name := function.Name.Name
		if function.Recv.NumFields() == 1 {
			receiver, _, _ := strings.Cut(types.ExprString(function.Recv.List[0].Type), "[")
			name = strings.Trim(receiver, "*()") + "." + name
		}
		functions = append(functions, Function{name, int(function.Body.Lbrace-firstPos) + 1, int(function.Body.Rbrace - firstPos)})
	}
	return functions, true
}

// zeroReturn returns the statement that gives a function's zero results, or "" if it has none.
func zeroReturn(text string, f Function) string {
	file, err := parseGoFile(text)
	if err != nil {
		return ""
	}
	var zeros []string
	for _, declaration := range file.Decls {
		function, is := declaration.(*ast.FuncDecl)
		if !is || function.Body == nil || int(function.Body.Rbrace-firstPos) != f.End || function.Type.Results.NumFields() == 0 {
			continue
		}
		for _, result := range function.Type.Results.List {
			if len(result.Names) > 0 {
				return "return"
			}
			zeros = append(zeros, zeroOf(text[result.Type.Pos()-firstPos:result.Type.End()-firstPos]))
		}
		return "return " + strings.Join(zeros, ", ")
	}
	return ""
}

var (
	nilType    = lazy.Regexp(`^(?:\*|\[\]|<-|(?:map|chan|func|interface)\b|(?:error|any)$)`)
	numberType = lazy.Regexp(`^(?:u?int\d*|float\d+|byte|rune)$`)
)

func zeroOf(written string) string {
	switch {
	case nilType().MatchString(written):
		return "nil"
	case numberType().MatchString(written):
		return "0"
	}
	return cmp.Or(map[string]string{"bool": "false", "string": `""`}[written], "*new("+written+")")
}

// withoutUnusedImports lets a file compile after a body is gone.
func withoutUnusedImports(original, stubbed string) string {
	before, beforeErr := parseGoFile(original)
	after, afterErr := parseGoFile(stubbed)
	if beforeErr != nil || afterErr != nil {
		return stubbed
	}
	was, is := qualifiers(before), qualifiers(after)
	for _, declaration := range slices.Backward(after.Decls) {
		group, ok := declaration.(*ast.GenDecl)
		if !ok || group.Tok != token.IMPORT {
			continue
		}
		var unused []ast.Node
		for _, spec := range group.Specs {
			if imported, ok := spec.(*ast.ImportSpec); ok {
				if name := importName(imported, was); name != "" && !is[name] {
					unused = append(unused, imported)
				}
			}
		}
		if len(unused) > 0 && len(unused) == len(group.Specs) {
			unused = []ast.Node{group}
		}
		for _, node := range slices.Backward(unused) {
			start := len(strings.TrimRight(stubbed[:node.Pos()-firstPos], " \t"))
			rest := stubbed[node.End()-firstPos:]
			stubbed = stubbed[:start] + rest[len(lineEnd().FindString(rest)):]
		}
	}
	return stubbed
}

var lineEnd = lazy.Regexp(`^[ \t;]*(?://.*)?\r?\n?`)

// qualifiers returns the names that stand before a dot.
func qualifiers(file *ast.File) map[string]bool {
	names := map[string]bool{}
	for node := range ast.Preorder(file) {
		if selector, is := node.(*ast.SelectorExpr); is {
			if name, is := selector.X.(*ast.Ident); is && name.Obj == nil { // and are no variable
				names[name.Name] = true
			}
		}
	}
	return names
}

var majorVersion = lazy.Regexp(`/v\d+$`)

// importName returns the one of the used names that an import most likely declares, as yaml for go-yaml/v3, or "".
func importName(spec *ast.ImportSpec, used map[string]bool) string {
	var names []string
	if spec.Name != nil {
		names = []string{spec.Name.Name}
	} else {
		imported := strings.Trim(spec.Path.Value, "\"`")
		for _, form := range []string{majorVersion().ReplaceAllString(imported, ""), imported} {
			last := form[strings.LastIndexByte(form, '/')+1:]
			names = append(names, strings.ReplaceAll(last, "-", ""))
			names = append(names, strings.FieldsFunc(last, func(r rune) bool { return r == '-' || r == '.' })...)
		}
	}
	if at := slices.IndexFunc(names, func(name string) bool { return used[name] }); at >= 0 {
		return names[at]
	}
	return ""
}
