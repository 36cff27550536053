package attempt

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"paircheck/internal/base/digest"
	"paircheck/internal/base/paths"
	"paircheck/internal/files/blob"
	"paircheck/internal/files/tree"
	"paircheck/internal/files/workspace"
	"paircheck/internal/sandbox"
	"paircheck/internal/sandbox/container"
)

// contained is an attempt's image, and what its task asks of it.
type contained struct {
	container.Settings
	image container.Image
	// snapshot is the image of the agent's final files, once there is one.
	snapshot string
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

func (a *attempt) image(phase container.Phase) sandbox.Image {
	c := a.contained
	phase.User = cmp.Or(phase.User, c.image.User)
	image := sandbox.Image{Phase: phase, Name: string(c.image.ID), Env: map[string]string{}}
	maps.Copy(image.Env, c.image.Env)
	maps.Copy(image.Env, c.Env)
	if phase.Online {
		image.Network = container.Internet
	}
	if c.InImage {
		image.Workdir, image.Lay, image.Remove = path.Clean(cmp.Or(c.Workdir, c.image.Workdir, "/")), true, slices.Concat(a.recipe.Remove, a.recipe.Replaced)
	}
	return image
}

// containAgent opens the network only if both the arm and the task say so. An agent without the meter
// needs the host's, where its provider may be.
func (a *attempt) containAgent(box *sandbox.Box) {
	if a.contained == nil {
		return
	}
	phase := a.contained.Agent
	phase.Online = phase.Online && a.Arm.OpenNetwork
	image := a.image(phase)
	image.RemoveFromHome = a.recipe.RemovedFromHome()
	box.OpenNetwork = a.Arm.MeterOff
	if a.Arm.MeterOff {
		image.Network = container.HostNetwork
	}
	box.Contain(image)
}

func (a *attempt) containChecker(box *sandbox.Box) {
	if a.contained == nil {
		return
	}
	image := a.image(a.contained.Check)
	image.OwnHome = true
	if snapshot := a.contained.snapshot; snapshot != "" {
		image.Name, image.Lay, image.Remove = snapshot, false, nil
	}
	box.Contain(image)
}

// handOver has the checker start from the files that the agent's box ended with. They last until that box is closed.
func (a *attempt) handOver(ctx context.Context, box *sandbox.Box) (err error) {
	if a.contained != nil {
		a.contained.snapshot, err = box.Snapshot(ctx)
	}
	return err
}

// copyTime bounds the copying for a diff, which no outcome depends on.
const copyTime = 5 * time.Minute

// keepImageDiff keeps what the agent changed in the image's working folder, where that can be had.
func (a *attempt) keepImageDiff(ctx context.Context, box *sandbox.Box) {
	image := a.image(a.contained.Agent)
	if image.Workdir == "/" {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, copyTime)
	defer cancel()
	store := blob.Store{Dir: filepath.Join(a.Scratch, "image-files")}
	key := digest.OfText(image.Name, image.Workdir, string(a.Arm.Files), strings.Join(image.Remove, "\x00"))
	start, err := a.images.filesOnce(key, func() (tree.Tree, error) { return a.startingFiles(ctx, image, store) })()
	after := workspace.Dir{Path: paths.NewScratchIn(a.folder), Start: start}
	if err == nil && box.CopyWorkdir(ctx, after.Path) == nil {
		if diff := workspace.Diff(after.Path, after.Changes(), store); len(diff) > 0 {
			a.receipt.Diff = a.keepText(bytes.NewReader(diff))
		}
	}
}

// startingFiles stores the working folder as an agent finds it.
func (a *attempt) startingFiles(ctx context.Context, image sandbox.Image, store blob.Store) (tree.Tree, error) {
	box, folder := a.Sandbox.Box(paths.NewScratchIn(a.folder), a.workspace()), paths.NewScratchIn(a.folder)
	image.Network = container.NoNetwork
	box.Contain(image)
	defer box.Close()
	defer func() { _ = paths.Remove(folder) }()
	_, err := box.Run(ctx, sandbox.Command{Argv: []string{box.Self(), "--version"}})
	if err := errors.Join(err, box.CopyWorkdir(ctx, folder)); err != nil {
		return nil, err
	}
	var batch blob.Batch
	files, err := tree.Scan(folder, &batch, nil)
	return files, errors.Join(err, batch.Save(store))
}
