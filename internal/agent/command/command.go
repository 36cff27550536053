// Package command runs any program as an agent.
package command

import (
	"slices"

	"paircheck/internal/agent"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/model"
)

// Adapter is `agent: command`.
type Adapter struct{}

func (Adapter) Traits() agent.Traits {
	return agent.Traits{Name: "command", APIs: []model.API{model.OpenAI, model.Anthropic}, Keys: []string{"command", "effort"}}
}

func (Adapter) Launch(settings agent.Settings, env agent.Env) (agent.Launch, error) {
	variables := Variables(env)
	variables["PAIRCHECK_MODEL"] = settings.Model
	if settings.Effort != "" {
		variables["PAIRCHECK_EFFORT"] = settings.Effort
	}
	return agent.Launch{Argv: slices.Concat(settings.Command, settings.Args), Env: variables}, nil
}

// Variables returns the variables by which the providers' own libraries find the meter.
func Variables(env agent.Env) map[string]string {
	return map[string]string{
		"ANTHROPIC_BASE_URL": env.Meter,
		"ANTHROPIC_API_KEY":  env.Key,
		"OPENAI_BASE_URL":    env.Meter + "/v1",
		"OPENAI_API_KEY":     env.Key,
	}
}

// Role goes by the model alone, since nothing else is known about the program.
func (Adapter) Role(_ agent.Settings, call agent.Call) event.Role {
	if call.OnArmModel {
		return event.Main
	}
	return event.Side
}

func (Adapter) Reader() agent.Reader { return agent.Opaque{} }
