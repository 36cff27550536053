package study_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"paircheck/internal/base/money"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/study"
	"paircheck/test/testenv"
)

const header = "defaults: {agent: claude, model: claude-sonnet-4-6}\n"

// load reads a study beside one sound task. More files come as pairs of name and content.
func load(t *testing.T, text string, more ...string) (*study.Study, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	files := append([]string{"study.yaml", text, "tasks/one/prompt.md", "Do it.\n", "tasks/one/check", "#!/bin/sh\n"}, more...)
	for i := 0; i < len(files); i += 2 {
		testenv.WriteFiles(t, "", 0o755, map[string]string{files[i]: files[i+1]})
	}
	return study.Load(".")
}

func TestErrorsNameThePlaceAndTheFix(t *testing.T) {
	for _, c := range []struct {
		text string
		more []string
		want string
	}{
		{header + "arms: [{name: a}]\nrepetitons: 2\n", nil, "study.yaml:3: unknown key \"repetitons\"\n  did you mean \"repetitions\"?"},
		{header + "arms:\n- name: a\n- name: a\n", nil, "study.yaml:4: duplicate arm name \"a\"; it is also on line 3"},
		{header + "arms: [{name: a}]\nanalysis: {margin: 10}\n", nil, "study.yaml:3: margin must be a number from 0 to 0.2"},
		{header + "arms: [{name: a}]\nanalysis: {question: no-worse}\n", nil, "no_worse"},
		{header + "arms: [{name: a}]\nanalysis: {spend_margin: 0.1}\n", nil, "study.yaml:3: the question `saving` has no spend_margin"},
		{header + "arms: [{name: a}]\nanalysis: {method: 3}\n", nil, "from 1 to 2"},
		{header + "arms: [{name: a}]\nlimits: {timeout: 900}\n", nil, "timeout must be a time above zero, with its unit"},
		{header + "arms: [{name: a}]\nprices:\n  m: {input: 1, ouput: 2}\n", nil, "study.yaml:4: unknown key \"ouput\"\n  did you mean \"output\"?"},
		{header + "arms: [{name: a, args: [--model=x]}]\n", nil, "--model"},
		{header + "arms: [{name: a, env: {ANTHROPIC_BASE_URL: x}}]\n", nil, "env cannot set ANTHROPIC_BASE_URL"},
		{header + "arms: [{name: a, provider: {api: gemini}}]\n", nil, "does not speak the gemini API"},
		{header + "arms: [{name: a, provider: {base_url: 'http://u:p@host'}}]\n", nil, "cannot hold a password"},
		{header + "arms: [{name: a, remove: [../x]}]\n", nil, "not a path inside the workspace"},
		{header + "arms: [{name: a, agent: builtin, bare: true}]\n", nil, "the builtin agent has no `bare`"},
		{header + "arms: [{name: a, agent: builtin, auth: login}]\n", nil, "takes no login token"},
		{header + "arms: [{name: a, agent: command, command: sh run.sh}]\n", nil, "write `command: [sh, run.sh]`"},
		{header + "arms: [{name: a, meter: off, expect: {request_contains: x}}]\n", nil, "without the meter"},
		{header + "arms: [{name: a, mcp: {m: {url: 'http://m'}}}]\n", nil, "add `network: open`"},
		{header + "arms: [{name: a, settings: s.json}]\n", []string{"s.json", "{\n\"a\": 1,\n\"a\": 2}"}, "s.json:3"},
		{header + "canary: false\narms: [{name: a, route: {kind: preset, id: p, stages: [{stage: s, model: m}]}}]\n", nil, "only once a canary has observed it"},
		{header + "arms: [{name: a}]\n", []string{"tasks/two/prompt.md", "x"}, "tasks/two: task \"two\" has no check"},
		{header + "arms: [{name: a}]\ntasks: [tasks, more/*]\n", []string{"more/one/prompt.md", "x", "more/one/check", ""}, "study.yaml:3: duplicate task name \"one\""},
		{header + "arms: [{name: a}]\n", []string{"tasks/one/task.yaml", "tags: [x]\nlimits: {total_usd: 1}"}, "tasks/one/task.yaml:2: unknown key \"total_usd\""},
	} {
		if _, err := load(t, c.text, c.more...); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s\ngot %v\nwant %s", c.text, err, c.want)
		}
	}
}

func TestArmsMergeMapsAndReplaceLists(t *testing.T) {
	s, err := load(t, `
defaults:
  agent: claude
  model: claude-sonnet-4-6
  env: {A: 1, B: 2}
  args: [--x]
  settings: {permissions: {allow: [Read], deny: [Bash]}}
  provider: {key_env: MY_KEY}
limits: {timeout: 1m, attempt_usd: 0.5}
arms:
  - name: a
  - name: b
    env: {B: 3}
    args: [--y]
    prompt_prefix: Be brief.
    settings: {permissions: {allow: [Edit]}}
    provider: {base_url: "http://localhost:8/p/v1/"}
`, "tasks/one/task.yaml", "effort: low\nlimits: {timeout: 2m}", "tasks/one/prompt.b.md", "\xef\xbb\xbfDo that.\r\n")
	if err != nil {
		t.Fatal(err)
	}
	a, b, task := s.Arms[0], s.Arms[1], s.Tasks[0]
	got := []string{
		a.Env["B"], b.Env["A"] + b.Env["B"], strings.Join(b.Settings.Args, " "), string(b.Settings.Config), b.Provider.BaseURL, b.Provider.KeyEnv,
		task.Prompt(a), task.Prompt(b), b.SettingsFor(task).Effort, time.Duration(s.Limits(task).Timeout).String(),
	}
	want := []string{
		"2", "13", "--y", `{"permissions":{"allow":["Edit"],"deny":["Bash"]}}`, "http://localhost:8/p", "MY_KEY",
		"Do it.\n", "Be brief.\n\nDo that.\n", "low", "2m0s",
	}
	if diff := cmp.Diff(want, got); diff != "" || s.Limits(task).USD != manifest.CapOf(50*money.Cent) {
		t.Errorf("%s, with a cap of %v", diff, s.Limits(task).USD)
	}
}

func TestAVendorsKeyGoesOnlyToThatVendor(t *testing.T) {
	s, err := load(t, header+"arms:\n- name: vendor\n- {name: custom, provider: {base_url: 'http://localhost:8'}}\n- {name: login, auth: login}\n")
	if err != nil {
		t.Fatal(err)
	}
	keys, err := s.Keys(func(name string) string { return " value-of-" + name + "\n" })
	if diff := cmp.Diff([]string{"value-of-ANTHROPIC_API_KEY", "", "value-of-CLAUDE_CODE_OAUTH_TOKEN"}, keys); diff != "" || err != nil {
		t.Error(diff, err)
	}
}
