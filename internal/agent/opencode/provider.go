package opencode

import (
	"fmt"

	"paircheck/internal/agent"
	"paircheck/internal/agent/config"
	"paircheck/internal/base/lazy"
	"paircheck/internal/evidence/model"
)

// openAIModel matches the models that OpenAI hosts. They get Responses; any other gets Chat
// Completions, which is what most other servers speak.
var openAIModel = lazy.Regexp(`^(gpt-|o)\d`)

// provider is how OpenCode reaches one API.
type provider struct {
	id, sdk, version string
	// variant holds the options that put the arm's effort on the wire in the same word.
	variant config.Object
}

func providerFor(settings agent.Settings) (provider, error) {
	variant := config.Object{}
	switch {
	case settings.API == model.Gemini:
		return provider{"google", "@ai-sdk/google", "/v1beta", variant}, setThinking(variant, settings)
	case settings.API == model.OpenAI && openAIModel().MatchString(settings.Model):
		config.Set(variant, settings.Effort, "reasoningEffort")
		// The SDK drops the effort of a model that it does not know.
		config.Set(variant, true, "forceReasoning")
		return provider{"openai", "@ai-sdk/openai", "/v1", variant}, config.CheckOpenAIEffort(settings)
	case settings.API == model.OpenAI:
		config.Set(variant, settings.Effort, "reasoningEffort")
		return provider{"paircheck", "@ai-sdk/openai-compatible", "/v1", variant}, config.CheckOpenAIEffort(settings)
	default:
		config.Set(variant, settings.Effort, "effort")
		return provider{"anthropic", "@ai-sdk/anthropic", "/v1", variant}, config.CheckAnthropicEffort(settings)
	}
}

func setThinking(variant config.Object, settings agent.Settings) error {
	tokens, isBudget := config.ThinkingBudget(settings.Effort)
	switch {
	case !isBudget:
		config.Set(variant, settings.Effort, "thinkingConfig", "thinkingLevel")
	case config.TakesOnlyBudget(settings.Model):
		config.Set(variant, tokens, "thinkingConfig", "thinkingBudget")
	default:
		return &agent.SettingError{
			Key: "effort", Cause: fmt.Sprintf("OpenCode gives %q a thinking level, which rules out a budget", settings.Model),
			Fix: "use a level, such as `effort: high`",
		}
	}
	return config.CheckGeminiEffort(settings)
}
