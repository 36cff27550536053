package container

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"paircheck/internal/base/digest"
	"paircheck/internal/base/problem"
)

// Image is what an image says of itself.
type Image struct {
	ID            digest.Hash
	User, Workdir string
	Env           map[string]string
	Entrypoint    []string
}

// ErrVolume refuses an image that podman could run.
var ErrVolume = errors.New("the image has a VOLUME, whose files docker would keep from the checker")

// Inspect describes an image that is on this machine.
func (e Engine) Inspect(ctx context.Context, name string) (Image, error) {
	printed, err := e.run(ctx, "image", "inspect", "--", name)
	if err != nil {
		return Image{}, err
	}
	var found []struct {
		ID     string `json:"Id"`
		Config struct {
			User, WorkingDir string
			Env, Entrypoint  []string
			Volumes          map[string]struct{}
		}
	}
	if err := json.Unmarshal(printed, &found); err != nil || len(found) != 1 {
		return Image{}, fmt.Errorf("%s does not describe %s as one image: %.200s", e, name, printed)
	}
	config := found[0].Config
	image := Image{ID: digest.Hash(strings.TrimPrefix(found[0].ID, "sha256:")), User: config.User, Workdir: config.WorkingDir, Env: map[string]string{}, Entrypoint: config.Entrypoint}
	if !image.ID.Valid() {
		return Image{}, fmt.Errorf("%s gives %s the id %.80q, which is no SHA-256", e, name, found[0].ID)
	}
	if len(config.Volumes) > 0 && !e.isPodman() {
		return Image{}, fmt.Errorf("%w (%s)", ErrVolume, problem.Some(slices.Sorted(maps.Keys(config.Volumes))))
	}
	for _, variable := range config.Env {
		name, value, _ := strings.Cut(variable, "=")
		image.Env[name] = value
	}
	return image, nil
}

// Get describes an image, and pulls it first if this machine lacks it.
func (e Engine) Get(ctx context.Context, name string) (Image, error) {
	if image, err := e.Inspect(ctx, name); err == nil || errors.Is(err, ErrVolume) {
		return image, err
	}
	if _, err := e.run(ctx, "pull", "--quiet", "--", name); err != nil {
		return Image{}, err
	}
	return e.Inspect(ctx, name)
}

// Build builds from a folder. The tag keeps the image from being pruned between a run and its resumption.
func (e Engine) Build(ctx context.Context, folder, tag string, how Build) (Image, error) {
	name := "localhost/paircheck:" + tag
	arguments := append([]string{"build", "--force-rm", "--tag", name, "--file", filepath.Join(folder, cmp.Or(how.Dockerfile, "Dockerfile"))}, e.limits()...)
	if how.Target != "" {
		arguments = append(arguments, "--target="+how.Target)
	}
	for _, argument := range slices.Sorted(maps.Keys(how.Args)) {
		arguments = append(arguments, "--build-arg="+argument+"="+how.Args[argument])
	}
	if _, err := e.run(ctx, append(arguments, folder)...); err != nil {
		return Image{}, err
	}
	return e.Inspect(ctx, name)
}
