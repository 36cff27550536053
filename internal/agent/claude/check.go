package claude

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"paircheck/internal/agent"
	"paircheck/internal/agent/config"
)

func hookRules() config.HookRules {
	return config.HookRules{
		Events: strings.Fields(`PreToolUse PostToolUse PostToolUseFailure PostToolBatch PermissionRequest PermissionDenied
			Notification UserPromptSubmit UserPromptExpansion Stop StopFailure SubagentStart SubagentStop PreCompact
			PostCompact Elicitation ElicitationResult TeammateIdle TaskCreated TaskCompleted Setup InstructionsLoaded
			CwdChanged FileChanged ConfigChange WorktreeCreate WorktreeRemove SessionStart SessionEnd PreModelSwitch
			PostModelSwitch MessageDisplay DirectoryAdded`),
		Types: map[string][]string{"prompt": {"prompt"}, "agent": {"prompt"}, "http": {"url"}, "mcp_tool": {"server", "tool"}},
	}
}

func owned() []config.Owned {
	rules := []config.Owned{
		{Path: "model", Fix: config.UseModel},
		{Path: "fallbackModel", Fix: config.UseModel},
		{Path: "modelOverrides", Fix: config.UseModel},
		{Path: "env.ANTHROPIC_MODEL", Fix: config.UseModel},
		{Path: "effortLevel", Fix: config.UseEffort},
		{Path: "env.CLAUDE_CODE_EFFORT_LEVEL", Fix: config.UseEffort},
		{Path: "env.CLAUDE_CODE_SIMPLE", Fix: "use the arm's `bare`"},
		{Path: "mcpServers", Fix: "use the arm's `mcp`; Claude Code reads no servers from its settings"},
	}
	for _, path := range []string{
		"apiKeyHelper", "forceLoginMethod", "env.ANTHROPIC_BASE_URL", "env.ANTHROPIC_API_KEY", "env.ANTHROPIC_AUTH_TOKEN",
		"env." + loginEnv, "env.CLAUDE_CODE_USE_BEDROCK", "env.CLAUDE_CODE_USE_VERTEX", "env.CLAUDE_CODE_USE_FOUNDRY",
		"env.CLAUDE_CODE_USE_GATEWAY", "env.CLAUDE_CODE_USE_ANTHROPIC_AWS",
	} {
		rules = append(rules, config.Owned{Path: path, Fix: config.UseProvider})
	}
	for _, name := range slices.Sorted(maps.Keys(variablesFor(agent.Settings{}, agent.Env{}))) {
		rules = append(rules, config.Owned{Path: "env." + name, Fix: config.Remove})
	}
	return rules
}

// check returns the arm's hooks.
func check(settings agent.Settings, env agent.Env) (config.Hooks, error) {
	if settings.Bare && settings.Login {
		return nil, &agent.SettingError{Key: "bare", Cause: "a bare Claude Code reads no login token", Fix: "use an API key, or remove `bare`"}
	}
	layers, err := config.Read(settings, env, config.File{Path: ".claude/settings.json"})
	if err != nil {
		return nil, err
	}
	hooks, err := layers.Hooks(hookRules())
	return hooks, cmp.Or(
		config.CheckAnthropicEffort(settings),
		config.CheckTools(settings, looksLikeTool, func(server string) string { return "mcp__" + server },
			"use Claude Code's names, such as Bash, Read, Edit or mcp__SERVER__TOOL"),
		layers.Forbid(owned()...), checkShapes(layers), err, checkHooks(layers, hooks, settings.Bare),
	)
}

// looksLikeTool goes by spelling, since the set of tools changes with the version and the model.
func looksLikeTool(name string) bool {
	return strings.HasPrefix(name, "mcp__") || name != "" && 'A' <= name[0] && name[0] <= 'Z'
}

// checkShapes looks at the commonest settings, because one bad value drops a whole file without a word.
func checkShapes(layers config.Layers) error {
	for _, layer := range layers {
		var shape struct {
			Env         config.Object `json:"env"`
			OutputStyle string        `json:"outputStyle"`
			Permissions struct {
				Allow       []string `json:"allow"`
				Deny        []string `json:"deny"`
				Ask         []string `json:"ask"`
				Directories []string `json:"additionalDirectories"`
			} `json:"permissions"`
			DisableAllHooks bool `json:"disableAllHooks"`
			AlwaysThinking  bool `json:"alwaysThinkingEnabled"`
		}
		if err := json.Unmarshal(config.Encode(layer.Object), &shape); err != nil {
			return layer.Refuse("has a value of the wrong type, so Claude Code would ignore all of it: "+err.Error(), "correct that value")
		}
	}
	return nil
}

func checkHooks(layers config.Layers, hooks config.Hooks, bare bool) error {
	switch {
	case len(hooks) == 0:
		return nil
	case bare:
		return &agent.SettingError{Key: "bare", Cause: "a bare Claude Code runs no hooks", Fix: "remove `bare` or the hooks"}
	case layers.Merged()["disableAllHooks"].Kind() == 't':
		return &agent.SettingError{Key: "settings", Cause: "disableAllHooks turns this arm's hooks off", Fix: "remove it or the hooks"}
	}
	return nil
}
