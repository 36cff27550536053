package container

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const stopTime = 10 * time.Second

// Network is what a container can reach.
type Network string

const (
	NoNetwork Network = ""
	// Internet is the engine's default: a way out, and ports of its own.
	Internet Network = "internet"
	// HostNetwork is the host's, with its loopback.
	HostNetwork Network = "host"
)

// Mount shows a host path in a container.
type Mount struct {
	Host, Inside string
	Writable     bool
}

// Container is one container, from before it is created until it is removed.
type Container struct {
	engine  Engine
	name    string
	sweeper *exec.Cmd
	release io.WriteCloser
}

func (e Engine) New() *Container {
	return &Container{engine: e, name: "paircheck-" + strings.ToLower(rand.Text()[:16])}
}

// CommandLine returns the command that runs argv as root in the container, whatever the image would start.
// If switched, argv may take the network down and up.
func (c *Container) CommandLine(image string, network Network, switched bool, mounts []Mount, argv ...string) []string {
	line := slices.Concat([]string{
		string(c.engine), "--log-level=error", "run", "--name", c.name, "--pull=never", "--log-driver=none", "--no-healthcheck",
		"--hostname=sandbox", "--user=0:0", "--workdir=/", "--cap-drop=NET_RAW", "--security-opt=label=disable",
	}, c.engine.limits())
	if c.engine.isPodman() {
		// The host's proxy variables can hold a password, and a volume would be no part of a snapshot.
		line = append(line, "--http-proxy=false", "--image-volume=ignore")
	} else {
		// As under podman, argv is the first process and makes no devices.
		line = append(line, "--init=false", "--cap-drop=MKNOD")
	}
	switch network {
	case Internet:
		if switched {
			line = append(line, "--cap-add=NET_ADMIN")
		}
	case HostNetwork:
		line = append(line, "--network=host")
	default:
		line = append(line, "--network=none", "--add-host=sandbox:127.0.0.1")
	}
	for _, mount := range mounts {
		line = append(line, "--mount", mount.option())
	}
	return append(append(line, "--entrypoint", argv[0], image), argv[1:]...)
}

// option is a line of CSV, which lets a path hold a comma or a colon.
func (m Mount) option() string {
	fields := []string{"type=bind", "source=" + m.Host, "target=" + m.Inside}
	if !m.Writable {
		fields = append(fields, "readonly")
	}
	var line bytes.Buffer
	_ = csv.NewWriter(&line).WriteAll([][]string{fields})
	return strings.TrimSuffix(line.String(), "\n")
}

// limits passes on this process's resource limits. As root, podman would ask for higher ones, which a nested machine
// refuses.
func (e Engine) limits() (arguments []string) {
	// podman first lowers its own limit on processes to the number of ids.
	ids := uint64(1 << 20)
	if text, err := os.ReadFile("/proc/sys/kernel/pid_max"); err == nil {
		_, _ = fmt.Sscan(string(text), &ids)
	}
	for _, resource := range []struct {
		name string
		id   int
		most uint64
	}{{"nofile", unix.RLIMIT_NOFILE, 1 << 20}, {"nproc", unix.RLIMIT_NPROC, ids}} {
		var limit unix.Rlimit
		if e.isPodman() && unix.Getrlimit(resource.id, &limit) == nil {
			arguments = append(arguments, fmt.Sprintf("--ulimit=%s=%d:%[2]d", resource.name, min(limit.Max, resource.most)))
		}
	}
	return arguments
}

// sweep waits for a line or a hang-up, and then removes a container and its snapshot. After a hang-up it gives the
// supervisor time to give back the host's folders, and looks again, since the engine may have been creating either when paircheck died.
// Without --no-prune, which an old podman refuses with 125, a pinned image that has lost its name would go with its snapshot.
const sweep = `
sweep() { "$1" rm --force --volumes "$2"; "$1" rmi --no-prune "localhost/$2"; [ $? != 125 ] || "$1" rmi "localhost/$2"; }
read -r _ && { sweep "$@"; exit 0; }
for pause in 1 4 25; do sleep $pause; "$1" stop -t 20 "$2"; sweep "$@"; done`

// Guard makes sure that the container goes, even if paircheck is killed. Call it before the container is created.
func (c *Container) Guard() (err error) {
	sweeper := exec.Command("/bin/sh", "-c", sweep, "paircheck-sweep", string(c.engine), c.name)
	sweeper.Dir, sweeper.SysProcAttr = "/", &syscall.SysProcAttr{Setsid: true}
	c.release, err = sweeper.StdinPipe()
	if err == nil {
		err = sweeper.Start()
	}
	if err == nil {
		c.sweeper = sweeper
	}
	return err
}

func (c *Container) Remove() error {
	if c.sweeper == nil {
		return nil
	}
	defer func() { c.sweeper = nil }()
	_, err := io.WriteString(c.release, "\n")
	return errors.Join(err, c.sweeper.Wait())
}

// Snapshot makes an image of the files in a container that has ended, and returns its name.
func (c *Container) Snapshot(ctx context.Context) (string, error) {
	image := "localhost/" + c.name
	_, err := c.engine.run(ctx, "commit", c.name, image)
	return image, err
}

// Run runs argv in a container of its own, without a network, and removes that.
func (e Engine) Run(ctx context.Context, image string, mounts []Mount, argv ...string) error {
	c := e.New()
	if err := c.Guard(); err != nil {
		return err
	}
	_, err := e.run(ctx, c.CommandLine(image, NoNetwork, false, mounts, argv...)[1:]...)
	return errors.Join(err, c.Remove())
}
