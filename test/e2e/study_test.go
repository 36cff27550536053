package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

// boilerplate is what every script's study says, one top-level key a line, unless it has that key itself.
const boilerplate = `version: 1
name: trial
repetitions: 1
seed: 1
canary: false
sandbox: process
defaults: {agent: command, command: [sh], model: claude-sonnet-4-6, provider: $PAID}
arms: [{name: only}]
limits: {total_usd: 100}
`

const paidProvider = "{api: anthropic, base_url: '$PROVIDER', key_env: PROVIDER_KEY}"

// study FILE [LINE...] adds the lines and then the boilerplate to the end of a study, which need not
// exist, and expands its variables. $PAID is the value of `provider` for the script's own.
func writeStudy(ts *testscript.TestScript, args []string) {
	path := ts.MkAbs(args[0])
	written, err := os.ReadFile(path)
	if !os.IsNotExist(err) {
		ts.Check(err)
	}
	text := string(written)
	for _, line := range args[1:] {
		text += line + "\n"
	}
	for line := range strings.Lines(boilerplate) {
		if key, _, _ := strings.Cut(line, ":"); !regexp.MustCompile("(?m)^" + key + ":").MatchString(text) {
			text += line
		}
	}
	writeFile(ts, path, os.Expand(strings.ReplaceAll(text, "$PAID", paidProvider), ts.Getenv), 0o644)
}

// task FOLDER PROMPT [CHECK [SOLUTION]] writes a task. By default it is solved once the file "done" exists.
// An argument of the form <FILE stands for that file's text.
func writeTask(ts *testscript.TestScript, args []string) {
	parts := []string{"", "test -e done", "touch done"}
	for i, text := range args[1:] {
		if file, indirect := strings.CutPrefix(text, "<"); indirect {
			text = ts.ReadFile(file)
		}
		parts[i] = text
	}
	folder := ts.MkAbs(args[0])
	writeFile(ts, filepath.Join(folder, "prompt.md"), parts[0]+"\n", 0o644)
	writeFile(ts, filepath.Join(folder, "check"), "#!/bin/sh\n"+parts[1]+"\n", 0o755)
	writeFile(ts, filepath.Join(folder, "solution"), "#!/bin/sh\n"+parts[2]+"\n", 0o755)
}

// replace FILE OLD NEW replaces text that must be in the file. In NEW, \n is a line break.
func replace(ts *testscript.TestScript, args []string) {
	text := ts.ReadFile(args[0])
	if !strings.Contains(text, args[1]) {
		ts.Fatalf("%s does not hold %q", args[0], args[1])
	}
	writeFile(ts, ts.MkAbs(args[0]), strings.ReplaceAll(text, args[1], strings.ReplaceAll(args[2], `\n`, "\n")), 0o644)
}

func writeFile(ts *testscript.TestScript, path, text string, mode os.FileMode) {
	ts.Check(os.MkdirAll(filepath.Dir(path), 0o755))
	ts.Check(os.WriteFile(path, []byte(text), mode))
}
