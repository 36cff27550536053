package contextguard

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"paircheck/internal/base/problem"
	"paircheck/internal/base/textfile"
)

// objectReader is one JSON object. Its readers keep the first complaint, so that a parser reads as a list of fields.
type objectReader struct {
	values    map[string]jsontext.Value
	prefix    string
	complaint *string
}

func readObjects(file, what string, options ...json.Options) ([]objectReader, error) {
	pos := problem.Pos{File: file}
	data, err := readJSON(file)
	if err != nil {
		return nil, problem.At(pos, fmt.Sprintf("cannot read the %s file: %v", what, cmp.Or(errors.Unwrap(err), err)), "check that it is the right file")
	}
	data, err = textfile.Decode(data)
	if err != nil {
		return nil, problem.At(pos, err.Error(), "save it as UTF-8 text")
	}
	if syntax := FindSyntaxError(data, options...); syntax != nil {
		return nil, syntax.In(file)
	}
	var objects []map[string]jsontext.Value
	// The decoder's own message quotes the input, which a profiled suite must never see echoed.
	err = json.Unmarshal(data, &objects, options...)
	if misfit, ok := errors.AsType[*json.SemanticError](err); ok {
		pos.Line = 1 + bytes.Count(data[:misfit.ByteOffset], []byte("\n"))
	}
	if err != nil || objects == nil {
		return nil, problem.At(pos, what+" file must be a JSON list of objects", "write it as [{...}, {...}]")
	}
	list := make([]objectReader, len(objects))
	for i, values := range objects {
		list[i] = objectReader{values: values, complaint: new(string)}
	}
	return list, nil
}

func (f objectReader) require(ok bool, key, rule string) {
	if !ok && *f.complaint == "" {
		*f.complaint = f.prefix + key + " " + rule
	}
}

// given is false for null too.
func (f objectReader) given(key string) bool { return f.has(key) && f.values[key].Kind() != 'n' }

func (f objectReader) has(key string) bool { return f.values[key] != nil }

// text takes a number as it is written, since ids are often numbers.
func (f objectReader) text(key, fallback string) string {
	if !f.given(key) {
		return fallback
	}
	text := string(f.values[key])
	f.require(f.values[key].Kind() == '0' || json.Unmarshal(f.values[key], &text) == nil, key, "must be a string")
	return text
}

func (f objectReader) required(key string) string {
	text := f.text(key, "")
	f.require(text != "", key, "is required")
	return text
}

func (f objectReader) list(key string) (items []string) {
	if f.has(key) {
		f.require(f.given(key) && json.Unmarshal(f.values[key], &items) == nil, key, "must be a JSON list of strings")
		f.require(!slices.ContainsFunc(items, blank), key, "must not hold an empty string")
	}
	return items
}

// set is a list without repeats.
func (f objectReader) set(key string) []string {
	items := f.list(key)
	f.require(len(slices.Compact(slices.Sorted(slices.Values(items)))) == len(items), key, "must not contain duplicates")
	return items
}

func (f objectReader) texts(key string) (items map[string]string) {
	f.require(!f.has(key) || json.Unmarshal(f.values[key], &items) == nil, key, "must be a JSON object of strings")
	return items
}

// object reads a nested object that has exactly these keys.
func (f objectReader) object(key string, keys ...string) objectReader {
	nested := objectReader{prefix: f.prefix + key + ".", complaint: f.complaint}
	err := json.Unmarshal(f.values[key], &nested.values)
	f.require(err == nil && slices.Equal(slices.Sorted(maps.Keys(nested.values)), slices.Sorted(slices.Values(keys))), key,
		"must be an object with exactly the keys "+strings.Join(keys, ", "))
	return nested
}

func blank(text string) bool { return strings.TrimSpace(text) == "" }
