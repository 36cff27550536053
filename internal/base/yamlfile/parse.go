// Package yamlfile reads a YAML file into typed values, with errors that name the line and the fix.
package yamlfile

import (
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"paircheck/internal/base/problem"
	"paircheck/internal/base/textfile"
)

// Limits, far above any real study.
const (
	maxBytes = 1 << 20
	maxDepth = 64
	// maxValues bounds what all aliases together stand for.
	maxValues = 100_000
	// bytesPerValue makes a long text count as many values.
	bytesPerValue = 64
)

// File is a parsed file, and the problems found so far in reading it.
type File struct {
	Root     Node
	Problems problem.List
	// Paths holds what Node.Path has returned.
	Paths []string
	name  string
}

// Read parses the file at path.
func Read(path string) (*File, error) {
	text, err := textfile.Read(path, maxBytes)
	if err != nil {
		return nil, err
	}
	return Parse(path, text)
}

// Parse parses text, calling it name in errors.
func Parse(name string, text []byte) (*File, error) {
	file := &File{name: name}
	tokens := lexer.Tokenize(string(text))
	if line, deep := tooDeep(tokens); deep {
		return nil, problem.At(problem.Pos{File: name, Line: line}, fmt.Sprintf("values are nested more than %d deep", maxDepth), "flatten them")
	}
	if line, found := tabInDoubleQuotes(tokens); found {
		return nil, problem.At(problem.Pos{File: name, Line: line}, "this text holds a tab between double quotes", `write the tab as \t`)
	}
	parsed, err := parser.Parse(tokens, 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok {
		return nil, problem.At(problem.Pos{File: name, Line: syntax.GetToken().Position.Line}, "not valid YAML: "+syntax.GetMessage(),
			"indent with spaces, give each key once, and quote text that holds ': ' or starts with a symbol")
	} else if err != nil {
		return nil, problem.At(problem.Pos{File: name}, "not valid YAML: "+err.Error(), "")
	}
	file.Root = Node{file: file, line: 1}
	converter := converter{file: file, anchors: map[string]Node{}, aliased: new(int)}
	for _, document := range parsed.Docs {
		if _, directive := document.Body.(*ast.DirectiveNode); document.Body == nil || directive {
			continue
		}
		node := converter.convert(document.Body)
		if file.Root.kind != null {
			node.Fail("the file holds a second YAML document", "remove the `---` line above")
		}
		file.Root = node
	}
	return file, file.Problems.Err()
}

// tooDeep looks before the parser does, whose time and memory grow quickly with depth.
func tooDeep(tokens token.Tokens) (line int, deep bool) {
	brackets := 0
	var columns []int
	for _, next := range tokens {
		switch next.Type {
		case token.SequenceStartType, token.MappingStartType:
			brackets++
		case token.SequenceEndType, token.MappingEndType:
			brackets--
		case token.SequenceEntryType, token.MappingKeyType:
			for len(columns) > 0 && columns[len(columns)-1] >= next.Position.Column {
				columns = columns[:len(columns)-1]
			}
			columns = append(columns, next.Position.Column)
		default:
		}
		if brackets+len(columns) > maxDepth {
			return next.Position.Line, true
		}
	}
	return 0, false
}

// tabInDoubleQuotes finds what makes the lexer skip part of the text that follows.
func tabInDoubleQuotes(tokens token.Tokens) (line int, found bool) {
	for _, next := range tokens {
		if next.Type == token.DoubleQuoteType && strings.Contains(strings.TrimSpace(next.Origin), "\t") {
			return next.Position.Line, true
		}
	}
	return 0, false
}

type converter struct {
	file    *File
	anchors map[string]Node
	// aliased is the size of all that aliases have stood for so far.
	aliased *int
}

func (c converter) convert(source ast.Node) Node {
	node := Node{file: c.file, line: source.GetToken().Position.Line, size: 1}
	switch source := source.(type) {
	case *ast.AnchorNode:
		node = c.convert(source.Value)
		c.anchors[source.Name.GetToken().Value] = node
	case *ast.AliasNode:
		name := source.Value.GetToken().Value
		return c.alias(node, name)
	case *ast.TagNode:
		if source.Start.Value != "!!str" {
			node.Fail(fmt.Sprintf("the tag %s is not supported", source.Start.Value), "quote the text if it is meant to start with !")
		}
		tagged := c.convert(source.Value)
		if tagged.kind == list || tagged.kind == mapping {
			tagged.expected("text", "remove the tag")
		}
		node.kind, node.text = text, tagged.text
	case *ast.SequenceNode:
		node.kind = list
		for _, item := range source.Values {
			node.add(c.convert(item))
		}
	case *ast.MappingNode:
		c.convertMap(&node, source.Values)
	case *ast.MappingValueNode:
		c.convertMap(&node, []*ast.MappingValueNode{source})
	case *ast.LiteralNode:
		node.kind, node.text = text, source.Value.Value
	case *ast.StringNode:
		node.kind, node.text = text, source.Value
		if source.Token.Type == token.StringType {
			node.readUnquoted(source.Token.Origin)
		}
	case *ast.MappingKeyNode:
		return c.convert(source.Value)
	case *ast.NullNode, *ast.CommentGroupNode:
	default:
		node.kind, node.text = bare, source.GetToken().Value
	}
	node.size += len(node.text) / bytesPerValue
	return node
}

// readUnquoted makes up for the parser, which drops tabs from unquoted text and takes 3e-6 for a word.
func (n *Node) readUnquoted(written string) {
	for line := range strings.Lines(written) {
		line = strings.TrimSpace(line)
		if strings.Contains(line, "\t") && !strings.Contains(n.text, line) {
			n.Fail("this text holds a tab but has no quotes", `put it in double quotes, and write the tab as \t`)
		}
	}
	if literal := jsontext.Value(n.text); literal.Kind() == '0' && literal.IsValid() {
		n.kind = bare
	}
}

// alias returns what name stands for, or else the empty node at the alias.
func (c converter) alias(at Node, name string) Node {
	anchored, ok := c.anchors[name]
	if !ok {
		at.Fail(fmt.Sprintf("*%s refers to no anchor", name), "quote the text if it is meant to start with *")
		return at
	}
	if *c.aliased > maxValues {
		return at // already reported
	}
	*c.aliased += anchored.size
	if *c.aliased > maxValues {
		at.Fail(fmt.Sprintf("the file expands to more than %d values", maxValues), "use fewer aliases")
		return at
	}
	anchored.line = at.line
	return anchored
}

func (c converter) convertMap(node *Node, pairs []*ast.MappingValueNode) {
	node.kind = mapping
	var merged []Node
	given := map[string]bool{}
	for _, pair := range pairs {
		value := c.convert(pair.Value)
		switch {
		case !pair.Key.IsMergeKey():
			value.key, value.line = c.convert(pair.Key).text, pair.Key.GetToken().Position.Line
			if given[value.key] {
				value.Fail(fmt.Sprintf("the key %q is given twice", value.key), "remove one")
			}
			given[value.key] = true
			value.size += len(value.key) / bytesPerValue
			node.add(value)
		case value.kind == list:
			merged = append(merged, value.children...)
		default:
			merged = append(merged, value)
		}
	}
	for _, source := range merged {
		for _, child := range source.Entries() {
			if !given[child.key] {
				given[child.key] = true
				node.add(child)
			}
		}
	}
}
