// Package skim picks a few values out of JSON, and jumps over the rest without decoding or checking it.
// A profile reads gigabytes of logs of which it needs little more than sizes. Malformed JSON ends a walk early.
package skim

import (
	"bytes"
	"iter"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// Value is one JSON value, as it is written.
type Value []byte

// Is reports whether the value begins with a brace, a bracket or a quote, as given.
func (v Value) Is(opening byte) bool { return len(v) > 1 && v[0] == opening }

// Equals reports whether the value is a string that is written as text, with no escape.
func (v Value) Equals(text string) bool { return v.Is('"') && string(v[1:len(v)-1]) == text }

// Text returns a string's text. It is empty for any other value.
func (v Value) Text() string {
	if !v.Is('"') {
		return ""
	}
	if bytes.IndexByte(v, '\\') < 0 {
		return string(v[1 : len(v)-1])
	}
	text, _ := jsontext.AppendUnquote(make([]byte, 0, len(v)), v) // half a surrogate pair becomes U+FFFD
	return string(text)
}

// Int returns a whole number.
func (v Value) Int() (int64, bool) {
	if len(v) == 0 {
		return 0, false
	}
	number, err := strconv.ParseInt(string(v), 10, 64)
	return number, err == nil
}

// Get returns an object's member, or nil.
func (v Value) Get(name string) Value {
	for key, value := range v.Members() {
		if string(key) == name {
			return value
		}
	}
	return nil
}

// Members yields an object's names, as they are written, and their values.
func (v Value) Members() iter.Seq2[[]byte, Value] {
	return func(yield func([]byte, Value) bool) {
		if !v.Is('{') {
			return
		}
		for at := skipGap(v, 1); at < len(v) && v[at] == '"'; {
			nameEnd := stringEnd(v, at)
			start := skipGap(v, nameEnd)
			end := valueEnd(v, start)
			if end > len(v) || !yield(v[at+1:nameEnd-1], v[start:end]) {
				return
			}
			at = skipGap(v, end)
		}
	}
}

// Elements yields an array's values.
func (v Value) Elements() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		if !v.Is('[') {
			return
		}
		for at := skipGap(v, 1); at < len(v) && v[at] != ']'; {
			end := valueEnd(v, at)
			if end > len(v) || !yield(v[at:end]) {
				return
			}
			at = skipGap(v, end)
		}
	}
}

var (
	isGap       = [256]bool{' ': true, '\t': true, '\r': true, '\n': true, ',': true, ':': true}
	isStructure = [256]bool{'"': true, '{': true, '}': true, '[': true, ']': true}
)

func skipGap(data []byte, at int) int {
	for at < len(data) && isGap[data[at]] {
		at++
	}
	return at
}

// valueEnd returns the end of the value that starts at a place. That is past the data if there is no whole value.
func valueEnd(data []byte, at int) int {
	switch {
	case at >= len(data), data[at] == '}', data[at] == ']':
		return len(data) + 1
	case data[at] == '"':
		return stringEnd(data, at)
	case !isStructure[data[at]]:
		for at < len(data) && !isGap[data[at]] && !isStructure[data[at]] {
			at++
		}
		return at
	}
	for depth := 0; at < len(data); {
		switch b := data[at]; {
		case !isStructure[b]:
			at++
		case b == '"':
			at = stringEnd(data, at)
		case b == '{' || b == '[':
			depth, at = depth+1, at+1
		case depth == 1:
			return at + 1
		default:
			depth, at = depth-1, at+1
		}
	}
	return len(data) + 1
}

func stringEnd(data []byte, at int) int {
	for {
		next := bytes.IndexByte(data[at+1:], '"')
		if next < 0 {
			return len(data) + 1
		}
		at += 1 + next
		before := at - 1
		for data[before] == '\\' {
			before--
		}
		if (at-before)%2 == 1 {
			return at + 1
		}
	}
}
