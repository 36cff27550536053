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

// WrapPlugins adds to files each plugin's hooks, wrapped. Hooks that cannot be read are left to the agent.
func WrapPlugins(files map[string][]byte, traits agent.Traits, settings agent.Settings, env agent.Env) {
	for _, plugin := range settings.Plugins {
		name := traits.PluginPath(plugin) + "/hooks/hooks.json"
		var file Object
		var hooks Hooks
		if json.Unmarshal(env.HomeFile(name), &file) == nil && json.Unmarshal(file["hooks"], &hooks) == nil {
			hooks.Wrap(traits.Name, env)
			file["hooks"] = Encode(hooks)
			files[name] = Encode(file)
		}
	}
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
