package sandbox

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"paircheck/internal/base/paths"
	"paircheck/internal/sandbox/container"
	"paircheck/internal/sandbox/supervisor"
)

// Self is paircheck's own executable in every box that has a root of its own.
const Self = insideSupervisor

const (
	insideControl = Inputs + "/control"
	insideLaid    = supervisor.Laid
	// insideLater gains the mounts of the boxes that join a held container, which can mount no more.
	insideLater = Inputs + "/later"
)

// containers is the back end that runs each command in its task's image.
type containers struct{ namespaces }

func (containers) probe(ctx context.Context) error { return container.Probe(ctx) }
func (containers) canOverlay(*Sandbox) bool        { return false }

func (containers) advice(error) (meaning, fix string) {
	return "the tasks need a container engine", "" // the probe's error has the next step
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
	// Mounts maps paths in the container to the host's that are shown there, read-only.
	Mounts map[string]string
	// Startup, if set, comes before the command, with StartupEnv as its variables.
	Startup    *Startup
	StartupEnv map[string]string
	// Held keeps the container up after the command, for other boxes to Join.
	Held      bool
	Leftovers supervisor.Leftovers
}

type Startup = supervisor.Startup

// switched reports whether the supervisor, and not the engine, keeps a command that is not Online off the network.
func (i Image) switched() bool {
	return i.Network == container.Internet && (i.Startup != nil || i.Held)
}

// contained is a box's container.
type contained struct {
	Image
	*liveContainer
	// joined says that the container is another box's.
	joined bool
}

// Contain runs the box's one command in an image. The container stays until Close.
func (b *Box) Contain(image Image) {
	b.contained = &contained{Image: image, liveContainer: &liveContainer{Container: b.sandbox.Engine.New(), later: filepath.Join(b.folder, "later")}}
}

// Join runs the box's one command in the held container of another box, whose root, network and mounts stand for the image's.
// What this box mounts is moved there.
func (b *Box) Join(holder *Box, image Image) {
	image.Network, image.Startup, image.Held = holder.contained.Network, nil, true
	b.contained = &contained{Image: image, liveContainer: holder.contained.liveContainer, joined: true}
}

// Close gives back the box's ports, and removes its container and snapshot if it has them.
func (b *Box) Close() {
	b.returnPorts()
	if c := b.contained; c != nil && !c.joined {
		_ = errors.Join(b.endContainer(), c.Container.Remove()) // a leftover container harms no later attempt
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
	env := overDefaults(c.Env, workdir)
	if !c.OwnHome {
		env["HOME"] = c.home()
	}
	return env
}

func overDefaults(own map[string]string, workdir string) map[string]string {
	env := map[string]string{"PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "LANG": "C.UTF-8", "TZ": "UTC"}
	maps.Copy(env, own)
	env["PWD"], env["TERM"] = workdir, "dumb"
	return env
}

// lent returns the host's folders that belong to the image's user while the command runs.
func (b *Box) lent() (mounts []container.Mount) {
	if b.contained.Workdir == "" {
		mounts = append(mounts, container.Mount{Host: b.workspace, Inside: Workspace, Writable: true})
	}
	if !b.contained.OwnHome {
		mounts = append(mounts, container.Mount{Host: b.HostHome(), Inside: b.contained.home(), Writable: true})
	}
	return mounts
}

func (containers) wrapper(b *Box) []string {
	c := b.contained
	mounts := []container.Mount{{Host: b.sandbox.supervisor(), Inside: Self}, {Host: b.controlFile(), Inside: insideControl, Writable: true}}
	mounts = append(mounts, b.lent()...)
	if c.Workdir != "" && c.Lay {
		mounts = append(mounts, container.Mount{Host: b.workspace, Inside: insideLaid})
	}
	if c.Held {
		mounts = append(mounts, container.Mount{Host: c.later, Inside: insideLater})
	}
	for _, inside := range slices.Sorted(maps.Keys(c.Mounts)) {
		mounts = append(mounts, container.Mount{Host: c.Mounts[inside], Inside: inside})
	}
	for _, mount := range b.mounts {
		mounts = append(mounts, container.Mount{Host: mount.host, Inside: mount.inside})
	}
	return c.CommandLine(c.Name, c.Network, c.switched(), mounts, Self, supervisor.Command, insideControl)
}

func (c *contained) setup() *supervisor.ContainerSetup {
	setup := &supervisor.ContainerSetup{
		User: cmp.Or(c.User, "0"), Fresh: c.Fresh, Open: c.Open, Clear: c.Clear, Guarded: c.Guarded, Remove: c.Remove,
		RealHome: c.RealHome, InImage: c.Workdir != "", OwnHome: c.OwnHome,
		Home: c.home(), RemoveFromHome: c.RemoveFromHome, Switched: c.switched(), Offline: !c.Online, Leftovers: c.Leftovers, Lay: c.Lay,
	}
	if c.Startup != nil {
		startup := *c.Startup
		startup.User, startup.Env = cmp.Or(startup.User, "0"), environ(overDefaults(c.StartupEnv, startup.Dir))
		setup.Startup = &startup
	}
	return setup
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
