package contextguard

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"paircheck/internal/base/problem"
)

const maxJSONBytes = 16 << 20

var errTooLarge = fmt.Errorf("it is larger than the limit of %d MiB", maxJSONBytes>>20)

// readJSON takes a pipe too, as in --tasks <(jq ...).
func readJSON(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxJSONBytes+1))
	if len(data) > maxJSONBytes {
		return nil, errTooLarge
	}
	return data, err
}

// SyntaxError is where and why a text is not JSON. Of the text it quotes at most a character or an escape,
// since a profiled suite must never be echoed.
type SyntaxError struct {
	Line, Column int
	Cause        string
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("line %d, column %d: %s", e.Line, e.Column, e.Cause)
}

// In words the error for the file that holds the text.
func (e *SyntaxError) In(file string) error {
	return problem.At(problem.Pos{File: file, Line: e.Line}, fmt.Sprintf("not valid JSON at column %d: %s", e.Column, e.Cause),
		"correct it there; JSON has no comments, single quotes, trailing commas or NaN")
}

// FindSyntaxError returns nil if text is one JSON value.
func FindSyntaxError(text []byte, options ...json.Options) *SyntaxError {
	syntax, failed := errors.AsType[*jsontext.SyntacticError](json.Unmarshal(text, new(jsontext.Value), options...))
	if !failed {
		return nil
	}
	before, cause := text[:syntax.ByteOffset], syntax.Err.Error()
	switch rest := text[syntax.ByteOffset:]; {
	case errors.Is(syntax, io.ErrUnexpectedEOF):
		before, cause = bytes.TrimRight(text, " \t\r\n"), "it ends before its value is complete"
	case errors.Is(syntax, jsontext.ErrDuplicateName):
		cause = "this object repeats a key"
	case bytes.IndexAny(rest, "]}") == 0 && bytes.HasSuffix(bytes.TrimSpace(before), []byte(",")):
		before, cause = before[:bytes.LastIndexByte(before, ',')], "nothing follows this comma"
	}
	return &SyntaxError{
		Line: 1 + bytes.Count(before, []byte("\n")), Column: 1 + utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:]), Cause: cause,
	}
}
