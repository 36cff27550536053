package starter

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"

	"paircheck/internal/agent/known"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/study"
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

func TestAMinedStudyGeneralisesOnceItCan(t *testing.T) {
	adapter, _ := known.Find("builtin")
	for units, want := range map[int]manifest.Scope{45: manifest.ScopeSuite, 46: manifest.ScopeTasks} {
		folder := t.TempDir()
		var files []file
		for task := range 50 {
			files = append(files, file{fmt.Sprint(task, "/prompt.md"), []byte("Do it.")}, file{fmt.Sprint(task, "/check"), []byte("#!/bin/sh")},
				file{fmt.Sprint(task, "/task.yaml"), fmt.Append(nil, "unit: u", task%units)})
		}
		if err := errors.Join(writeAll(folder, files), WriteMinedStudy(folder, Choices{Traits: adapter.Traits(), Study: "s"}, Instructions{})); err != nil {
			t.Fatal(err)
		}
		written, err := study.Load(folder)
		if err != nil {
			t.Fatal(err)
		}
		if written.Analysis.Scope != want {
			t.Errorf("%d units have the scope %s", units, written.Analysis.Scope)
		}
	}
}
