package builtin

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"paircheck/internal/base/clip"
)

const (
	shellName        = "shell"
	shellDescription = "Run a command with sh -c in the task's folder. Each call is a new shell, with no input and " +
		"a limit of 10 minutes. Long output is cut in the middle."
	shellSchema  = `{"type":"object","properties":{"command":{"type":"string"}},"required":["command"]}`
	commandLimit = 10 * time.Minute

	// backgroundGrace is how long to wait for more output once the shell has ended.
	backgroundGrace = 500 * time.Millisecond
	// clipBytes is how much is kept of each end of a command's output.
	clipBytes = 8 << 10
)

type shellArguments struct {
	Command string `json:"command"`
}

type shell struct {
	dir   string
	limit time.Duration
}

// run returns what the model is told, which is never empty, and whether the command succeeded.
func (s shell) run(command string) (report string, ok bool) {
	ctx, cancel := context.WithTimeout(context.Background(), s.limit)
	defer cancel()
	output, err := s.capture(ctx, command)
	if err == nil {
		if blank(output) {
			return "[no output]", true
		}
		return output, true
	}
	if ctx.Err() != nil {
		err = fmt.Errorf("stopped at the time limit of %s", s.limit)
	}
	if output != "" && !strings.HasSuffix(output, "\n") {
		output += "\n"
	}
	return fmt.Sprintf("%s[%v]", output, err), false
}

func (s shell) capture(ctx context.Context, command string) (string, error) {
	// If exec made the pipe, it would wait for every background child, or else break the pipe
	// and so kill a server that the model has just started.
	reader, writer, err := os.Pipe()
	if err != nil {
		return "", err
	}
	output := clip.Writer{Limit: clipBytes}
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		_, _ = io.Copy(&output, reader)
		_ = reader.Close()
	}()

	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", "--", command)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.dir, writer, writer
	// In its own session it has no terminal to prompt on, and can be ended along with its children.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	err = cmd.Run()
	_ = writer.Close()

	select {
	case <-drained:
	case <-time.After(backgroundGrace):
	}
	return output.String(), err
}
