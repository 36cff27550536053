package container

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/sys/unix"

	"paircheck/internal/base/paths"
	"paircheck/internal/base/problem"
)

// EngineVariable names the engine to use, where the first one that works is not the one wanted.
const EngineVariable = "PAIRCHECK_ENGINE"

const probeTime = time.Minute

// candidates returns the engine that the user named, or else those that are installed, in the order of preference.
func candidates() []Engine {
	if chosen := os.Getenv(EngineVariable); chosen != "" {
		return []Engine{Engine(chosen)}
	}
	return slices.DeleteFunc([]Engine{"podman", "docker"}, func(e Engine) bool { return !e.installed() })
}

func (e Engine) installed() bool {
	_, err := exec.LookPath(string(e))
	return err == nil
}

// Find returns the engine to use. It asks them only if there is a choice.
func Find() Engine {
	engines := candidates()
	if len(engines) == 0 {
		return "podman"
	}
	if len(engines) > 1 && engines[0].Probe(context.Background()) != nil {
		return engines[1]
	}
	return engines[0]
}

// Probe returns nil if some engine works, and else what is wrong with each.
func Probe(ctx context.Context) error {
	if runtime.GOOS != "linux" {
		return problem.New("containers need paircheck itself to run on Linux", "run it on a Linux machine that has podman or docker")
	}
	var failures []error
	for _, engine := range candidates() {
		err := engine.Probe(ctx)
		if err == nil {
			return nil
		}
		failures = append(failures, err)
	}
	const orAnother = "or name another engine in " + EngineVariable
	switch {
	case len(failures) > 0:
		return problem.New(errors.Join(failures...).Error(), orAnother)
	case Inside():
		return problem.New("paircheck is itself in a container, which has neither podman nor docker",
			"run this study outside it, on a Linux machine that has one of them")
	}
	return problem.New("neither podman nor docker is installed", "install one of them, "+orAnother)
}

// Inside reports whether paircheck itself runs in a container.
func Inside() bool {
	return paths.Exists("/.dockerenv") || paths.Exists("/run/.containerenv") || os.Getenv("KUBERNETES_SERVICE_HOST") != ""
}

// Probe returns nil if the engine answers and can serve, and else the cause and the next step.
func (e Engine) Probe(ctx context.Context) error {
	if !e.installed() {
		return problem.New(fmt.Sprintf("%s is not installed", e), "install it")
	}
	ctx, cancel := context.WithTimeout(ctx, probeTime)
	defer cancel()
	_, err := e.run(ctx, "images", "--quiet")
	switch {
	case err == nil && e.isPodman():
		return nil
	case err == nil:
		return e.probeDaemon(ctx)
	case e.isPodman():
		return problem.New(err.Error(), "get `podman info` to work")
	case strings.Contains(err.Error(), "permission denied"):
		return problem.New(err.Error(), "join the docker group (`sudo usermod -aG docker $USER`) and log in again")
	}
	return problem.New(err.Error(), "start docker's daemon (`sudo systemctl start docker`), and check that DOCKER_HOST or `docker context show` names it")
}

// probeDaemon refuses a daemon whose containers could not call paircheck through a socket. It passes one that does not describe itself.
func (e Engine) probeDaemon(ctx context.Context) error {
	var daemon struct {
		Name, OperatingSystem, KernelVersion string
		SecurityOptions                      []string
	}
	printed, _ := e.run(ctx, "info", "--format", "{{json .}}")
	_ = json.Unmarshal(printed, &daemon)
	var machine unix.Utsname
	_ = unix.Uname(&machine)
	ours := unix.ByteSliceToString(machine.Release[:])
	if daemon.KernelVersion != "" && daemon.KernelVersion != ours {
		return problem.New(fmt.Sprintf("docker's daemon is on another machine or in a virtual one: %q (%q) has the kernel %q, and this machine has %q",
			daemon.Name, daemon.OperatingSystem, daemon.KernelVersion, ours),
			"run paircheck on the daemon's machine, or choose a daemon on this one with DOCKER_HOST or `docker context use`")
	}
	if slices.Contains(daemon.SecurityOptions, "name=userns") {
		return problem.New("docker's daemon has userns-remap on, so its containers may not use your files", "use a daemon without that setting")
	}
	return nil
}

// NextStep says what to do about an image that the engine could not get or run. It returns usual unless it knows better.
func (e Engine) NextStep(err error, usual string) string {
	switch {
	case strings.Contains(err.Error(), "bind source path does not exist"):
		return "docker's daemon does not see paircheck's files: set TMPDIR to a folder that it sees at the same path, or run paircheck on its machine"
	case strings.Contains(err.Error(), "requires BuildKit"):
		return "set DOCKER_BUILDKIT=1, and install docker's buildx plugin if it asks for that"
	case e == "podman" && slices.Contains(candidates(), "docker"):
		return usual + "; or set " + EngineVariable + "=docker, since docker is installed too and has images of its own"
	}
	return usual
}
