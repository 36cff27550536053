package freeze

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"paircheck/internal/agent"
	"paircheck/internal/base/digest"
	"paircheck/internal/base/label"
	"paircheck/internal/base/problem"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/study"
)

// differences returns every way in which an arm is not the control.
func (f *freezer) differences(control, arm frozenArm) []manifest.Difference {
	var found []manifest.Difference
	add := func(differs bool, key, detail string) {
		if differs {
			found = append(found, manifest.Difference{Key: key, Detail: detail})
		}
	}
	values := func(key, old, now string) {
		add(old != now, key, fmt.Sprintf("%s, not %s", cmp.Or(label.Of(now), "unset"), cmp.Or(label.Of(old), "unset")))
	}
	trees := func(key string, old, now digest.Hash) {
		add(old != now, key, strings.ToValidUTF8(problem.Some(changedFiles(f.Inputs, f.Inputs, old, now)), "?"))
	}
	values("agent", control.Agent, arm.Agent)
	values("model", control.source.Settings.Model, arm.source.Settings.Model)
	values("effort", control.source.Settings.Effort, arm.source.Settings.Effort)
	add(control.Agent == arm.Agent && control.Program.Tree != arm.Program.Tree, "bin", "")
	add(control.Provider != arm.Provider, "provider", "")
	trees("files", control.Files, arm.Files)
	trees("home", control.home, arm.home)
	add(control.plugins != arm.plugins, "plugins", addonNames(control.source.Plugins, arm.source.Plugins))
	add(control.skills != arm.skills, "skills", addonNames(control.source.Skills, arm.source.Skills))
	add(setupJobOf(control) != setupJobOf(arm), "setup", "")
	trees("install", control.Install.Tree, arm.Install.Tree)
	add(control.Mounts != arm.Mounts, "mounts", "")
	add(control.OpenNetwork != arm.OpenNetwork, "network", "")
	add(control.MeterOff != arm.MeterOff, "meter", "")
	add(control.source.Settings.Login != arm.source.Settings.Login, "auth", "")
	add(slices.ContainsFunc(f.study.Tasks, func(task study.Task) bool { return task.Prompt(control.source) != task.Prompt(arm.source) }), "prompt", "")
	// The rest is read off the recipes, so a new key cannot be forgotten here.
	whole := func(arm frozenArm) agent.Recipe {
		arm.recipe.Settings = arm.source.Settings
		return arm.recipe
	}
	for _, key := range differingMembers(whole(control), whole(arm)) {
		add(!slices.Contains([]string{"model", "effort", "mounts", "login", "plugins", "replaced", "setup"}, key), key, "")
	}
	add(control.Files == arm.Files && !slices.Equal(control.recipe.Replaced, arm.recipe.Replaced), "files", "")
	return found
}

func setupJobOf(arm frozenArm) digest.Hash {
	if arm.Setup == nil {
		return ""
	}
	return arm.Setup.Job
}

// addonNames names those that the two arms do not take from the same folder.
func addonNames(control, arm []study.Addon) string {
	var names []string
	for _, addon := range slices.Concat(arm, control) {
		if slices.Contains(control, addon) != slices.Contains(arm, addon) && !slices.Contains(names, addon.Name) {
			names = append(names, addon.Name)
		}
	}
	return problem.Some(names)
}

// changeOf groups the keys that usually make one change together.
func changeOf(difference manifest.Difference, agentDiffers bool) string {
	switch key := difference.Key; {
	case difference.IsSetup() || key == "mounts" || key == "env":
		return "setup"
	case agentDiffers && slices.Contains([]string{"model", "provider", "command", "args"}, key):
		return "agent"
	case key == "provider" || key == "route":
		return "model"
	default:
		return key
	}
}

func (f *freezer) warnOfDifferences(arms []frozenArm) {
	for i, arm := range arms {
		for _, earlier := range arms[:i] {
			if len(f.differences(earlier, arm)) == 0 {
				f.Warnings = append(f.Warnings, fmt.Sprintf("arms %q and %q are identical, so any difference between them is noise", earlier.Name, arm.Name))
			}
		}
		changes := map[string]bool{}
		var names []string
		for _, difference := range f.differences(arms[0], arm) {
			// A command's own file is among its mounts.
			if difference.Key != "mounts" {
				changes[changeOf(difference, arm.Agent != arms[0].Agent)] = true
			}
			names = append(names, difference.String())
		}
		if len(changes) > 1 {
			f.Warnings = append(f.Warnings, fmt.Sprintf("arm %q differs from %q in more than one change, so no result can be put down to any one of them: %s",
				arm.Name, arms[0].Name, strings.Join(names, ", ")))
		}
	}
}
