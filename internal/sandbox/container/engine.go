// Package container drives a container engine, podman or docker, through its command line.
package container

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
)

// EngineVariable names the engine to use, where the first one found is not the one wanted.
const EngineVariable = "PAIRCHECK_ENGINE"

// Engine is the program's name or path.
type Engine string

// Find returns the engine to use. It starts nothing; Probe does.
func Find() Engine {
	if chosen := os.Getenv(EngineVariable); chosen != "" {
		return Engine(chosen)
	}
	if _, err := exec.LookPath("podman"); err != nil {
		if _, err := exec.LookPath("docker"); err == nil {
			return "docker"
		}
	}
	return "podman"
}

// Probe returns nil if the engine answers, and else the reason.
func (e Engine) Probe(ctx context.Context) error {
	if runtime.GOOS != "linux" {
		return errors.New("containers need paircheck itself to run on Linux")
	}
	if _, err := exec.LookPath(string(e)); err != nil {
		return fmt.Errorf("%s is not installed", e)
	}
	_, err := e.run(ctx, "images", "--quiet")
	return err
}

func (e Engine) isPodman() bool { return strings.Contains(filepath.Base(string(e)), "podman") }

// run returns what a command printed. Its error ends with the end of the engine's output, which says what went wrong.
func (e Engine) run(ctx context.Context, arguments ...string) ([]byte, error) {
	var stdout, stderr bytes.Buffer
	command := exec.CommandContext(ctx, string(e), arguments...)
	command.Stdout, command.Stderr = &stdout, &stderr
	// Interrupt rather than kill, so that the engine cleans up.
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) }
	command.WaitDelay = stopTime
	if err := command.Run(); err != nil {
		if ctx.Err() != nil {
			err = ctx.Err()
		}
		return nil, fmt.Errorf("`%s %s` failed (%w): %s", e, arguments[0], err, lastWords(stdout.String()+stderr.String()))
	}
	return stdout.Bytes(), nil
}

func lastWords(text string) string {
	const most = 1500
	text = strings.TrimSpace(text)
	if len(text) > most {
		return "..." + strings.ToValidUTF8(text[len(text)-most:], "")
	}
	return text
}
