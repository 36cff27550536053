package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"paircheck/internal/agent"
	"paircheck/internal/agent/hookwrap"
)

// Hooks are an arm's hooks by event, in the form that Claude Code, Codex and Gemini CLI share.
type Hooks map[string][]HookGroup

// HookGroup is the hooks of one matcher.
type HookGroup struct {
	Matcher string `json:"matcher,omitzero"`
	Hooks   []Hook `json:"hooks"`
	Rest    Object `json:",embed"` //nolint:staticcheck // the linter does not know this JSON option yet
}

// Hook is one handler.
type Hook struct {
	Type    string   `json:"type"`
	Command string   `json:"command,omitzero"`
	Timeout *float64 `json:"timeout,omitzero"`
	Rest    Object   `json:",embed"` //nolint:staticcheck // the linter does not know this JSON option yet
}

// HookRules say which hooks an agent runs.
type HookRules struct {
	Events []string
	// Types gives, for each type of handler other than a command, the members that it needs.
	Types map[string][]string
}

const hookShape = "write `hooks: {EVENT: [{matcher: TOOL, hooks: [{type: command, command: ...}]}]}`"

// Hooks returns the hooks of all layers together, and refuses any that the agent would skip.
func (layers Layers) Hooks(rules HookRules) (Hooks, error) {
	all := Hooks{}
	for _, layer := range layers {
		text, found := layer.Object["hooks"]
		if !found {
			continue
		}
		var hooks Hooks
		if json.Unmarshal(text, &hooks) != nil || hooks == nil {
			return nil, layer.Refuse("has malformed hooks", hookShape)
		}
		for _, event := range slices.Sorted(maps.Keys(hooks)) {
			if !slices.Contains(rules.Events, event) {
				return nil, layer.Refuse(fmt.Sprintf("has a hook for %q, which is not an event of this agent", event),
					"use one of "+strings.Join(rules.Events, ", "))
			}
			for _, group := range hooks[event] {
				if fault := rules.fault(group); fault != "" {
					return nil, layer.Refuse(fmt.Sprintf("has a %s hook %s", event, fault), hookShape)
				}
				all[event] = append(all[event], group)
			}
		}
	}
	return all, nil
}

func (r HookRules) fault(group HookGroup) string {
	if len(group.Hooks) == 0 {
		return "with no `hooks` list"
	}
	for _, hook := range group.Hooks {
		needs, known := r.Types[hook.Type]
		switch {
		case hook.Type == "command" && strings.TrimSpace(hook.Command) == "":
			return "with no `command`"
		case hook.Type != "command" && !known:
			return fmt.Sprintf("of the unsupported type %q", hook.Type)
		case hook.Timeout != nil && *hook.Timeout <= 0:
			return "whose `timeout` is not above zero"
		}
		for _, name := range needs {
			if hook.Rest[name].Kind() != '"' {
				return fmt.Sprintf("with no `%s`", name)
			}
		}
	}
	return ""
}

// Wrap sends every command through the hook wrapper.
func (h Hooks) Wrap(agentName string, env agent.Env) {
	for event, groups := range h {
		for _, group := range groups {
			for i, hook := range group.Hooks {
				if hook.Command != "" {
					group.Hooks[i].Command = hookwrap.Wrap(env.Self, env.HookLog, agentName, event, hook.Command)
				}
			}
		}
	}
}

// WrapPlugins adds to files each plugin's hooks, wrapped.
func WrapPlugins(files map[string][]byte, traits agent.Traits, settings agent.Settings, env agent.Env) {
	for _, plugin := range settings.Plugins {
		name := traits.PluginPath(plugin) + "/" + PluginHooksFile
		if file, hooks := readHooks(env.HomeFile(name), nil); hooks != nil {
			hooks.Wrap(traits.Name, env)
			file["hooks"] = Encode(hooks)
			files[name] = Encode(file)
		}
	}
}

// PluginHooksFile is where a plugin has its hooks.
const PluginHooksFile = "hooks/hooks.json"

// AddPlugins adds the hooks in the named JSON files of each plugin.
func (h Hooks) AddPlugins(traits agent.Traits, settings agent.Settings, env agent.Env, names ...string) {
	for _, plugin := range settings.Plugins {
		for _, name := range names {
			h.add(env.HomeFile(traits.PluginPath(plugin)+"/"+name), nil)
		}
	}
}

// AddWorkspace adds the hooks in files of the workspace.
func (h Hooks) AddWorkspace(env agent.Env, files ...File) {
	for _, file := range files {
		if env.WorkspaceFile != nil {
			h.add(env.WorkspaceFile(file.Path), file.ToJSON)
		}
	}
}

// Counted returns, as agent.Launch has them, these hooks and those that WrapPlugins wraps.
func (h Hooks) Counted(traits agent.Traits, settings agent.Settings, env agent.Env) map[string][]string {
	all := maps.Clone(h)
	all.AddPlugins(traits, settings, env, PluginHooksFile)
	return all.Texts()
}

// TryWorkspace adds the workspace's hooks on a run that is not measured. Wrapping them in place would change the
// task's files, so they run a second time from HOME, where the wrapper sees whether they fail.
func (h Hooks) TryWorkspace(rules HookRules, env agent.Env, files ...File) {
	if env.Verbose {
		h.AddWorkspace(env, files...)
		maps.DeleteFunc(h, func(event string, _ []HookGroup) bool { return !slices.Contains(rules.Events, event) })
	}
}

func (h Hooks) add(text []byte, toJSON func([]byte) ([]byte, error)) {
	_, hooks := readHooks(text, toJSON)
	for event, groups := range hooks {
		h[event] = append(h[event], groups...)
	}
}

// readHooks returns a file and its hooks. It finds none in a file that cannot be read, which is left to the agent.
func readHooks(text []byte, toJSON func([]byte) ([]byte, error)) (Object, Hooks) {
	var file Layer
	var hooks Hooks
	if file.decode(text, toJSON) != nil || json.Unmarshal(file.Object["hooks"], &hooks) != nil {
		return nil, nil
	}
	return file.Object, hooks
}

// Background returns the events whose hooks are all `async`.
func (h Hooks) Background() (events []string) {
	isAwaited := func(hook Hook) bool {
		return hook.Rest["async"].Kind() != 't' && hook.Rest["asyncRewake"].Kind() != 't'
	}
	for event, groups := range h {
		if !slices.ContainsFunc(groups, func(group HookGroup) bool { return slices.ContainsFunc(group.Hooks, isAwaited) }) {
			events = append(events, event)
		}
	}
	return events
}

// Texts returns the hooks as agent.Launch has them.
func (h Hooks) Texts() map[string][]string {
	texts := map[string][]string{}
	for event, groups := range h {
		for _, group := range groups {
			for _, hook := range group.Hooks {
				texts[event] = append(texts[event], group.Matcher+" "+string(Encode(hook)))
			}
		}
	}
	return texts
}
