package testrun

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"paircheck/internal/base/paths"
	"paircheck/internal/evidence/event"
)

const (
	// Command is the first argument with which a check starts paircheck. The file of a Required and a shell command follow.
	Command = "__tests"
	// ReportsVariable names the folder for the runners' reports.
	ReportsVariable = "PAIRCHECK_TESTS"
	// resultsFile is where in HOME the results are left, for whoever is making the task.
	resultsFile = ".paircheck-tests.json"

	cannotJudge    = 125
	maxReportBytes = 256 << 20
)

// Main runs the tests, and returns the check's exit status.
func Main(args []string) int {
	status, err := check(args)
	if err != nil {
		fmt.Fprintln(os.Stderr, "paircheck:", err)
		return cannotJudge
	}
	return status
}

func check(args []string) (int, error) {
	if len(args) != 2 {
		return 0, errors.New(Command + " takes the file of required tests and a command")
	}
	text, err := os.ReadFile(args[0])
	if err != nil {
		return 0, err
	}
	var required Required
	if err := json.Unmarshal(text, &required, json.RejectUnknownMembers(true)); err != nil || required.Schema != Schema {
		return 0, errors.Join(fmt.Errorf("%s is no %s; correct it, or upgrade paircheck", RequiredFile, Schema), err)
	}
	status, results, err := run(args[1])
	if err != nil {
		return 0, err
	}
	if encoded, err := json.Marshal(results); err == nil && os.Getenv("PAIRCHECK") != "" {
		_ = os.WriteFile(filepath.Join(os.Getenv("HOME"), resultsFile), encoded, 0o600) // no verdict depends on it
	}
	explain(required, results)
	return required.Status(status, results), nil
}

func run(command string) (status int, _ Results, err error) {
	reports, err := os.MkdirTemp("", "tests")
	if err != nil {
		return 0, nil, err
	}
	defer func() { _ = paths.Remove(reports) }()
	printed, pipe := io.Pipe()
	read := make(chan Results)
	go func() { read <- readGoEvents(printed, os.Stdout) }()
	shell := exec.Command("/bin/sh", "-c", command)
	shell.Env, shell.Stdout, shell.Stderr = append(os.Environ(), ReportsVariable+"="+reports), pipe, os.Stderr
	shell.WaitDelay = 5 * time.Second // a test may leave a process that holds the pipe
	err = shell.Run()
	_ = pipe.Close()
	results := <-read
	if shell.ProcessState == nil {
		return 0, nil, err
	}
	status = shell.ProcessState.ExitCode()
	if wait, ok := shell.ProcessState.Sys().(syscall.WaitStatus); ok && wait.Signaled() {
		status = event.Signalled + int(wait.Signal())
	}
	// The agent's code may have spoilt a report. Its tests have then not passed.
	entries, _ := os.ReadDir(reports)
	for _, entry := range entries {
		if err := results.addFile(filepath.Join(reports, entry.Name())); err != nil {
			fmt.Fprintln(os.Stderr, "paircheck: a test report cannot be read:", err)
		}
	}
	return status, results.portable(), nil
}

func (r Results) addFile(file string) error {
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() || info.Size() > maxReportBytes {
		return fmt.Errorf("%s is no file of at most %d MiB", filepath.Base(file), maxReportBytes>>20)
	}
	report, err := os.ReadFile(file)
	return errors.Join(err, r.addReport(report))
}

// portable takes the workspace's path out of the names, since it differs from one attempt to the next.
func (r Results) portable() Results {
	here, err := os.Getwd()
	if err != nil {
		return r
	}
	renamed := Results{}
	for name, outcome := range r {
		for _, folder := range []string{paths.Real(here), here} {
			name = withoutFolder(name, folder)
		}
		renamed.add(strings.ToValidUTF8(name, "\uFFFD"), outcome)
	}
	return renamed
}

// withoutFolder leaves a path that only holds the folder's, as pkg/workspace/a_test.py holds /workspace.
func withoutFolder(name, folder string) string {
	var kept strings.Builder
	for {
		before, after, found := strings.Cut(name, folder+"/")
		kept.WriteString(before)
		if !found {
			return kept.String()
		}
		if before != "" && !strings.ContainsAny(before[len(before)-1:], ` ["'(=/:-`) {
			kept.WriteString(folder + "/")
		}
		name = after
	}
}

func explain(required Required, results Results) {
	const shown = 10
	missing, all := required.Missing(results), len(required.TurnGreen)+len(required.StayGreen)
	if all > 0 {
		fmt.Printf("paircheck: %d of %d required tests passed\n", all-len(missing), all)
	}
	for _, name := range missing[:min(shown, len(missing))] {
		fmt.Printf("  %s: %s\n", cmp.Or(results[name], "not run"), name)
	}
}

// Left returns the results that a check left in its HOME, or none.
func Left(home string) (results Results) {
	text, _ := os.ReadFile(filepath.Join(home, resultsFile)) // a check that ran out of time leaves none
	_ = json.Unmarshal(text, &results, jsontext.AllowInvalidUTF8(true))
	return results
}
