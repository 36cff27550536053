package contextguard

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func write(t *testing.T, files map[string]string) (folder string) {
	t.Helper()
	folder = t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

func load(folder string) (Suite, error) {
	return LoadSuite(filepath.Join(folder, "tasks.json"), filepath.Join(folder, "variants.json"))
}

func TestBadTasks(t *testing.T) {
	for members, want := range map[string]string{
		`"max_turns": 0`:                                   "max_turns must be a positive integer",
		`"max_turns": 2.5`:                                 "max_turns must be a positive integer",
		`"max_budget_usd": "nan"`:                          "max_budget_usd must be finite",
		`"max_budget_usd": -1`:                             "max_budget_usd must be finite",
		`"output_format": "text"`:                          "output_format must be",
		`"allowed_tools": null`:                            "allowed_tools must be a JSON list",
		`"variant_prompts": {}`:                            "variant_prompts is not supported",
		`"variant_prompt_files": {"w": "a"}`:               "unknown variant(s): w",
		`"variant_prompt_files": {"v": "../a"}`:            "must be relative",
		`"fixture_tree": "a"`:                              "requires success_checker",
		`"fixture_tree": "a", "success_checker": "a/c.py"`: "outside fixture_tree",
		`"effort": "low"}, {"id": "marked", "prompt": "q"`: "id is used twice",
	} {
		for _, profile := range []string{"", `"evaluation_profile": "` + ImageProfile + `",`} {
			_, err := load(write(t, map[string]string{"tasks.json": `[{"id": "marked", "prompt": "p",` + profile + members + `}]`, "variants.json": `[{"name": "v"}]`}))
			switch {
			case err == nil, profile == "" && !strings.Contains(err.Error(), want):
				t.Errorf("%s: got %v, want %q", members, err, want)
			case profile != "" && strings.Contains(err.Error(), "marked"):
				t.Errorf("%s: a profiled task is echoed: %v", members, err)
			}
		}
	}
}

func TestPromptFileFollowsNoLink(t *testing.T) {
	folder := write(t, map[string]string{"real.md": "text\r\n"})
	if err := os.Symlink("real.md", filepath.Join(folder, "link.md")); err != nil {
		t.Fatal(err)
	}
	task := Task{Folder: folder, PromptFiles: map[string]string{"real": "real.md", "link": "link.md"}}
	if text, err := task.PromptFor("real"); text != "text\r\n" {
		t.Errorf("got %q, %v", text, err)
	}
	if _, err := task.PromptFor("link"); err == nil {
		t.Error("a link was followed")
	}
}

func measured(name, bindings string) string {
	return fmt.Sprintf(`{"name": %[1]q, "measurement": {"schema_version": %[2]q, "settings_file": "%[1]s.json", "setting_sources": ["project"],
		"environment": {"allow": ["PATH"], "overrides": {}}, "workspace": {"mode": "isolated"}, "session": {"mode": "isolated", "persistence": "disabled"},
		"hook_events": {"enabled": true, "registered_bindings": [%[3]s], "required_event_classes": []}, "artifact_root": "out",
		"cli_capabilities": ["--settings", "--setting-sources", "--include-hook-events", "--no-session-persistence", "stream-json"],
		"identity": {"candidate_hash": %[4]q, "repetition": 0, "arm": %[1]q, "attempt": 0, "namespace": "n"}}}`, name, MeasurementSchema, bindings, strings.Repeat("a", 64))
}

func TestMeasurementPair(t *testing.T) {
	for _, c := range []struct{ file, from, to, want string }{
		{},
		{"treatment.json", `"terse"`, `"long"`, "differ outside registered hooks"},
		{"treatment.json", `"trim"`, `"other"`, "differ outside registered hooks"},
		{"variants.json", `"namespace": "n"`, `"namespace": "m"`, "differs beyond arm/hooks"},
		{"variants.json", `"PATH"`, `"MY_TOKEN"`, "unsafe environment name"},
		{"variants.json", `"artifact_root"`, `"artifacts"`, "exactly the keys"},
		{"variants.json", `"required_event_classes": []`, `"required_event_classes": ["Stop"]`, "ordered subset"},
		{"variants.json", `"measurement"`, `"extra_args": ["--bare"], "measurement"`, "runner-controlled"},
		{"variants.json", `"baseline.json"`, `"../baseline.json"`, "settings_file cannot be used"},
	} {
		files := map[string]string{
			"tasks.json": "[]", "baseline.json": `{"outputStyle": "terse"}`,
			"treatment.json": `{"outputStyle":"terse", "hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "trim"}]}]}}`,
			"variants.json":  "[" + measured("baseline", "") + "," + measured("treatment", `{"hook_event": "PreToolUse", "configured_command": "trim"}`) + "]",
		}
		if c.file != "" {
			files[c.file] = strings.Replace(files[c.file], c.from, c.to, 1)
		}
		if _, err := load(write(t, files)); (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.to, err, c.want)
		}
	}
}
