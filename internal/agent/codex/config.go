package codex

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/pelletier/go-toml/v2"
	"github.com/tidwall/gjson"

	"paircheck/internal/agent"
	"paircheck/internal/agent/config"
)

const (
	configFile = ".codex/config.toml"
	hooksFile  = ".codex/hooks.json"
	providerID = "paircheck"
	retries    = 2
)

func hookRules() config.HookRules {
	return config.HookRules{Events: strings.Fields(`PreToolUse PermissionRequest PostToolUse PreCompact PostCompact SessionStart
		SessionEnd UserPromptSubmit SubagentStart SubagentStop Stop Interrupt PreModelRequest`)}
}

func owned() []config.Owned {
	return []config.Owned{
		{Path: "model", Fix: config.UseModel},
		{Path: "model_reasoning_effort", Fix: config.UseEffort},
		{Path: "model_provider", Fix: config.UseProvider},
		{Path: "model_providers", Fix: config.UseProvider},
		{Path: "openai_base_url", Fix: config.UseProvider},
		{Path: "forced_login_method", Fix: config.UseProvider},
		{Path: "profile", Fix: "put the profile's values in `settings`"},
		{Path: "sandbox_mode", Fix: "remove it; paircheck's sandbox takes the place of Codex's"},
		{Path: "approval_policy", Fix: "remove it; nobody is there to approve"},
	}
}

type provider struct {
	Name           string `json:"name"`
	BaseURL        string `json:"base_url"`
	EnvKey         string `json:"env_key"`
	WireAPI        string `json:"wire_api"`
	RequestRetries int    `json:"request_max_retries"`
	StreamRetries  int    `json:"stream_max_retries"`
}

