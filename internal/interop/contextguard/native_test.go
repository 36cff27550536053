package contextguard

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"paircheck/internal/base/paths"
	"paircheck/internal/study"
)

func task(id, command string) Task {
	return Task{ID: id, Prompt: "work", Model: "sonnet", MaxTurns: 3, SuccessCommand: command, SuccessCwd: "."}
}

func loadSuite(t *testing.T, s Suite, root string, env map[string]string) *study.Study {
	t.Helper()
	translated, err := Translate(s, TranslateOptions{ProjectRoot: root, Getenv: func(name string) string { return env[name] }})
	if err != nil {
		t.Fatal(err)
	}
	folder := t.TempDir()
	if err := translated.Write(folder); err != nil {
		t.Fatal(err)
	}
	loaded, err := study.Load(folder)
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}

func TestTextSurvives(t *testing.T) {
	for _, text := range []string{"null", "~", "true", "1e3", "007", "0x1F", "a: b # c", "../up", ".hidden", `"it's" \n`, "[x]", "*a", "é 한글 😀", "two\nlines\n", " padded\t", "\u2028", "- x", "<<", "a\r\nb"} {
		name := strings.Join(strings.Fields(text), " ")
		variant := Variant{Name: name + "v", ExtraArgs: []string{"--append-system-prompt", text},
			Measurement: &Measurement{Settings: []byte("{}"), EnvOverrides: map[string]string{"TEXT": text, "DISABLE_TELEMETRY": "0"}}}
		loaded := loadSuite(t, Suite{Tasks: []Task{task(text, "true")}, Variants: []Variant{variant}}, t.TempDir(), nil)
		arm := loaded.Arms[0]
		if arm.Name != NativeName(variant.Name) || loaded.Tasks[0].Name != NativeName(text) || arm.Env["TEXT"] != text || !slices.Equal(arm.Settings.Args[1:], variant.ExtraArgs) {
			t.Errorf("%q became task %q, arm %q, env %q, args %q", text, loaded.Tasks[0].Name, arm.Name, arm.Env, arm.Settings.Args)
		}
	}
}

func TestCredentials(t *testing.T) {
	s := Suite{Tasks: []Task{task("t", "true")}, Variants: []Variant{{Name: "v"}}}
	env := map[string]string{"ANTHROPIC_BASE_URL": "https://gateway.invalid/v1"}
	for _, name := range []string{"CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"} {
		env[name] = "made-up"
		arm := loadSuite(t, s, t.TempDir(), env).Arms[0]
		if arm.Provider.KeyEnv != name || arm.Provider.BaseURL != "https://gateway.invalid" ||
			arm.Settings.Login != strings.Contains(name, "OAUTH") || arm.Settings.Bearer != (name == "ANTHROPIC_AUTH_TOKEN") {
			t.Errorf("with %s added: %+v, %+v", name, arm.Provider, arm.Settings)
		}
	}
}

func TestOwnedFlagsBecomeKeys(t *testing.T) {
	args := []string{`--settings={"model":"opus","outputStyle":"x"}`, "--mcp-config", `{"mcpServers":{"a":{"command":"a"}}}`, `{"mcpServers":{"b":{"command":"b"}}}`, "--bare", "--tools", "Read"}
	got := loadSuite(t, Suite{Tasks: []Task{task("t", "true")}, Variants: []Variant{{Name: "v", ExtraArgs: args}}}, t.TempDir(), nil).Arms[0].Settings
	if !got.Bare || len(got.MCP) != 2 || string(got.Config) != `{"outputStyle":"x"}` || !slices.Equal(got.Args, []string{"--tools", "Read"}) {
		t.Errorf("got %+v", got)
	}
}

