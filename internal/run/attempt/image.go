package attempt

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"paircheck/internal/base/digest"
	"paircheck/internal/base/paths"
	"paircheck/internal/base/problem"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/files/tree"
	"paircheck/internal/sandbox"
	"paircheck/internal/sandbox/container"
)

// images is what a host knows of the pinned images.
type images struct {
	mutex sync.Mutex
	byID  map[digest.Hash]container.Image
	files map[digest.Hash]func() (tree.Tree, error)
}

func (i *images) add(image container.Image) {
	i.mutex.Lock()
	defer i.mutex.Unlock()
	if i.byID == nil {
		i.byID, i.files = map[digest.Hash]container.Image{}, map[digest.Hash]func() (tree.Tree, error){}
	}
	i.byID[image.ID] = image
}

// get returns a placeholder for an image that is not pinned yet, which is enough for a preview.
func (i *images) get(id digest.Hash) container.Image {
	i.mutex.Lock()
	defer i.mutex.Unlock()
	if image, pinned := i.byID[id]; pinned {
		return image
	}
	return container.Image{ID: "IMAGE", Workdir: "WORKDIR"}
}

// filesOnce returns the first read that it was given for a key, made to run only once.
func (i *images) filesOnce(key digest.Hash, read func() (tree.Tree, error)) func() (tree.Tree, error) {
	i.mutex.Lock()
	defer i.mutex.Unlock()
	if i.files[key] == nil {
		i.files[key] = sync.OnceValues(read)
	}
	return i.files[key]
}

// PinImage readies a task's image for attempts on this host. If the task has no id for it yet, it builds
// or pulls the image and writes the id there. It returns the cause and the next step if no attempt could run,
// and else whether the entrypoint leaves a service running beside the agent.
func (h *Host) PinImage(ctx context.Context, task *manifest.Task, pos problem.Pos) (serves bool, _ error) {
	a := &attempt{Host: h, Spec: Spec{Task: task, Arm: &manifest.Arm{}}, folder: paths.NewScratchIn(h.Scratch)}
	defer func() { _ = paths.Remove(a.folder) }()
	if err := errors.Join(a.readContainer(h.Inputs), h.write("", a.workspace())); err != nil {
		return false, err
	}
	frozen := task.Container
	if err := errors.Join(h.variables.keepKeysFromAgent(a.contained.Settings, pos), h.share(frozen.Volumes, h.Inputs)); err != nil {
		return false, err
	}
	image, err := a.obtainImage(ctx)
	engine := h.Sandbox.Engine
	switch {
	case errors.Is(err, container.ErrVolume):
		return false, problem.At(pos, err.Error(), "take the VOLUME out of the image, or use podman")
	case err != nil && frozen.Image != "":
		return false, problem.At(pos, fmt.Sprintf("the image %s, to which this run is pinned, is gone: %v", frozen.Image.Short(), err),
			engine.NextStep(err, "load that image again to resume the run, or start a new one with another --out"))
	case err != nil && frozen.Context != "":
		return false, problem.At(pos, "the image cannot be built: "+err.Error(), engine.NextStep(err, "correct the Dockerfile, or pull the image that it starts from"))
	case err != nil:
		return false, problem.At(pos, "the image cannot be had: "+err.Error(), engine.NextStep(err, "check its name, or pull or load it yourself"))
	}
	frozen.Image, a.contained.image = image.ID, image
	h.images.add(image)

	for i, contain := range []func(*sandbox.Box){a.containAgent, a.containChecker} {
		box := h.Sandbox.Box(paths.NewScratchIn(a.folder), a.workspace())
		contain(box)
		exit, err := box.Run(ctx, sandbox.Command{Argv: []string{box.Self(), "--version"}, Stderr: io.Discard})
		box.Close()
		if err == nil && exit.Code != 0 {
			err = errors.Join(ctx.Err(), fmt.Errorf("paircheck exited there with status %d", exit.Code))
		}
		if _, inStartup := errors.AsType[sandbox.StartupError](err); inStartup {
			return false, problem.At(pos, h.Scrub(err.Error()), "correct it so that the container stays up, or leave this task out of the study")
		} else if err != nil {
			return false, problem.At(pos, "nothing runs in the task's image: "+err.Error(),
				engine.NextStep(err, "check that the engine can run it as the task's user and with its network, that it is for this processor, and that paircheck was built with CGO_ENABLED=0"))
		}
		if i == 0 {
			serves = exit.Serving
		}
	}
	return serves, nil
}

func (a *attempt) obtainImage(ctx context.Context) (container.Image, error) {
	ctx, cancel := context.WithTimeout(ctx, a.contained.BuildTimeout())
	defer cancel()
	engine, frozen := a.Sandbox.Engine, a.Task.Container
	if frozen.Image != "" {
		return engine.Inspect(ctx, string(frozen.Image))
	}
	if frozen.Context == "" {
		return engine.Get(ctx, a.contained.Image)
	}
	folder := paths.NewScratchIn(a.folder)
	if err := a.write(frozen.Context, folder); err != nil {
		return container.Image{}, err
	}
	tag, how := frozen.Context, a.contained.Build
	if how.Dockerfile != "" || how.Target != "" || len(how.Args) > 0 {
		tag = digest.OfText(string(tag), fmt.Sprint(how))
	}
	return engine.Build(ctx, folder, tag.Short(), how)
}
