package freeze

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"paircheck/internal/agent"
	"paircheck/internal/base/digest"
	"paircheck/internal/base/label"
	"paircheck/internal/base/paths"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/files/tree"
	"paircheck/internal/provider/wire"
	"paircheck/internal/study"
)

type frozenArm struct {
	manifest.Arm
	source study.Arm
	// recipe still lacks the settings, which depend on the task.
	recipe agent.Recipe
	// home, plugins and skills are the trees that Arm.Home is made of.
	home, plugins, skills digest.Hash
	// unusedRemovals holds the paths in `remove` that are in no workspace so far.
	unusedRemovals map[string]bool
}

func (f *freezer) arms(ctx context.Context) []frozenArm {
	var probes []agent.Probe
	for _, arm := range f.study.Arms {
		for _, probe := range probesOf(arm) {
			if !slices.Contains(probes, probe) {
				probes = append(probes, probe)
			}
		}
	}
	var arms []frozenArm
	for i := range f.study.Arms {
		arms = append(arms, f.arm(ctx, i, probes))
	}
	return arms
}

func (f *freezer) arm(ctx context.Context, index int, probes []agent.Probe) frozenArm {
	arm := f.study.Arms[index]
	mounted, mounts := f.mountsToRun(arm)
	frozen := frozenArm{
		Arm: manifest.Arm{
			Name: arm.Name, Agent: arm.Adapter.Traits().Name, Program: f.program(arm), Login: f.login(index),
			Provider: manifest.Provider{API: arm.Provider.API, Name: arm.Provider.Name(), URL: wire.HashBase(arm.Provider.BaseURL)},
			Files:    f.store(f.folder(arm, "files", arm.Files)), Mounts: f.store(mounted), Setup: f.armSetup(arm, mounted, mounts),
			Proxy: len(arm.Proxy.Command) > 0, SideEffects: arm.SideEffects,
			Install: f.install(arm), OpenNetwork: arm.OpenNetwork, MeterOff: arm.MeterOff, Outside: arm.Outside,
			Defaults: defaults(arm), AlsoModels: labels(arm.AlsoModels), ServedAs: labels(arm.ServedAs), Expect: expectations(arm, probes),
		},
		source:         arm,
		recipe:         agent.Recipe{Env: arm.Env, Remove: arm.Remove, Replaced: arm.Replaced(), Mounts: mounts, Probes: probes, Route: arm.Route},
		unusedRemovals: map[string]bool{},
	}
	frozen.recipe.Setup = arm.Setup.Command
	frozen.recipe.AnySetup = slices.ContainsFunc(f.study.Arms, func(other study.Arm) bool { return other.Setup.Command != "" })
	if frozen.Proxy {
		frozen.recipe.Proxy = &arm.Proxy
	}
	if arm.Git.Ref != "" {
		frozen.Files, frozen.Ref = f.gitFiles(ctx, arm)
	}
	f.fillHome(&frozen)
	frozen.Interpreter = f.interpreter(frozen, mounted)
	if at := f.earlierArm(arm); at >= 0 {
		f.keepEarlier(&frozen.Arm, f.Earlier.Arms[at])
		f.keepEarlierWords(&frozen, at, mounted)
	}
	if arm.Route != nil {
		frozen.Route = &manifest.Route{Preset: arm.Route.IsPreset(), InHeader: arm.Route.Header != ""}
		for _, stage := range arm.Route.Stages {
			frozen.Route.Models = append(frozen.Route.Models, label.Of(stage.Model))
		}
	}
	for _, name := range arm.Remove {
		// What HOME holds is known only once setup has run, or an image has started.
		if !strings.HasPrefix(name, agent.HomePrefix) {
			frozen.unusedRemovals[name] = true
		}
	}
	return frozen
}

// fillHome puts the arm's plugins and skills where its agent looks for them, beneath its `home`.
func (f *freezer) fillHome(arm *frozenArm) {
	source, plugins, skills := arm.source, tree.Tree{}, tree.Tree{}
	traits := source.Adapter.Traits()
	for _, plugin := range source.Plugins {
		plugins.Graft(traits.PluginPath(plugin.Name), f.folder(source, "plugins", plugin.Folder))
	}
	for _, skill := range source.Skills {
		skills.Graft(path.Join(traits.SkillsFolder, skill.Name), f.folder(source, "skills", skill.Folder))
	}
	home := f.folder(source, "home", source.Home)
	arm.home, arm.plugins, arm.skills = f.store(home), f.store(plugins), f.store(skills)
	arm.Home = f.store(plugins.Overlay(skills).Overlay(home))
}

