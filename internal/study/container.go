package study

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"paircheck/internal/base/lazy"
	"paircheck/internal/base/opt"
	"paircheck/internal/base/paths"
	"paircheck/internal/base/problem"
	"paircheck/internal/sandbox"
	"paircheck/internal/sandbox/container"
)

var imageName = lazy.Regexp(`^[A-Za-z0-9][A-Za-z0-9._/:@-]*$`)

func (t *Task) findDockerfile(problems *problem.List) {
	if paths.Exists(filepath.Join(t.Dir, "Dockerfile")) {
		if t.Container != nil {
			problems.At(t.PosOf("image"), "the task has both an image and a Dockerfile", "remove one of them")
		}
		t.Container = &container.Settings{}
	} else if t.Container != nil && t.Container.Image == "" {
		problems.At(t.PosOf("image"), "image is empty", "name an image, or remove the key")
	}
	if t.Container == nil {
		return
	}
	t.Container.Agent.Online = true
	if t.Setup.Command != "" {
		problems.At(t.PosOf("setup"), "a task in a container has no setup", "install what it needs in its Dockerfile")
	}
}

// checkContainers makes the level Container if the tasks have images. All must then have one, since a run has one level.
func (s *Study) checkContainers(problems *problem.List) {
	var with, without []string
	for _, task := range s.Tasks {
		if task.Container == nil {
			without = append(without, task.Name)
			continue
		}
		with = append(with, task.Name)
		if name := task.Container.Image; name != "" && !imageName().MatchString(name) {
			problems.At(task.PosOf("image"), fmt.Sprintf("%q is not the name of an image", name), "write it as in a Dockerfile's FROM line")
		}
	}
	level, chosen := s.Sandbox.Get()
	switch {
	case len(with) > 0 && chosen && level != sandbox.Container:
		problems.At(s.Pos("sandbox"), fmt.Sprintf("the sandbox is %s, and these tasks need a container: %s", level, problem.Some(with)), "write `sandbox: container`")
	case len(without) > 0 && (len(with) > 0 || level == sandbox.Container):
		problems.At(s.Pos("sandbox"), "this study runs in containers, and these tasks have no image: "+problem.Some(without),
			"give each an `image:` in task.yaml or a Dockerfile, or put them in a study of their own")
	case len(with) > 0:
		s.Sandbox = opt.Of(sandbox.Container)
		s.warnOfNetworks()
		s.checkArmsInImages(problems)
	}
}

func isPattern(path string) bool { return strings.ContainsAny(path, `*?[{\`) }

func (s *Study) hasTaskInImage() bool {
	return slices.ContainsFunc(s.Tasks, func(task Task) bool { return task.Container != nil && task.Container.InImage })
}

func (s *Study) checkArmsInImages(problems *problem.List) {
	inImage := s.hasTaskInImage()
	for _, arm := range s.Arms {
		if inImage && slices.ContainsFunc(arm.RemoveMatching, isPattern) {
			problems.At(arm.Pos("remove_matching"), "what lies in a task's image cannot be removed by pattern", "list plain paths under `remove`")
		}
		if inImage && slices.ContainsFunc(arm.Git.Patterns(), isPattern) {
			problems.At(arm.Pos("files"), "`files` from git cannot replace by pattern what lies in a task's image", "list plain paths under `paths`")
		}
		if arm.Setup.Command != "" {
			problems.At(arm.Pos("setup"), "an arm's `setup` does not run in containers, where what it installs on this machine might not work",
				"bring the tool in with `install` or `mounts`, or put it in the tasks' image")
		}
	}
}

func (s *Study) warnOfNetworks() {
	var online []string
	for _, task := range s.Tasks {
		if task.Translated != nil && task.Container.Agent.Online {
			online = append(online, task.Name)
		}
	}
	if len(online) > 0 && !slices.ContainsFunc(s.Arms, func(arm Arm) bool { return arm.OpenNetwork }) {
		s.Warnings = append(s.Warnings, "agents get no internet unless their arm says `network: open`, although these tasks allow it: "+problem.Some(online))
	}
}
