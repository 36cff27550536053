// Package container drives a container engine, podman or docker, through its command line.
package container

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
)

// Engine is the program's name or path.
type Engine string

// podmans remembers what isPodman had to ask.
var podmans sync.Map

// isPodman also knows podman under docker's name, which it takes on even in its version line.
func (e Engine) isPodman() bool {
	if strings.Contains(filepath.Base(string(e)), "podman") {
		return true
	}
	is, asked := podmans.Load(e)
	if !asked {
		help, _ := exec.Command(string(e), "--help").Output()
		is = bytes.HasPrefix(help, []byte("Manage pods"))
		podmans.Store(e, is)
	}
	return is == true
}

// run returns what a command printed. Its error ends with the end of the engine's output, which says what went wrong.
func (e Engine) run(ctx context.Context, arguments ...string) ([]byte, error) {
	var stdout, stderr bytes.Buffer
	if err := e.execute(ctx, &stdout, &stderr, arguments...); err != nil {
		return nil, fmt.Errorf("%w: %s", err, lastWords(stdout.String()+stderr.String()))
	}
	return stdout.Bytes(), nil
}

func (e Engine) execute(ctx context.Context, stdout, stderr io.Writer, arguments ...string) error {
	command := exec.CommandContext(ctx, string(e), arguments...)
	command.Stdout, command.Stderr = stdout, stderr
	// Interrupt rather than kill, so that the engine cleans up.
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) }
	command.WaitDelay = stopTime
	if err := command.Run(); err != nil {
		return fmt.Errorf("`%s %s` failed (%w)", e, arguments[0], cmp.Or(ctx.Err(), err))
	}
	return nil
}

func lastWords(text string) string {
	const most = 1500
	text = strings.TrimSpace(text)
	if len(text) > most {
		return "..." + strings.ToValidUTF8(text[len(text)-most:], "")
	}
	return text
}
