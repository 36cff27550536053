package starter

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"paircheck/internal/agent/known"
)

func TestInstructionsAmong(t *testing.T) {
	for _, c := range []struct {
		agent string
		files map[string]string
		// want is what is read, all paths, and those that both arms get.
		want string
	}{
		{"claude", map[string]string{"AGENTS.md": "a"}, "[AGENTS.md] [**/AGENTS.md] []"},
		{"gemini", map[string]string{"AGENTS.md": "a"}, "[] [**/AGENTS.md] []"},
		{"codex", map[string]string{"AGENTS.md": "\n", "lib/AGENTS.md": "a"}, "[] [**/AGENTS.md] []"},
		{"claude", map[string]string{".claude/rules/go/a.md": "a", ".claude/settings.json": "{}"}, "[.claude/rules/go/a.md] [**/.claude/rules] []"},
		{"codex", map[string]string{"AGENTS.md": ".rules", ".rules": "a"}, "[AGENTS.md] [**/AGENTS.md .rules] []"},
		{
			"claude", map[string]string{"CLAUDE.md": "@d/[a].md @main.go @gone.md", "d/[a].md": "@../README.md @../CLAUDE.md", "README.md": "", "main.go": ""},
			`[CLAUDE.md] [**/CLAUDE.md d/\[a].md README.md] [README.md]`,
		},
	} {
		adapter, _ := known.Find(c.agent)
		found, err := instructionsAmong(slices.Sorted(maps.Keys(c.files)), adapter.Traits(), func(name string) ([]byte, error) { return []byte(c.files[name]), nil })
		if got := fmt.Sprint(found.Read, found.Paths(), found.Shared()); err != nil || got != c.want {
			t.Errorf("%s in %v: got %s (%v), want %s", c.agent, c.files, got, err, c.want)
		}
	}
}
