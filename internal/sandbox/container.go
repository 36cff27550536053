package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"paircheck/internal/base/clip"
	"paircheck/internal/base/paths"
	"paircheck/internal/sandbox/container"
	"paircheck/internal/sandbox/supervisor"
)

// Self is paircheck's own executable in every box that has a root of its own.
const Self = insideSupervisor

const (
	insideControl = Inputs + "/control"
	insideStdout  = supervisor.Stdout
	insideLaid    = supervisor.Laid
	// startTime is long because an engine without an overlay file system copies the whole image.
	startTime = 10 * time.Minute
	leaveTime = time.Minute
)

// containers is the back end that runs each command in its task's image.
type containers struct{ namespaces }

func (containers) probe(ctx context.Context) error { return container.Find().Probe(ctx) }
func (containers) canOverlay(*Sandbox) bool        { return false }

func (containers) advice() (meaning, fix string) {
	return "the tasks need a container engine",
		"get `podman info` or `docker info` to work, or name another engine in " + container.EngineVariable
}

// prepare cannot link the executable, since its copy needs a mode that lets the image's user run it.
func (containers) prepare(s *Sandbox, self string) error {
	if paths.Exists(s.supervisor()) {
		return nil
	}
	return errors.Join(paths.CopyFile(self, s.supervisor(), 0o700), letAllRead(s.supervisor()))
}

// Image is the root of a box at the Container level.
type Image struct {
	container.Phase
	// Name is an image's id, or a snapshot's name.
	Name    string
	Network container.Network
	Env     map[string]string
	// Workdir, if set, is the image's own folder to work in, and the box's workspace is not shown.
	// Lay copies that over it, once the paths in Remove are gone.
	Workdir string
	Lay     bool
	Remove  []string
	// RemoveFromHome keeps paths of the user's home in the image out of HOME.
	RemoveFromHome []string
	// OwnHome leaves the user the home that it has in the image, and shows no other.
	OwnHome bool
}

// contained is a box's container.
type contained struct {
	Image
	*container.Container
	// stdout is the file that the command prints to directly, if there is one.
	stdout string
}

// Contain runs the box's one command in an image. The container stays until Close.
func (b *Box) Contain(image Image) {
	b.contained = &contained{Image: image, Container: b.sandbox.Engine.New()}
}

// Close gives back the box's ports, and removes its container and snapshot if it has them.
func (b *Box) Close() {
	b.returnPorts()
	if b.contained != nil {
		_ = b.contained.Container.Remove() // a leftover container harms no later attempt
	}
}

// Snapshot returns the name of an image with every file as the command left it, but for what was mounted.
func (b *Box) Snapshot(ctx context.Context) (string, error) {
	image, err := b.contained.Snapshot(ctx)
	if err != nil {
		return "", Failure{err}
	}
	return image, nil
}

// CopyWorkdir copies the image's working folder, as the command left it, into a new folder.
func (b *Box) CopyWorkdir(ctx context.Context, folder string) error {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	return b.contained.CopyOut(ctx, b.contained.Workdir, folder)
}

// Workspace returns the working folder as the command sees it.
func (b *Box) Workspace() string {
	if b.contained != nil && b.contained.Workdir != "" {
		return b.contained.Workdir
	}
	return b.seen(b.workspace, Workspace)
}

func (b *Box) controlFile() string { return filepath.Join(b.folder, "control") }

// home is where the host's HOME is mounted. That must not hide the home of an image's own user "agent".
func (c *contained) home() string {
	if user, _, _ := strings.Cut(c.User, ":"); user == filepath.Base(Home) {
		return "/home/paircheck"
	}
	return Home
}

