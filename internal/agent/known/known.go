// Package known lists the agents.
package known

import (
	"paircheck/internal/agent"
	"paircheck/internal/agent/builtin"
	"paircheck/internal/agent/claude"
	"paircheck/internal/agent/codex"
	"paircheck/internal/agent/command"
	"paircheck/internal/agent/gemini"
	"paircheck/internal/agent/opencode"
)

// All returns the agents, in the order in which `init` looks for them.
func All() []agent.Adapter {
	return []agent.Adapter{claude.Adapter{}, codex.Adapter{}, gemini.Adapter{}, opencode.Adapter{}, builtin.Adapter{}, command.Adapter{}}
}

func Names() []string {
	var names []string
	for _, adapter := range All() {
		names = append(names, adapter.Traits().Name)
	}
	return names
}

func Find(name string) (agent.Adapter, bool) {
	for _, adapter := range All() {
		if adapter.Traits().Name == name {
			return adapter, true
		}
	}
	return nil, false
}
