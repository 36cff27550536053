package opencode

import (
	"cmp"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"paircheck/internal/agent"
	"paircheck/internal/agent/config"
)

type mcpServer struct {
	Type    string            `json:"type"`
	Command []string          `json:"command,omitempty"`
	Env     map[string]string `json:"environment,omitempty"`
	URL     string            `json:"url,omitzero"`
	Headers map[string]string `json:"headers,omitempty"`
}

func ownConfig(settings agent.Settings, env agent.Env, provider provider) []byte {
	own := config.Object{}
	config.Set(own, false, "autoupdate")
	config.Set(own, "disabled", "share")
	config.Set(own, []string{provider.id}, "enabled_providers")
	config.Set(own, provider.sdk, "provider", provider.id, "npm")
	config.Set(own, map[string]string{"baseURL": env.Meter + provider.version, "apiKey": "{env:" + keyEnv + "}"},
		"provider", provider.id, "options")
	// An entry adds a model that the catalogue lacks, and leaves one that it has as it is.
	model := config.Object{}
	if settings.Effort != "" {
		config.Set(model, provider.variant, "variants", settings.Effort)
	}
	config.Set(own, model, "provider", provider.id, "models", settings.Model)
	for name, server := range settings.MCP {
		entry := mcpServer{Type: "remote", URL: server.URL, Headers: server.Headers}
		if server.URL == "" {
			entry = mcpServer{Type: "local", Command: append([]string{server.Command}, server.Args...), Env: server.Env}
		}
		config.Set(own, entry, "mcp", name)
	}
	if len(settings.Plugins) > 0 {
		var plugins []string
		for _, plugin := range settings.Plugins {
			plugins = append(plugins, (&url.URL{Scheme: "file", Path: path.Join(env.Home, addons.PluginPath(plugin))}).String())
		}
		config.Set(own, plugins, "plugin")
	}
	if settings.AllowedTools != nil {
		// In OpenCode the last matching rule wins, and * is encoded first. The other two keys are permissions, not tools.
		permission := map[string]string{"*": "deny", "external_directory": "allow", "doom_loop": "allow"}
		for _, name := range settings.AllowedTools {
			permission[name] = "allow"
		}
		config.Set(own, permission, "permission")
	}
	if settings.NoWebSearch {
		config.Set(own, "deny", "permission", "websearch")
		config.Set(own, "deny", "permission", "webfetch")
	}
	return config.Encode(own)
}

func owned(settings agent.Settings) []config.Owned {
	const advisory = "use `limits.requests`; OpenCode only asks the model to stop"
	rules := []config.Owned{
		{Path: "model", Fix: config.UseModel},
		{Path: "agent.build.model", Fix: config.UseModel},
		{Path: "provider.*.models.*.id", Fix: config.UseModel},
		{Path: "agent.build.variant", Fix: config.UseEffort},
		{Path: "enabled_providers", Fix: config.UseProvider},
		{Path: "disabled_providers", Fix: config.UseProvider},
		{Path: "provider.*.npm", Fix: config.UseProvider},
		{Path: "provider.*.api", Fix: config.UseProvider},
		{Path: "provider.*.options.baseURL", Fix: config.UseProvider},
		{Path: "provider.*.options.apiKey", Fix: config.UseProvider},
		{Path: "provider.*.models.*.provider", Fix: config.UseProvider},
		{Path: "agent.build.steps", Fix: advisory},
		{Path: "agent.build.maxSteps", Fix: advisory},
		{Path: "hooks", Fix: "OpenCode has plugins instead; put one in the arm's `files`"},
	}
	if settings.AllowedTools != nil {
		for _, path := range []string{"permission", "tools", "agent.build.permission", "agent.build.tools"} {
			rules = append(rules, config.Owned{Path: path, Fix: "keep either it or `allowed_tools`"})
		}
	}
	return rules
}

func check(settings agent.Settings, env agent.Env) error {
	if settings.MaxTurns > 0 {
		return &agent.SettingError{Key: "max_turns", Cause: "OpenCode does not enforce a turn limit", Fix: "use `limits.requests`"}
	}
	layers, err := config.Read(settings, env, config.File{Path: ".config/opencode/opencode.json"})
	return cmp.Or(err, layers.Forbid(owned(settings)...), checkTools(settings))
}

func checkTools(settings agent.Settings) error {
	for _, rule := range settings.AllowedTools {
		if strings.Contains(rule, "(") {
			return &agent.SettingError{
				Key: "allowed_tools", Cause: fmt.Sprintf("OpenCode takes whole tools here, not %q", rule),
				Fix: "use `permission` in `settings` instead",
			}
		}
	}
	names := strings.Fields("bash read edit glob grep task todowrite webfetch websearch skill lsp")
	return config.CheckTools(settings, func(name string) bool { return slices.Contains(names, name) },
		func(server string) string { return server + "_" },
		"use SERVER_TOOL for a server in `mcp`, or one of "+strings.Join(names, ", ")+"; edit covers write and apply_patch")
}
