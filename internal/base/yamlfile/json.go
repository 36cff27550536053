package yamlfile

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"paircheck/internal/base/problem"
)

// JSON returns the value as JSON, for settings that belong to another program.
func (n Node) JSON() jsontext.Value { return n.appendJSON(nil) }

func (n Node) appendJSON(out []byte) []byte {
	switch n.kind {
	case null:
		return append(out, "null"...)
	case list, mapping:
		brackets := map[kind]string{list: "[]", mapping: "{}"}[n.kind]
		out = append(out, brackets[0])
		for i, child := range n.children {
			if i > 0 {
				out = append(out, ',')
			}
			if n.kind == mapping {
				out = append(appendQuoted(out, child.key), ':')
			}
			out = child.appendJSON(out)
		}
		return append(out, brackets[1])
	case bare:
		if literal := jsontext.Value(strings.ToLower(n.text)); literal.IsValid() {
			return append(out, literal...)
		}
		if number, err := strconv.ParseFloat(n.text, 64); err == nil { // such as .5
			return strconv.AppendFloat(out, number, 'f', -1, 64)
		}
	case text:
	}
	return appendQuoted(out, n.text)
}

func appendQuoted(out []byte, text string) []byte {
	out, _ = jsontext.AppendQuote(out, text) // the file was checked to be UTF-8
	return out
}

// Decode reads the value into a type whose JSON names are its keys. It reports whether that worked.
func Decode[T any](n Node, target *T) bool {
	err := json.Unmarshal(n.JSON(), target, json.RejectUnknownMembers(true))
	if err == nil {
		return true
	}
	semantic, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		n.Fail(err.Error(), "")
		return false
	}
	for step := range semantic.JSONPointer.Tokens() {
		index := slices.IndexFunc(n.children, func(child Node) bool { return child.key == step })
		if position, err := strconv.Atoi(step); n.kind == list && err == nil {
			index = position
		}
		if index >= 0 && index < len(n.children) {
			n = n.children[index]
		}
	}
	if errors.Is(err, json.ErrUnknownName) {
		n.Fail(fmt.Sprintf("unknown key %q", n.key), problem.Suggest(n.key, jsonNames(semantic.GoType)))
		return false
	}
	what, known := map[reflect.Kind]string{reflect.Slice: "a list", reflect.String: "text", reflect.Map: "a set of keys"}[semantic.GoType.Kind()]
	if !known && len(jsonNames(semantic.GoType)) > 0 {
		what = "a set of keys"
	} else if !known {
		what = "a plain number"
	}
	n.expected(what, "see docs/study.md for its form")
	return false
}

func jsonNames(structure reflect.Type) []string {
	if structure.Kind() != reflect.Struct {
		return nil
	}
	var names []string
	for _, field := range reflect.VisibleFields(structure) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			names = append(names, name)
		}
	}
	return names
}
