package attempt

import (
	"cmp"
	"context"
	"errors"
	"path"
	"path/filepath"
	"slices"
	"time"

	"paircheck/internal/base/problem"
	"paircheck/internal/files/tree"
	"paircheck/internal/sandbox"
	"paircheck/internal/sandbox/container"
	"paircheck/internal/sandbox/supervisor"
)

// contained is an attempt's image, and what its task asks of it.
type contained struct {
	container.Settings
	image container.Image
	left  leftByAgent
}

// leftByAgent is an image of the agent's final files, or its box with the container still up. It is empty until the agent has ended.
type leftByAgent struct {
	snapshot string
	box      *sandbox.Box
}

// readContainer does nothing for a task without an image.
func (a *attempt) readContainer(inputs tree.Reader) error {
	frozen := a.Task.Container
	if frozen == nil {
		return nil
	}
	encoded, err := inputs.Read(frozen.Settings)
	if err != nil {
		return err
	}
	a.contained = &contained{image: a.images.get(frozen.Image)}
	a.contained.Settings, err = container.DecodeSettings(encoded)
	return err
}

func (c *contained) inImage() bool { return c != nil && c.InImage }

// argv returns the container's own process, or nil if that would do nothing.
func (c *contained) argv() []string {
	if c.Start == nil {
		return nil
	}
	entrypoint := c.Start.Entrypoint
	if entrypoint == nil {
		entrypoint = c.image.Entrypoint
	}
	argv := slices.Concat(slices.DeleteFunc(slices.Clone(entrypoint), func(word string) bool { return word == "" && len(entrypoint) == 1 }), c.Start.Command)
	if supervisor.Idles(argv) {
		return nil
	}
	return argv
}

// shared reports whether the checker must run in the agent's container, since a snapshot holds no process.
func (c *contained) shared() bool { return c != nil && (c.KeepServices || len(c.argv()) > 0) }

func (a *attempt) image(phase container.Phase) sandbox.Image {
	c := a.contained
	phase.User = cmp.Or(phase.User, c.image.User)
	image := sandbox.Image{Phase: phase, Name: string(c.image.ID), Env: container.Fill(a.variables.values, c.image.Env, c.Env, phase.Variables), Mounts: map[string]string{}}
	if c.InImage {
		image.Workdir, image.Lay, image.Remove = path.Clean(cmp.Or(c.Workdir, c.image.Workdir, "/")), true, slices.Concat(a.recipe.Remove, a.recipe.Replaced)
	}
	copies := map[string]string{}
	for _, volume := range c.Volumes {
		switch source := filepath.Join(a.sharedPath(a.Task.Container.Volumes), volume.Source); {
		case volume.Source == "":
			copies[volume.Target] = ""
		case volume.ReadOnly:
			image.Mounts[volume.Target] = source
		default:
			copies[volume.Target] = path.Join(sandbox.Inputs, "volumes", volume.Source)
			image.Mounts[copies[volume.Target]] = source
		}
	}
	if start := c.Start; start != nil && len(c.argv())+len(start.Health)+len(copies) > 0 {
		image.StartupEnv = container.Fill(a.variables.values, c.image.Env, c.Env)
		image.Startup = &sandbox.Startup{
			Argv: c.argv(), User: cmp.Or(start.User, c.image.User), Dir: cmp.Or(start.Workdir, c.image.Workdir, "/"), Offline: !start.Online,
			Copies: copies, Health: start.Health, HealthTime: time.Duration(start.HealthSeconds) * time.Second,
		}
	}
	if phase.Online || len(c.argv()) > 0 && c.Start.Online {
		image.Network = container.Internet
	}
	return image
}

// agentImage opens the network only if both the arm and the task say so. An agent without the meter
// needs the host's, where its provider may be.
func (a *attempt) agentImage() sandbox.Image {
	c := a.contained
	phase := c.Agent
	phase.Online = phase.Online && a.Arm.OpenNetwork
	if a.Solving {
		phase.Variables = c.SolutionEnv
	}
	image := a.image(phase)
	image.RemoveFromHome, image.Held = a.recipe.RemovedFromHome(), c.shared()
	if c.KeepServices {
		image.Leftovers = supervisor.Keep
	} else if c.InImage {
		image.Leftovers = supervisor.Count
	}
	if a.Arm.MeterOff {
		image.Network = container.HostNetwork
	} else if image.Held && c.Check.Online {
		image.Network = container.Internet
	}
	return image
}

func (a *attempt) containAgent(box *sandbox.Box) {
	if a.contained != nil {
		box.OpenNetwork = a.Arm.MeterOff
		box.Contain(a.agentImage())
	}
}

func (a *attempt) containChecker(box *sandbox.Box) {
	if a.contained == nil {
		return
	}
	image, left := a.image(a.contained.Check), a.contained.left
	image.OwnHome = true
	if left != (leftByAgent{}) {
		image.Name, image.Lay, image.Remove, image.Startup = left.snapshot, false, nil, nil
	}
	if left.box != nil {
		box.Join(left.box, image)
	} else {
		box.Contain(image)
	}
}

// handOver has the checker start from what the agent's box ended with. That lasts until the box is closed.
func (a *attempt) handOver(ctx context.Context, box *sandbox.Box) (err error) {
	if a.contained.shared() {
		a.contained.left.box = box
	} else if a.contained != nil {
		a.contained.left.snapshot, err = box.Snapshot(ctx)
	}
	return err
}

// engineDown says what is wrong with the engine, if a sandbox failed and the engine no longer answers.
// That is the machine's fault, while a sandbox that fails under a working engine may be the agent's doing.
func (a *attempt) engineDown(ctx context.Context, err error) error {
	if _, failed := errors.AsType[sandbox.Failure](err); !failed || a.contained == nil {
		return nil
	}
	if err := a.Sandbox.Engine.Probe(ctx); err != nil && ctx.Err() == nil {
		return problem.New("the container engine has stopped working: "+err.Error(), "")
	}
	return nil
}
