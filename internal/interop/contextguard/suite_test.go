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

func TestSyntaxErrorsNameThePlaceAndTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"[\n{\"name\": \"é\"}\n{}]":             ":3: not valid JSON at column 1: invalid character '{' after array element",
		"[\r\n{\"name\": \"é\",}]":              ":2: not valid JSON at column 13: nothing follows this comma",
		"[{},\n]":                               ":1: not valid JSON at column 4: nothing follows this comma",
		"[1,\n\n  // marked\n]":                 ":3: not valid JSON at column 3: invalid character '/'",
		`[{"name": "C:\Users"}]`:                ":1: not valid JSON at column 14: invalid escape sequence",
		`[{"marked": 1, "marked": 2}]`:          ":1: not valid JSON at column 16: this object repeats a key",
		"[\n{\"name\": \"v\"}\n\n":              ":2: not valid JSON at column 14: it ends before",
		"":                                      ":1: not valid JSON at column 1: it ends before",
		"[]\n[]":                                ":2: not valid JSON at column 1: invalid character '[' after top-level value",
		"[\n{},\n\"marked\",\n{}\n]":            ":3: variants file must be a JSON list of objects",
		"{\n\"marked\": []\n}":                  ":1: variants file must be a JSON list of objects",
		strings.Repeat(" ", maxJSONBytes) + "1": ": cannot read the variants file: it is larger than the limit of 16 MiB",
	} {
		_, err := load(write(t, map[string]string{"tasks.json": "[]", "variants.json": text}))
		if err == nil || !strings.Contains(err.Error(), "variants.json"+want) || strings.Contains(err.Error(), "marked") {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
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
		{"baseline.json", `"terse"`, `'terse'`, "line 1, column 17: invalid character"},
		{"baseline.json", "{", "{" + strings.Repeat(" ", maxJSONBytes), "larger than the limit"},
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
