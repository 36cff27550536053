package gemini

import (
	"cmp"
	"strings"

	"github.com/go-json-experiment/json"

	"paircheck/internal/agent"
	"paircheck/internal/agent/config"
)

const (
	settingsFile = ".gemini/settings.json"
	// attempts is a request and two retries.
	attempts = 3
)

func hookRules() config.HookRules {
	return config.HookRules{Events: strings.Fields(`BeforeTool AfterTool BeforeAgent AfterAgent BeforeModel BeforeToolSelection
		AfterModel SessionStart SessionEnd Notification PreCompress`)}
}

func owned(settings agent.Settings) []config.Owned {
	rules := []config.Owned{
		{Path: "model.name", Fix: config.UseModel},
		{Path: "modelConfigs.modelIdResolutions", Fix: config.UseModel},
		{Path: "model.maxSessionTurns", Fix: "use the arm's `max_turns`"},
		{Path: "security.auth", Fix: config.UseProvider},
		{Path: "output.format", Fix: config.Remove},
		{Path: "tools.sandbox", Fix: "remove it; paircheck's sandbox takes the place of Gemini CLI's"},
	}
	if settings.AllowedTools != nil {
		rules = append(rules, config.Owned{Path: "tools.core", Fix: "keep either it or `allowed_tools`"})
	}
	return rules
}

// settingsJSON returns the arm's settings with paircheck's over them, and its hooks wrapped.
// It returns the hooks as agent.Launch has them too.
func settingsJSON(settings agent.Settings, env agent.Env) (file []byte, texts map[string][]string, _ error) {
	layers, err := config.Read(settings, env, config.File{Path: settingsFile})
	if err != nil {
		return nil, nil, err
	}
	hooks, err := layers.Hooks(hookRules())
	merged := layers.Merged()
	if err := cmp.Or(err, layers.Forbid(owned(settings)...), addEffort(merged, settings), excludeWeb(merged, settings)); err != nil {
		return nil, nil, err
	}
	if len(hooks) > 0 && merged.Member("hooksConfig")["enabled"].Kind() == 'f' {
		return nil, nil, &agent.SettingError{Key: "settings", Cause: "hooksConfig.enabled turns this arm's hooks off", Fix: "remove it or the hooks"}
	}
	texts = hooks.Counted(Adapter{}.Traits(), settings, env)
	hooks.TryWorkspace(hookRules(), env, config.File{Path: settingsFile})
	if len(hooks) > 0 {
		hooks.Wrap("gemini", env)
		config.Set(merged, hooks, "hooks")
	}
	for name, server := range settings.MCP {
		config.Set(merged, server, "mcpServers", name)
	}
	if settings.MaxTurns > 0 {
		config.Set(merged, settings.MaxTurns, "model", "maxSessionTurns")
	}
	if settings.AllowedTools != nil {
		config.Set(merged, settings.AllowedTools, "tools", "core")
	}
	addOwnSettings(merged)
	return config.Encode(merged), texts, nil
}

// excludeWeb keeps what the arm excludes itself.
func excludeWeb(merged config.Object, settings agent.Settings) error {
	if !settings.NoWebSearch {
		return nil
	}
	var excluded []string
	if text := merged.Member("tools")["exclude"]; text != nil && json.Unmarshal(text, &excluded) != nil {
		return &agent.SettingError{Key: "settings", Cause: "tools.exclude is not a list of names", Fix: "correct it"}
	}
	config.Set(merged, append(excluded, "google_web_search", "web_fetch"), "tools", "exclude")
	return nil
}

func addOwnSettings(merged config.Object) {
	config.Set(merged, "gemini-api-key", "security", "auth", "selectedType")
	config.Set(merged, false, "privacy", "usageStatisticsEnabled")
	config.Set(merged, false, "telemetry", "enabled")
	config.Set(merged, false, "general", "enableAutoUpdate")
	config.Set(merged, false, "general", "enableAutoUpdateNotification")
	if merged.Member("general")["maxAttempts"] == nil {
		config.Set(merged, attempts, "general", "maxAttempts")
	}
}

// thinking sends the unused member as null, to clear the model's default: a request may not have both.
type thinking struct {
	Budget *int    `json:"thinkingBudget"`
	Level  *string `json:"thinkingLevel"`
}

// addEffort puts its override after the arm's own, so that it wins.
func addEffort(merged config.Object, settings agent.Settings) error {
	if settings.Effort == "" {
		return nil
	}
	var overrides []config.Object
	if text := merged.Member("modelConfigs")["customOverrides"]; text != nil && json.Unmarshal(text, &overrides) != nil {
		return &agent.SettingError{Key: "settings", Cause: "modelConfigs.customOverrides is not a list of objects", Fix: "correct it"}
	}
	effort := thinking{Level: new(strings.ToUpper(settings.Effort))}
	if tokens, ok := config.ThinkingBudget(settings.Effort); ok {
		effort = thinking{Budget: &tokens}
	}
	override := config.Object{}
	config.Set(override, settings.Model, "match", "model")
	config.Set(override, effort, "modelConfig", "generateContentConfig", "thinkingConfig")
	config.Set(merged, append(overrides, override), "modelConfigs", "customOverrides")
	return nil
}