func defaults(arm study.Arm) map[string]label.Label {
	launch, _ := arm.Adapter.Launch(arm.SettingsFor(study.Task{}), agent.Env{HomeFile: func(string) []byte { return nil }}) // the study has been checked
	values := map[string]label.Label{}
	for name, value := range launch.Defaults {
		values[name] = label.Of(cmp.Or(arm.Env[name], value))
	}
	return values
}

// labels returns nil only for nil, since an empty list means something else: none allowed.
func labels(texts []string) []label.Label {
	if texts == nil {
		return nil
	}
	converted := make([]label.Label, len(texts))
	for i, text := range texts {
		converted[i] = label.Of(text)
	}
	return converted
}

func expectations(arm study.Arm, probes []agent.Probe) manifest.Expect {
	expect := manifest.Expect{Hooks: labels(arm.Hooks)}
	for _, tool := range arm.ToolsUsed {
		expect.Tools = append(expect.Tools, label.Name(tool))
	}
	own := probesOf(arm)
	for _, probe := range probes {
		// Another arm's phrase may be part of one of this arm's own.
		implied := slices.ContainsFunc(own, func(mine agent.Probe) bool {
			return mine.Kind == agent.RequestContains && probe.Kind == mine.Kind && strings.Contains(mine.Text, probe.Text)
		})
		if slices.Contains(own, probe) {
			expect.Present = append(expect.Present, probe.ID())
		} else if !implied {
			expect.Absent = append(expect.Absent, probe.ID())
		}
	}
	return expect
}

// login identifies a subscriber's token without holding it.
func (f *freezer) login(index int) digest.Hash {
	switch {
	case !f.study.Arms[index].Settings.Login || f.Rehearsal:
		return ""
	case index < len(f.Keys) && f.Keys[index] != "":
		return digest.OfText("paircheck.login.v1", f.Keys[index])
	case f.Earlier != nil && index < len(f.Earlier.Arms):
		return f.Earlier.Arms[index].Login
	}
	return ""
}

func (f *freezer) install(arm study.Arm) manifest.Install {
	pin := arm.Install
	if pin.Path == "" || f.exposes(arm, "install", pin.Path) {
		return manifest.Install{}
	}
	files, err := readPin(pin.Path, pin.SHA256, f.Inputs)
	if mismatch, ok := errors.AsType[*pinMismatchError](err); ok {
		f.problems.At(arm.Pos("install"), pin.Path+" does not match the sha256 of this install",
			"if it is the tool that you mean to test, write `sha256: "+string(mismatch.Found)+"`")
	} else if err != nil {
		f.problems.At(arm.Pos("install"), fmt.Sprintf("%s cannot be installed: %v", pin.Path, err), "pack the tool with all that it needs")
	}
	return manifest.Install{SHA256: pin.SHA256, Commit: label.Of(pin.Commit), Tree: f.store(files)}
}

func probesOf(arm study.Arm) []agent.Probe {
	var probes []agent.Probe
	for _, kind := range slices.Sorted(maps.Keys(arm.Expect)) {
		for _, text := range arm.Expect[kind] {
			probes = append(probes, agent.Probe{Kind: kind, Text: text})
		}
	}
	return probes
}

func (f *freezer) folder(arm study.Arm, key, folder string) tree.Tree {
	if folder == "" || f.exposes(arm, key, folder) {
		return nil
	}
	return f.scan(arm.Pos(key), folder)
}

// exposes refuses a path that would show the agent a task, a task's repository or the run folder.
func (f *freezer) exposes(arm study.Arm, key, path string) bool {
	path = paths.Real(path)
	what := ""
	if paths.Within(f.RunFolder, path) || paths.Within(path, f.RunFolder) {
		what = "the run folder"
	}
	for _, task := range f.study.AllTasks() {
		if paths.Within(task.Dir, path) || paths.Within(path, task.Dir) || task.Repo != "" && paths.Within(task.Repo, path) {
			what = fmt.Sprintf("task %q", task.Name)
			break
		}
	}
	if what != "" {
		f.problems.At(arm.Pos(key), fmt.Sprintf("%s would expose %s to the agent, through %s", key, what, path),
			"name only the files that the agent needs, outside tasks and runs")
	}
	return what != ""
}

func (f *freezer) warnOfUnusedRemovals(arms []frozenArm) {
	for _, arm := range arms {
		for _, name := range slices.Sorted(maps.Keys(arm.unusedRemovals)) {
			f.Warnings = append(f.Warnings, fmt.Sprintf("arm %q removes %s, which no task's workspace has", arm.Name, name))
		}
	}
}
