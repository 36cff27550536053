package known_test

import (
	"testing"

	"paircheck/internal/agent"
	"paircheck/internal/agent/known"
	"paircheck/internal/base/label"
	"paircheck/internal/evidence/price"
)

func TestProposedModelsAreCurrentAndPriced(t *testing.T) {
	list := price.BuiltinList()
	for _, adapter := range known.All() {
		traits := adapter.Traits()
		if traits.Executable == "" && !traits.Self {
			continue
		}
		name := label.Of(traits.StarterModel)
		if day, retires := list.Retired[name]; retires || !list.Models.Has(name) {
			t.Errorf("%s proposes %s, which has no price or retires on %s", traits.Name, name, day)
		}
		settings := agent.Settings{API: traits.APIs[0], Model: traits.StarterModel}
		if _, err := adapter.Launch(settings, agent.Env{HomeFile: func(string) []byte { return nil }}); err != nil {
			t.Errorf("%s refuses its own %s: %v", traits.Name, name, err)
		}
	}
}
