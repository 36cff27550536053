// Action does the steps of action.yml that only GitHub needs. The comparison itself is `paircheck compare`.
//
// prepare and publish get GitHub's token, and compare gets the provider's key. They share the folder that holds this program.
package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/go-json-experiment/json"

	"paircheck/internal/run/compare"
)

// job is what prepare leaves for the later steps.
type job struct {
	folder string
	// Pull is the pull request's number, and Pushed its own last commit.
	Pull   int
	Pushed string
	// Marker starts this step's comment. It is empty if there is to be none.
	Marker string
	// Arguments are those of `paircheck compare`.
	Arguments []string
	// Failure says why the job fails whatever the comparison finds.
	Failure string
}

func main() {
	if err := step(os.Args[1:]); err != nil {
		annotate("error", err.Error())
		os.Exit(1)
	}
}

func step(args []string) error {
	j := &job{folder: os.Getenv("FOLDER")}
	switch {
	case len(args) != 1 || j.folder == "":
		return errors.New("action.yml runs this program, with one step's name")
	case args[0] == "prepare":
		if err := j.prepare(); err != nil {
			j.Failure = err.Error()
		}
		return writeJSON(j.path("job.json"), j)
	}
	// If prepare was killed, publish still says that nothing finished.
	if err := readJSON(j.path("job.json"), j); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	if args[0] == "compare" {
		return j.compare()
	}
	return j.publish()
}

func (j *job) path(elements ...string) string {
	return filepath.Join(j.folder, filepath.Join(elements...))
}

// compare fails only if paircheck left no reason for publish to give.
func (j *job) compare() error {
	// Last on PATH, the package's programs take the place of none of the job's own.
	path := os.Getenv("PATH") + ":" + j.path("agent", "node_modules", ".bin")
	if err := errors.Join(os.Setenv("PATH", path), os.Unsetenv("GITHUB_TOKEN")); err != nil {
		return err
	}
	_, err := j.runCompare(j.Arguments...)
	return err
}

// runCompare returns a result that has a Failure, or else an error, unless paircheck succeeded.
func (j *job) runCompare(arguments ...string) (compare.Result, error) {
	failed := j.paircheck(append([]string{"compare", "--out=" + j.path("out")}, arguments...)...)
	result, err := j.result()
	if failed != nil && !result.Failure.Known() {
		return result, fmt.Errorf("paircheck ended without a result: %w", failed)
	}
	return result, err
}

func (j *job) result() (result compare.Result, err error) {
	err = readJSON(j.path("out", compare.JSONFile), &result)
	return result, err
}

// paircheck runs a command to its end. A cancelled step is killed ten seconds after its first signal,
// so paircheck is told to stop at once and keep what it has.
func (j *job) paircheck(arguments ...string) error {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	command := exec.Command(j.path("paircheck"), arguments...)
	command.Stdout, command.Stderr = os.Stdout, os.Stdout
	defer pauseCommands()()
	if err := command.Start(); err != nil {
		return err
	}
	go func() {
		<-signals
		_ = command.Process.Signal(syscall.SIGTERM) // it may have ended
	}()
	return command.Wait()
}

func readJSON[T any](file string, value *T) error {
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, value)
}

func writeJSON[T any](file string, value T) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return os.WriteFile(file, data, 0o600)
}
