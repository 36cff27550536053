package supervisor

import (
	"cmp"
	"errors"
	"io"
	"os"
	"strings"
)

// Service is a program that is started before the command, and ends with it. It prints Ready and closes its
// standard output, or else prints why it cannot serve.
type Service struct{ Argv, Env []string }

// Ready is all that a service prints if the command can start.
const Ready = "ready\n"

// startService returns once the service is ready. Its process id is 0 if there is no process.
func startService(job Job, stopped <-chan Stop) (pid int, _ error) {
	nothing, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return 0, err
	}
	defer nothing.Close()
	said, says, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer said.Close()
	job.Argv, job.Env, job.stdin, job.stdout, job.stderr = job.Service.Argv, job.Service.Env, nothing, says, nothing
	pid, err = launch(job)
	if err := errors.Join(err, says.Close()); err != nil {
		return pid, err
	}
	answer := make(chan string, 1)
	go func() {
		text, _ := io.ReadAll(io.LimitReader(said, 4096)) // what came before an error is its answer
		answer <- string(text)
	}()
	select {
	case <-stopped:
		return pid, errors.New("it was stopped")
	case text := <-answer:
		if text != Ready {
			return pid, errors.New(cmp.Or(strings.TrimSpace(text), "it ended without a word"))
		}
		return pid, nil
	}
}