type mcpServer struct {
	Command string            `json:"command,omitzero"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	URL     string            `json:"url,omitzero"`
	Headers map[string]string `json:"http_headers,omitempty"`
	// Required makes Codex wait for the server, and fail if it does not start.
	Required bool `json:"required"`
}

// homeFiles returns the arm's configuration with paircheck's over it, and all its hooks, wrapped, in one file.
// It returns the hooks as agent.Launch has them too.
func homeFiles(settings agent.Settings, env agent.Env) (files map[string][]byte, texts map[string][]string, _ error) {
	layers, err := config.Read(settings, env, config.File{Path: configFile, ToJSON: tomlToJSON})
	if err != nil {
		return nil, nil, err
	}
	hookFiles, err := config.Read(agent.Settings{}, env, config.File{Path: hooksFile})
	if err != nil {
		return nil, nil, err
	}
	hooks, err := slices.Concat(hookFiles, layers).Hooks(hookRules())
	if err := cmp.Or(err, layers.Forbid(owned()...)); err != nil {
		return nil, nil, err
	}
	merged := layers.Merged()
	delete(merged, "hooks")
	if len(hooks) > 0 && merged.Member("features")["hooks"].Kind() == 'f' {
		return nil, nil, &agent.SettingError{Key: "settings", Cause: "features.hooks turns this arm's hooks off", Fix: "remove it or the hooks"}
	}
	if err := addServers(merged, settings.MCP); err != nil {
		return nil, nil, err
	}
	addOwnSettings(merged, settings, env)
	text, err := jsonToTOML(config.Encode(merged))
	if err != nil {
		return nil, nil, &agent.SettingError{Key: "settings", Cause: "`settings` cannot be written as TOML: " + err.Error(), Fix: "correct that value"}
	}
	files, texts = map[string][]byte{configFile: text}, hooks.Counted(Adapter{}.Traits(), settings, env)
	hooks.TryWorkspace(hookRules(), env, config.File{Path: hooksFile}, config.File{Path: configFile, ToJSON: tomlToJSON})
	if len(hooks) > 0 {
		hooks.Wrap("codex", env)
		files[hooksFile] = config.Encode(map[string]config.Hooks{"hooks": hooks})
	}
	return files, texts, nil
}

// addOwnSettings names a provider of its own, since the built-in one first tries a WebSocket that cannot be metered.
func addOwnSettings(merged config.Object, settings agent.Settings, env agent.Env) {
	name := providerID
	if env.Provider == "api.openai.com" {
		name = "OpenAI" // by which Codex knows to have the provider compact a conversation
	}
	config.Set(merged, providerID, "model_provider")
	config.Set(merged, provider{
		Name: name, BaseURL: env.Meter + "/v1", EnvKey: keyEnv, WireAPI: "responses",
		RequestRetries: retries, StreamRetries: retries,
	}, "model_providers", providerID)
	config.Set(merged, false, "check_for_update_on_startup")
	config.Set(merged, false, "analytics", "enabled")
	config.Set(merged, false, "feedback", "enabled")
	config.Set(merged, false, "features", "unbounded_connection_retries")
	for _, plugin := range settings.Plugins {
		config.Set(merged, true, "plugins", plugin+"@"+providerID, "enabled")
	}
	if settings.Effort != "" {
		config.Set(merged, settings.Effort, "model_reasoning_effort")
	}
}

func addServers(merged config.Object, servers map[string]agent.MCPServer) error {
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		server := servers[name]
		if server.Type == "sse" {
			return &agent.SettingError{Key: "mcp", Cause: fmt.Sprintf("Codex cannot reach %q over SSE", name), Fix: "use `type: http` or a command"}
		}
		config.Set(merged, mcpServer{
			Command: server.Command, Args: server.Args, Env: server.Env, URL: server.URL, Headers: server.Headers, Required: true,
		}, "mcp_servers", name)
	}
	return nil
}

// checkOverrides holds each -c KEY=VALUE to the rules for `settings`.
func checkOverrides(args []string) error {
	rules := append(owned(), config.Owned{Path: "hooks", Fix: "put hooks in `settings`, where their runs are counted"})
	for i, arg := range args {
		override, found := strings.CutPrefix(arg, "--config")
		if !found {
			override, found = strings.CutPrefix(arg, "-c")
		}
		if !found {
			continue
		}
		if override == "" && i+1 < len(args) {
			override = args[i+1]
		}
		key, _, _ := strings.Cut(strings.TrimPrefix(override, "="), "=")
		table, _, _ := strings.Cut(key, ".")
		layer := config.Layer{Key: "args", Name: "args", Object: config.Object{strings.Trim(table, ` "'`): nil}}
		if err := (config.Layers{layer}).Forbid(rules...); err != nil {
			return err
		}
	}
	return nil
}

func tomlToJSON(text []byte) ([]byte, error) {
	var table map[string]any
	if err := toml.Unmarshal(text, &table); err != nil {
		return nil, err
	}
	return json.Marshal(table, json.Deterministic(true))
}

func jsonToTOML(text []byte) ([]byte, error) {
	table, err := tomlValue(gjson.ParseBytes(text))
	if err != nil {
		return nil, err
	}
	return toml.Marshal(table)
}

// tomlValue keeps whole numbers whole: Codex refuses 2.0 where it wants 2.
func tomlValue(value gjson.Result) (any, error) {
	var err error
	switch {
	case value.IsObject():
		table := map[string]any{}
		for name, member := range value.Map() {
			table[name], err = tomlValue(member)
			if err != nil {
				return nil, err
			}
		}
		return table, nil
	case value.IsArray():
		items := value.Array()
		list := make([]any, len(items))
		for i, item := range items {
			list[i], err = tomlValue(item)
			if err != nil {
				return nil, err
			}
		}
		return list, nil
	case value.Type == gjson.Null:
		return nil, errors.New("TOML has no null")
	}
	if whole, err := strconv.ParseInt(value.Raw, 10, 64); err == nil {
		return whole, nil
	}
	return value.Value(), nil
}
