package e2e

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"
)

// status N PROGRAM [ARGUMENT...] is exec, for a program that must exit with exactly N.
func status(ts *testscript.TestScript, args []string) {
	got, err := 0, ts.Exec(args[1], args[2:]...)
	if exit, exited := errors.AsType[*exec.ExitError](err); exited {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("the exit status is %d, want %s", got, args[0])
	}
}

// json FILE QUERY WANT compares the result of a gjson query, as compact JSON, with WANT.
// With > before WANT, the result must be a greater number. A string needs no quotes.
func queryJSON(ts *testscript.TestScript, args []string) {
	result, want := query(ts, args[0], args[1]), args[len(args)-1]
	got := result.Get("@ugly").Raw
	switch {
	case args[2] == ">":
		least, err := strconv.ParseFloat(want, 64)
		ts.Check(err)
		if result.Type != gjson.Number || result.Num <= least {
			ts.Fatalf("%s is %s, want more than %s", args[1], got, want)
		}
	case got != want && got != strconv.Quote(want):
		ts.Fatalf("%s is %s, want %s", args[1], got, want)
	}
}

// distinct is the query modifier @distinct, which drops an array's repeated elements.
func distinct(array, _ string) string {
	var elements []string
	for _, element := range gjson.Parse(array).Array() {
		if !slices.Contains(elements, element.Raw) {
			elements = append(elements, element.Raw)
		}
	}
	return "[" + strings.Join(elements, ",") + "]"
}

func query(ts *testscript.TestScript, file, path string) gjson.Result {
	text := ts.ReadFile(file)
	if !gjson.Valid(text) {
		ts.Fatalf("%s is not JSON", file)
	}
	result := gjson.Get(text, path)
	if !result.Exists() {
		ts.Fatalf("%s has no %s", file, path)
	}
	return result
}

// cells REPORT prints a JSON report's cells, sorted: task, arm, status, outcome and reasons.
func cells(ts *testscript.TestScript, args []string) {
	outcomes := map[gjson.Type]string{gjson.True: "solved", gjson.False: "unsolved", gjson.Null: "unknown"}
	var lines []string
	for _, cell := range query(ts, args[0], "cells").Array() {
		words := []string{cell.Get("task").Str, cell.Get("arm").Str, cell.Get("status").Str, outcomes[cell.Get("solved").Type]}
		for _, reason := range cell.Get("reasons").Array() {
			words = append(words, reason.Str)
		}
		lines = append(lines, strings.Join(words, " ")+"\n")
	}
	slices.Sort(lines)
	_, err := fmt.Fprint(ts.Stdout(), strings.Join(lines, ""))
	ts.Check(err)
}

// [!] holds FOLDER TEXT looks for text in every name and byte below a folder.
func holds(ts *testscript.TestScript, negated bool, args []string) {
	if len(args) != 2 {
		ts.Fatalf("usage: holds FOLDER TEXT")
	}
	var found []string
	ts.Check(filepath.WalkDir(ts.MkAbs(args[0]), func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		var content []byte
		if entry.Type().IsRegular() {
			content, err = os.ReadFile(path)
		}
		if strings.Contains(entry.Name(), args[1]) || bytes.Contains(content, []byte(args[1])) {
			found = append(found, path)
		}
		return err
	}))
	if negated == (len(found) > 0) {
		ts.Fatalf("%q is in %d files: %v", args[1], len(found), found)
	}
}