// env leaves the user's name, and HOME where it is the image's, to the supervisor, which can look them up.
func (c *contained) env(workdir string) map[string]string {
	env := map[string]string{"PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "LANG": "C.UTF-8", "TZ": "UTC"}
	maps.Copy(env, c.Env)
	env["PWD"], env["TERM"] = workdir, "dumb"
	if !c.OwnHome {
		env["HOME"] = c.home()
	}
	return env
}

func (containers) wrapper(b *Box) []string {
	c := b.contained
	mounts := []container.Mount{{Host: b.sandbox.supervisor(), Inside: Self}, {Host: b.controlFile(), Inside: insideControl, Writable: true}}
	if c.Workdir == "" {
		mounts = append(mounts, container.Mount{Host: b.workspace, Inside: Workspace, Writable: true})
	} else if c.Lay {
		mounts = append(mounts, container.Mount{Host: b.workspace, Inside: insideLaid})
	}
	if !c.OwnHome {
		mounts = append(mounts, container.Mount{Host: b.HostHome(), Inside: c.home(), Writable: true})
	}
	if c.stdout != "" {
		mounts = append(mounts, container.Mount{Host: c.stdout, Inside: insideStdout, Writable: true})
	}
	for _, mount := range b.mounts {
		mounts = append(mounts, container.Mount{Host: mount.host, Inside: mount.inside})
	}
	return c.CommandLine(c.Name, c.Network, mounts, Self, supervisor.Command, insideControl)
}

func (c *contained) setup(merged bool) *supervisor.ContainerSetup {
	return &supervisor.ContainerSetup{
		User: cmp.Or(c.User, "0"), Fresh: c.Fresh, Remove: c.Image.Remove, InImage: c.Workdir != "", OwnHome: c.OwnHome,
		StdoutFile: c.stdout != "", Merged: merged, Home: c.home(), RemoveFromHome: c.RemoveFromHome,
	}
}

// listenForSupervisor returns the socket that the supervisor calls: docker passes no descriptor into a container.
func (b *Box) listenForSupervisor() (*net.UnixListener, error) {
	for _, mount := range b.mounts {
		if err := letAllRead(mount.host); err != nil {
			return nil, err
		}
	}
	folder, err := os.Open(b.folder)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	// A socket's path has room for 107 bytes, and the folder's may be longer.
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: fmt.Sprintf("/proc/self/fd/%d/%s", folder.Fd(), filepath.Base(b.controlFile()))})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false)
	if err := errors.Join(listener.SetDeadline(time.Now().Add(startTime)), b.contained.Guard()); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}

// letAllRead undoes a strict umask, since the image's user is not the files' owner. The scratch folder
// keeps the host's users out. The top comes last, and so tells another attempt that all is done.
func letAllRead(path string) error {
	info, err := os.Lstat(path)
	if err != nil || info.Mode()&0o004 != 0 {
		return err
	}
	if info.IsDir() {
		entries, err := os.ReadDir(path)
		for _, entry := range entries {
			err = errors.Join(err, letAllRead(filepath.Join(path, entry.Name())))
		}
		if err != nil {
			return err
		}
	}
	own := info.Mode() & fs.FileMode(0o500)
	return os.Chmod(path, info.Mode().Perm()|own>>3|own>>6)
}

func (containers) run(ctx context.Context, b *Box, command Command) (Exit, error) {
	if b.contained == nil {
		return Exit{}, errors.New("the box has no image")
	}
	if file, isFile := command.Stdout.(*os.File); isFile {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			b.contained.stdout = file.Name()
		}
	}
	listener, err := b.listenForSupervisor()
	if err != nil {
		return Exit{}, fmt.Errorf("start the container: %w", err)
	}
	defer listener.Close()
	stdout, stderr := command.watch()
	complaint := &clip.Writer{Limit: 1000}
	engine, err := supervisor.Start(b.Wrapper(), func(engine *exec.Cmd) {
		engine.Stdin, engine.Stdout, engine.Stderr = command.Stdin, stdout.writer(), complaint
		if stderr != stdout && command.Stderr != nil {
			engine.Stderr = io.MultiWriter(complaint, stderr)
		}
		engine.SysProcAttr, engine.WaitDelay = &syscall.SysProcAttr{Setsid: true}, drainTime
	})
	if err != nil {
		return Exit{}, fmt.Errorf("start the container: %w", err)
	}
	ended := make(chan struct{})
	go func() {
		_ = engine.Wait()
		_ = listener.Close()
		close(ended)
	}()

	var exit Exit
	control, err := listener.AcceptUnix()
	_ = listener.Close() // so that the command cannot connect
	if err == nil {
		exit, err = b.supervise(ctx, control, command)
		_ = control.Close()
	}
	select {
	case <-ended:
	case <-time.After(leaveTime):
		// Something may still be running, so these files are not to be judged.
		_ = engine.Process.Kill()
		<-ended
		err = errors.Join(err, errors.New("it did not end"))
	}
	if err == nil {
		return exit, errors.Join(stdout.err, stderr.err)
	}
	if _, unstarted := errors.AsType[*StartError](err); unstarted {
		return exit, err
	}
	said, _ := complaint.Ends()
	return exit, fmt.Errorf("the container failed: %s", cmp.Or(strings.TrimSpace(string(said)), err.Error()))
}
