package config

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"paircheck/internal/agent"
)

// CheckShortFlags refuses an owned short flag that is joined to its value or to other flags, as in -mfoo.
func CheckShortFlags(args, owned []string) error {
	for _, arg := range args {
		if len(arg) > 2 && arg[2] != '=' && slices.Contains(owned, arg[:2]) {
			return &agent.SettingError{
				Key: "args", Cause: fmt.Sprintf("args cannot hold %q: paircheck sets %s itself", arg, arg[:2]), Fix: Remove,
			}
		}
	}
	return nil
}

func checkEffort(effort string, levels ...string) error {
	if effort == "" || slices.Contains(levels, effort) {
		return nil
	}
	return &agent.SettingError{
		Key: "effort", Cause: fmt.Sprintf("%q is not an effort that this agent sends", effort),
		Fix: "use one of " + strings.Join(levels, ", "),
	}
}

// CheckAnthropicEffort refuses an effort that the model does not take.
func CheckAnthropicEffort(settings agent.Settings) error {
	if settings.Effort != "" && (strings.Contains(settings.Model, "claude-haiku-4") || strings.Contains(settings.Model, "claude-3")) {
		return &agent.SettingError{Key: "effort", Cause: fmt.Sprintf("%q takes no effort", settings.Model), Fix: Remove}
	}
	return checkEffort(settings.Effort, "low", "medium", "high", "xhigh", "max")
}

// CheckOpenAIEffort refuses an effort that OpenAI's APIs do not have.
func CheckOpenAIEffort(settings agent.Settings) error {
	return checkEffort(settings.Effort, "none", "minimal", "low", "medium", "high", "xhigh", "max")
}

// ThinkingBudget reads a Gemini effort that is a number of tokens, in the one spelling that a request gives back.
func ThinkingBudget(effort string) (tokens int, ok bool) {
	tokens, err := strconv.Atoi(effort)
	return tokens, err == nil && tokens >= 0 && strconv.Itoa(tokens) == effort
}

// TakesOnlyBudget reports whether a Gemini model is from before thinking levels.
func TakesOnlyBudget(model string) bool { return strings.HasPrefix(model, "gemini-2") }

// CheckGeminiEffort refuses an effort that is neither a budget nor a level that the model takes.
func CheckGeminiEffort(settings agent.Settings) error {
	if _, ok := ThinkingBudget(settings.Effort); ok || settings.Effort == "" {
		return nil
	}
	if TakesOnlyBudget(settings.Model) {
		return &agent.SettingError{
			Key: "effort", Cause: fmt.Sprintf("%q takes a thinking budget, not %q", settings.Model, settings.Effort),
			Fix: "give a number of tokens, such as `effort: \"8192\"`",
		}
	}
	return checkEffort(settings.Effort, "minimal", "low", "medium", "high")
}

// CheckTools refuses a rule in allowed_tools that names no tool, and an MCP server that no rule allows.
// The names of a server's tools start with prefix(server).
func CheckTools(settings agent.Settings, known func(name string) bool, prefix func(server string) string, fix string) error {
	if settings.AllowedTools == nil {
		return nil
	}
	allowed := map[string]bool{}
	for _, rule := range settings.AllowedTools {
		name, _, _ := strings.Cut(rule, "(")
		found := known(name)
		for server := range settings.MCP {
			if strings.HasPrefix(name, prefix(server)) {
				found, allowed[server] = true, true
			}
		}
		if !found {
			return &agent.SettingError{Key: "allowed_tools", Cause: fmt.Sprintf("this agent has no tool called %q", name), Fix: fix}
		}
	}
	for _, server := range slices.Sorted(maps.Keys(settings.MCP)) {
		if !allowed[server] {
			return &agent.SettingError{
				Key: "allowed_tools", Cause: fmt.Sprintf("allowed_tools allows no tool of the MCP server %q", server),
				Fix: "add its tools, whose names start with " + prefix(server),
			}
		}
	}
	return nil
}
