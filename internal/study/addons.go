package study

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"paircheck/internal/agent"
	"paircheck/internal/base/lazy"
	"paircheck/internal/base/paths"
	"paircheck/internal/base/problem"
	"paircheck/internal/base/textfile"
	"paircheck/internal/base/yamlfile"
)

// Addon is a plugin or a skill. Folder is absolute.
type Addon struct {
	Name, Folder string
	// Title is the name that a skill gives itself, and Unlisted says that it keeps itself from the model.
	Title    string
	Unlisted bool
}

const (
	// SkillFile is what makes a folder a skill.
	SkillFile      = "SKILL.md"
	maxAddons      = 1000
	maxDescription = 1 << 20
)

// Unicode classes take milliseconds to compile, which every command would pay at its start.
var addonName = lazy.Regexp(`^[\pL\pN_][\pL\pN_.+-]{0,99}$`)

func (s *Study) readAddons(n yamlfile.Node) (addons []Addon) {
	for _, item := range n.List() {
		written := item.Path(s.Dir)
		if !paths.IsFolder(written) {
			item.Fail(fmt.Sprintf("%s must list folders, and %s is not one", n.Key(), written), "paths are relative to the study file")
		}
		addons = append(addons, Addon{Name: filepath.Base(written), Folder: paths.Real(written)})
	}
	return addons
}

func readProxy(n yamlfile.Node, proxy *agent.Proxy) {
	n.Map(yamlfile.Keys{
		"command": func(n yamlfile.Node) { proxy.Command = readWords(n) },
		"env":     func(n yamlfile.Node) { readEnv(n, proxy.Env) },
	})
}

// checkAddons refuses a folder that the agent would pass over, and names the others in the settings.
func (a *Arm) checkAddons(problems *problem.List) {
	traits := a.Adapter.Traits()
	a.Skills = a.named(problems, "skills", a.Skills, traits.SkillsFolder != "", a.findSkills)
	a.Plugins = a.named(problems, "plugins", a.Plugins, traits.PluginFolder != "", a.findPlugin)
	for _, plugin := range a.Plugins {
		a.Settings.Plugins = append(a.Settings.Plugins, plugin.Name)
	}
	if len(a.Proxy.Command) == 0 && len(a.Proxy.Env) > 0 {
		problems.At(a.Pos("proxy"), "the proxy has no command", "add one, such as `command: [my-proxy, --port, $PAIRCHECK_PROXY_PORT]`")
	}
	if len(a.Proxy.Command) > 0 && a.MeterOff {
		problems.At(a.Pos("proxy"), "a proxy forwards to the meter, which this arm turns off", "leave the meter on")
	}
}

// named returns what find makes of each folder that a key lists.
func (a *Arm) named(problems *problem.List, key string, listed []Addon, supported bool, find func(Addon) ([]Addon, error)) (all []Addon) {
	if len(listed) > 0 && !supported {
		problems.At(a.Pos(key), fmt.Sprintf("the %s agent has no `%s`", a.Adapter.Traits().Name, key), "remove it, or set it only in the arms whose agent has it")
		return nil
	}
	for _, folder := range listed {
		found, err := find(folder)
		problems.Add(err)
		all = append(all, found...)
	}
	if len(all) > maxAddons {
		problems.At(a.Pos(key), fmt.Sprintf("the arm has %d %s, and the limit is %d", len(all), key, maxAddons), "list fewer")
		return nil
	}
	for i, addon := range all {
		if !addonName().MatchString(addon.Name) {
			problems.At(a.Pos(key), fmt.Sprintf("%q is no name for one of the %s", addon.Name, key), "use letters, digits, dots and dashes")
		} else if slices.ContainsFunc(all[:i], func(other Addon) bool { return other.Name == addon.Name }) {
			problems.At(a.Pos(key), fmt.Sprintf("two of the %s are called %q", key, addon.Name), "remove or rename one")
		}
	}
	return all
}

// findSkills takes a skill, or a folder of skills.
func (a *Arm) findSkills(listed Addon) (skills []Addon, _ error) {
	if paths.Exists(filepath.Join(listed.Folder, SkillFile)) {
		return []Addon{describeSkill(listed)}, nil
	}
	entries, _ := os.ReadDir(listed.Folder) // one that cannot be read has none
	for _, entry := range entries {
		if folder := filepath.Join(listed.Folder, entry.Name()); paths.Exists(filepath.Join(folder, SkillFile)) {
			skills = append(skills, describeSkill(Addon{Name: entry.Name(), Folder: paths.Real(folder)}))
		}
	}
	if len(skills) == 0 {
		return nil, problem.At(a.Pos("skills"), fmt.Sprintf("%s is no skill: neither it nor a folder in it has a %s", listed.Folder, SkillFile),
			"name the folder that holds that file")
	}
	return skills, nil
}

var (
	skillTitle    = lazy.Regexp(`(?m)^name:[ \t"']*([^\n"'#]+)`)
	skillUnlisted = lazy.Regexp(`(?m)^(disable-model-invocation:[ \t"']*true|paths:|\s*allow_implicit_invocation:[ \t]*false)`)
)

// describeSkill does not parse the front matter as YAML, since agents accept much that is not.
func describeSkill(skill Addon) Addon {
	text, _ := textfile.Read(filepath.Join(skill.Folder, SkillFile), maxDescription) // preflight shows whether the agent can read it
	if title := skillTitle().FindSubmatch(text); title != nil {
		skill.Title = strings.TrimSpace(string(title[1]))
	}
	forCodex, _ := textfile.Read(filepath.Join(skill.Folder, "agents", "openai.yaml"), maxDescription) // most have none
	skill.Unlisted = skillUnlisted().Match(text) || skillUnlisted().Match(forCodex)
	return skill
}

// findPlugin prefers the name that the plugin gives itself. A manifest that is broken is left to the agent, which says how.
func (a *Arm) findPlugin(listed Addon) ([]Addon, error) {
	traits := a.Adapter.Traits()
	found := existing(listed.Folder, traits.PluginMarks...)
	if len(found) == 0 {
		return nil, problem.At(a.Pos("plugins"),
			fmt.Sprintf("%s is no plugin for the %s agent: it has none of %s", listed.Folder, traits.Name, strings.Join(traits.PluginMarks, ", ")),
			"name the plugin's own folder; in a marketplace, that is the `source` of its entry")
	}
	description, _ := textfile.Read(found[0], maxDescription)
	name := gjson.GetBytes(description, "name").Str
	listed.Name = cmp.Or(name[strings.LastIndexByte(name, '/')+1:], listed.Name)
	return []Addon{listed}, nil
}
