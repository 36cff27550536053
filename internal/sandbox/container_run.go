package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"paircheck/internal/base/clip"
	"paircheck/internal/sandbox/container"
	"paircheck/internal/sandbox/supervisor"
)

const (
	// startTime is long because an engine without an overlay file system copies the whole image.
	startTime = 10 * time.Minute
	leaveTime = time.Minute
)

// liveContainer is a container, and the way to its supervisor while it is up.
type liveContainer struct {
	*container.Container
	// later is the host's side of insideLater.
	later string

	engine    *exec.Cmd
	line      *net.UnixConn
	ended     chan struct{}
	complaint clip.Writer
}

func (containers) run(ctx context.Context, b *Box, command Command) (exit Exit, err error) {
	c := b.contained
	if c == nil {
		return Exit{}, errors.New("the box has no image")
	}
	err = b.showMounts()
	if err == nil && !c.joined {
		err = b.startContainer()
	}
	if err == nil {
		exit, err = b.runInContainer(ctx, command)
	}
	_, unstarted := errors.AsType[*StartError](err)
	_, inStartup := errors.AsType[StartupError](err)
	if !c.Held || err != nil && !unstarted {
		err = errors.Join(err, b.endContainer())
	}
	if err == nil || unstarted || inStartup {
		return exit, err
	}
	if said, _ := c.complaint.Ends(); len(said) > 0 {
		err = errors.New(cmp.Or(strings.TrimSpace(string(said)), err.Error()))
	}
	return exit, fmt.Errorf("the container failed: %w", err)
}

func (b *Box) showMounts() (err error) {
	c := b.contained
	if c.Held {
		err = errors.Join(os.MkdirAll(c.later, 0o700), letAllRead(c.later))
	}
	for _, host := range c.Mounts {
		err = errors.Join(err, letAllRead(host))
	}
	for _, mount := range b.mounts {
		err = errors.Join(err, letAllRead(mount.host))
		if c.joined {
			moved := filepath.Join(c.later, strings.TrimPrefix(mount.inside, insideLater))
			err = errors.Join(err, os.MkdirAll(filepath.Dir(moved), 0o700), letAllRead(filepath.Dir(moved)), os.Rename(mount.host, moved))
		}
	}
	return err
}

// startContainer returns when the supervisor has called: docker passes no descriptor into a container.
func (b *Box) startContainer() error {
	c := b.contained
	folder, err := os.Open(b.folder)
	if err != nil {
		return err
	}
	defer folder.Close()
	// A socket's path has room for 107 bytes, and the folder's may be longer.
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: fmt.Sprintf("/proc/self/fd/%d/%s", folder.Fd(), filepath.Base(b.controlFile()))})
	if err != nil {
		return err
	}
	defer listener.Close() // so that no command can connect
	listener.SetUnlinkOnClose(false)
	if err := errors.Join(listener.SetDeadline(time.Now().Add(startTime)), c.Guard()); err != nil {
		return err
	}
	c.complaint.Limit = 1000
	engine, err := supervisor.Start(b.Wrapper(), func(engine *exec.Cmd) {
		engine.Stderr, engine.SysProcAttr, engine.WaitDelay = &c.complaint, &syscall.SysProcAttr{Setsid: true}, drainTime
	})
	if err != nil {
		return err
	}
	c.engine, c.ended = engine, make(chan struct{})
	go func() {
		_ = engine.Wait()
		_ = listener.Close()
		close(c.ended)
	}()
	c.line, err = listener.AcceptUnix()
	return err
}

// runInContainer passes the supervisor a control socket and the command's streams, and returns when it has cleaned up.
func (b *Box) runInContainer(ctx context.Context, command Command) (Exit, error) {
	line := b.contained.line
	if line == nil {
		return Exit{}, errors.New("it has ended")
	}
	control, theirs, err := socketPair()
	if err != nil {
		return Exit{}, err
	}
	defer control.Close()
	stdout, stderr := command.watch()
	var passed streams
	descriptors := []int{int(theirs.Fd()), passed.input(command.Stdin), passed.output(stdout)}
	if stderr == stdout {
		descriptors = append(descriptors, descriptors[2])
	} else {
		descriptors = append(descriptors, passed.output(stderr))
	}
	if err = passed.err; err == nil {
		_, _, err = line.WriteMsgUnix([]byte{0}, syscall.UnixRights(descriptors...), nil)
	}
	_ = theirs.Close()
	var exit Exit
	if err == nil {
		exit, err = b.supervise(ctx, control, command)
	}
	_ = errors.Join(control.CloseWrite(), control.SetReadDeadline(time.Now().Add(leaveTime)))
	if _, waitErr := io.Copy(io.Discard, control); errors.Is(waitErr, os.ErrDeadlineExceeded) {
		err = errors.Join(err, errUnended)
	}
	passed.finish()
	// Output that could not be kept, on a full disk say, is lost evidence.
	return exit, cmp.Or(err, errors.Join(stdout.err, stderr.err))
}

// errUnended says that something may still be running, so that the container's files are not to be judged.
var errUnended = errors.New("it did not end")

// endContainer ends the container. If that was killed, its supervisor could not give back the host's folders, and another does.
func (b *Box) endContainer() error {
	c := b.contained
	wasUp := c.line != nil
	err := c.end()
	if lent := b.lent(); wasUp && len(lent) > 0 && !c.engine.ProcessState.Success() {
		argv := []string{Self, supervisor.GiveBackCommand}
		for _, mount := range lent {
			argv = append(argv, mount.Inside)
		}
		ctx, cancel := context.WithTimeout(context.Background(), leaveTime)
		defer cancel()
		// If the engine is down the files stay as they are, and whatever needs them says so.
		_ = b.sandbox.Engine.Run(ctx, c.Name, append(lent, container.Mount{Host: b.sandbox.supervisor(), Inside: Self}), argv...)
	}
	return err
}

// end hangs up, at which the supervisor exits and takes every process with it.
func (c *liveContainer) end() error {
	if c.line != nil {
		_ = c.line.Close()
		c.line = nil
	}
	if c.engine == nil {
		return nil
	}
	select {
	case <-c.ended:
		return nil
	case <-time.After(leaveTime):
		_ = c.engine.Process.Kill()
		<-c.ended
		return errUnended
	}
}
