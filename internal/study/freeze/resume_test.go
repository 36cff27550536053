package freeze

import (
	"testing"

	"paircheck/internal/agent"
	"paircheck/internal/base/label"
)

// The first release froze these three things otherwise, and its runs must still resume.
func TestARunOfTheFirstReleaseIsUnchanged(t *testing.T) {
	files := map[string]string{
		"study.yaml": "name: trial\ndefaults: {agent: command, command: [sh], model: claude-sonnet-4-6}\n" +
			"arms: [{name: a, mounts: [extra], args: [extra, extra/AGENTS.md, --file=extra/AGENTS.md], expect: {tools_used: [Skill(review)]}}]\n",
	}
	first := mustFreeze(t, files, nil)
	m := first.Manifest
	m.Arms[0].Expect.Tools[0] = label.Of("Skill(review)")
	m.Arms[0].Defaults["SINCE_DROPPED"] = "1"
	for _, spec := range m.SpecsOf(0) {
		encoded, _ := first.Inputs.Read(spec.Recipe)
		recipe, _ := agent.DecodeRecipe(encoded)
		if recipe.Mounts.Arguments["extra"] == "" {
			t.Fatalf("a new run does not translate the folder: %v", recipe.Mounts)
		}
		delete(recipe.Mounts.Arguments, "extra")
		encoded, _ = recipe.Encode()
		spec.Recipe = first.Inputs.AddBytes(encoded)
	}
	if changes := mustFreeze(t, files, &m).Changes(m, first.Inputs); len(changes) > 0 {
		t.Errorf("changes: %v", changes)
	}
}
