package contextguard

import (
	"maps"
	"slices"

	"paircheck/internal/agent"
	"paircheck/internal/agent/claude"
	"paircheck/internal/base/problem"
	"paircheck/internal/study"
)

// setDefaults finds the provider and the credential in Claude Code's order of precedence.
func (t *Translation) setDefaults() error {
	getenv, traits := t.options.Getenv, claude.Adapter{}.Traits()
	t.Defaults = study.ArmForm{Agent: traits.Name, Bin: t.options.Bin, OwnPermissions: true, Provider: study.ProviderForm{BaseURL: getenv("ANTHROPIC_BASE_URL")}}
	for _, choice := range [][2]string{{traits.BearerEnv, "bearer"}, {"ANTHROPIC_API_KEY", ""}, {traits.LoginEnv, "login"}} {
		if getenv(choice[0]) != "" {
			t.Defaults.Provider.KeyEnv, t.Defaults.Auth = choice[0], choice[1]
			break
		}
	}
	for _, name := range []string{"CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY"} {
		if !slices.Contains([]string{"", "0", "false"}, getenv(name)) {
			return problem.New(name+" is set, and the meter speaks only Anthropic's API", "unset it, and set a key, with ANTHROPIC_BASE_URL for a gateway")
		}
	}
	return nil
}

// setEnv passes on what a measurement variant declares, or else what decides the meaning of a model's alias.
func (t *Translation) setEnv(arm *study.ArmForm, m *Measurement) {
	allowed := []string{"ANTHROPIC_DEFAULT_SONNET_MODEL", "ANTHROPIC_DEFAULT_OPUS_MODEL", "ANTHROPIC_DEFAULT_HAIKU_MODEL"}
	if m != nil {
		allowed = m.EnvAllow
	}
	for _, name := range allowed {
		// The sandbox builds its own PATH from the user's.
		if value := t.options.Getenv(name); value != "" && name != "PATH" {
			arm.Env[name] = value
		}
	}
	if m != nil {
		maps.Copy(arm.Env, m.EnvOverrides)
	}
	launch, _ := claude.Adapter{}.Launch(agent.Settings{}, agent.Env{HomeFile: func(string) []byte { return nil }}) // nothing is set that it could refuse
	for name := range launch.Env {
		delete(arm.Env, name)
	}
}