func TestOnlyPathsAreMounted(t *testing.T) {
	root := paths.Real(t.TempDir())
	if err := (TranslatedFile{}).write(filepath.Join(root, "a.md")); err != nil {
		t.Fatal(err)
	}
	args := []string{"--plugin-dir=plugin", "--append-system-prompt", "a.md", "--system-prompt-file", "a.md"}
	got := loadSuite(t, Suite{Tasks: []Task{task("t", "true")}, Variants: []Variant{{Name: "v", ExtraArgs: args}}}, root, nil).Arms[0]
	want := []string{"--plugin-dir", root + "/plugin", "--append-system-prompt", "a.md", "--system-prompt-file", root + "/a.md"}
	if !slices.Equal(got.Settings.Args, want) || !slices.Equal(got.Mounts, []string{root + "/plugin", root + "/a.md"}) {
		t.Errorf("args %q, mounts %q", got.Settings.Args, got.Mounts)
	}
}

// An absolute path into the project must mean the attempt's copy, or every arm would be judged on the original.
func TestCheckJudgesTheCopy(t *testing.T) {
	root, elsewhere, workspace := t.TempDir(), t.TempDir(), t.TempDir()
	script := filepath.Join(elsewhere, "has.sh")
	if err := (TranslatedFile{[]byte("#!/bin/sh\ntest -e \"$1\"\n"), true}).write(script); err != nil {
		t.Fatal(err)
	}
	loaded := loadSuite(t, Suite{Tasks: []Task{task("t", script+" '"+root+"/a #b'")}, Variants: []Variant{{Name: "v"}}}, root, nil)
	os.Remove(script)
	for _, want := range []int{1, 0} {
		check := exec.Command(filepath.Join(loaded.Tasks[0].Dir, "check"))
		check.Dir = workspace
		if output, _ := check.CombinedOutput(); check.ProcessState.ExitCode() != want {
			t.Errorf("status %d, want %d: %s", check.ProcessState.ExitCode(), want, output)
		}
		if err := (TranslatedFile{}).write(filepath.Join(workspace, "a #b")); err != nil {
			t.Fatal(err)
		}
	}
}

func TestChecksThatCannotJudge(t *testing.T) {
	escaping := task("t", "true")
	escaping.SuccessCwd = ".."
	for want, bad := range map[string]Task{"no check": task("t", " "), "parse error": task("t", "test 'a"), "composition": task("t", "a && b"), "escapes": escaping, "not on PATH": task("t", "no-such-checker")} {
		_, err := Translate(Suite{Tasks: []Task{bad}}, TranslateOptions{ProjectRoot: t.TempDir(), Getenv: func(string) string { return "" }})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAddedFoldersAreShown(t *testing.T) {
	root, docs := paths.Real(t.TempDir()), paths.Real(t.TempDir())
	variant := Variant{Name: "v", ExtraArgs: []string{"--add-dir", docs, root + "/sub", "--tools", "Read"}}
	got := loadSuite(t, Suite{Tasks: []Task{task("t", "true")}, Variants: []Variant{variant}}, root, nil).Arms[0]
	if !slices.Equal(got.Settings.Args, []string{"--add-dir=" + docs, "--add-dir=sub", "--tools", "Read"}) || !slices.Equal(got.Mounts, []string{docs}) {
		t.Errorf("args %q, mounts %q", got.Settings.Args, got.Mounts)
	}
}

func TestPythonImportsTheCopy(t *testing.T) {
	root, venv, workspace := paths.Real(t.TempDir()), t.TempDir(), paths.Real(t.TempDir())
	if err := (TranslatedFile{Data: []byte("import x\n/elsewhere\n" + root + "/src\n")}).write(venv + "/lib/python3.12/site-packages/__editable__.x.pth"); err != nil {
		t.Fatal(err)
	}
	s := Suite{Tasks: []Task{task("t", "printenv PYTHONPATH")}, Variants: []Variant{{Name: "v"}}}
	check := exec.Command(filepath.Join(loadSuite(t, s, root, map[string]string{"PATH": venv + "/bin", "PYTHONPATH": "lib"}).Tasks[0].Dir, "check"))
	check.Dir = workspace
	if got, err := check.Output(); string(got) != workspace+"/lib:"+workspace+"/src\n" {
		t.Errorf("got %q, %v", got, err)
	}
}
