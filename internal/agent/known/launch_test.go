package known_test

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"paircheck/internal/agent"
	"paircheck/internal/agent/known"
)

// arm is an agent's settings as JSON members, with at most one file in its home.
type arm struct{ agent, settings, path, text string }

func (a arm) parse(t *testing.T) (agent.Adapter, agent.Settings) {
	t.Helper()
	adapter, found := known.Find(a.agent)
	if !found {
		t.Fatalf("no agent %q", a.agent)
	}
	var settings agent.Settings
	if err := json.Unmarshal([]byte("{"+a.settings+"}"), &settings); err != nil {
		t.Fatal(err)
	}
	settings.API, settings.Model = cmp.Or(settings.API, adapter.Traits().APIs[0]), cmp.Or(settings.Model, "M")
	return adapter, settings
}

func (a arm) launch(t *testing.T) (agent.Launch, error) {
	t.Helper()
	adapter, settings := a.parse(t)
	return adapter.Launch(settings, agent.Env{
		Program: "bin", Home: "/h", Meter: "http://meter", Key: "KEY", Self: "/self", HookLog: "/log",
		HomeFile: func(name string) []byte {
			if name == a.path {
				return []byte(a.text)
			}
			return nil
		},
	})
}

func describe(launch agent.Launch) string {
	var text strings.Builder
	fmt.Fprintln(&text, strings.Join(launch.Argv, " "))
	for _, name := range slices.Sorted(maps.Keys(launch.Env)) {
		fmt.Fprintf(&text, "%s=%s\n", name, launch.Env[name])
	}
	for _, name := range slices.Sorted(maps.Keys(launch.Files)) {
		fmt.Fprintf(&text, "%s: %s\n", name, launch.Files[name])
	}
	return text.String()
}

func hook(event, command string) string {
	return fmt.Sprintf(`{"hooks":{%q:[{"matcher":"x","hooks":[{"type":"command","command":%q,"name":"n"}]}]}}`, event, command)
}

const servers = `"mcp":{"s":{"command":"srv","args":["a"]},"u":{"url":"http://u"}}`

func TestLaunch(t *testing.T) {
	for _, test := range []struct {
		arm
		// want is texts that the launch holds, or with a leading ! does not hold.
		want []string
	}{
		{arm{agent: "claude", settings: `"bare":true,"allowed_tools":[],"effort":"high"`}, []string{
			"bin --bare --print --verbose --input-format text --output-format stream-json --model M --effort high " +
				"--permission-mode dontAsk --tools=\n", "ANTHROPIC_API_KEY=KEY", "ANTHROPIC_BASE_URL=http://meter\n",
		}},
		{arm{agent: "claude", settings: `"login":true,"max_turns":3`}, []string{
			"--include-hook-events", "--max-turns 3", "bypassPermissions", "CLAUDE_CODE_OAUTH_TOKEN=KEY", "!ANTHROPIC_API_KEY",
		}},
		{arm{agent: "claude", settings: `"allowed_tools":["Bash(ls:*)","Bash(cat:*)","mcp__s","mcp__u__t"],` + servers}, []string{
			"--tools=Bash --allowedTools=Bash(ls:*),Bash(cat:*),mcp__s,mcp__u__t --mcp-config=/h/.paircheck/claude-mcp.json",
			`"s":{"command":"srv","args":["a"]}`, `"u":{"type":"http","url":"http://u"}`,
		}},
		{arm{"claude", `"settings":` + hook("Stop", "one"), ".claude/settings.json", hook("Stop", "two")}, []string{
			"--settings=/h/.paircheck/claude-settings.json", `"command":"one"`, "!__hook", "!.claude/settings.json",
		}},
		{arm{agent: "codex", settings: `"effort":"high","args":["-c","model_verbosity=low"],` + servers}, []string{
			"bin exec --json --model M ", "--strict-config --trust --dangerously-bypass-hook-trust -c model_verbosity=low -- -\n",
			"model_reasoning_effort = 'high'", "base_url = 'http://meter/v1'", "PAIRCHECK_API_KEY=KEY", "request_max_retries = 2\n",
			"[mcp_servers.s]\nargs = ['a']\ncommand = 'srv'\nrequired = true", "url = 'http://u'", "!hooks.json",
		}},
		{arm{"codex", `"settings":{"a":1,"features":{"x":true}}`, ".codex/config.toml", "a=0\nb=1.5\n[features]\ny=true"}, []string{
			"a = 1\nb = 1.5\n", "unbounded_connection_retries = false\nx = true\ny = true",
		}},
		{arm{"codex", `"settings":` + hook("Stop", "one"), ".codex/hooks.json", hook("Stop", "two 2")}, []string{
			`"command":"/self __hook /log codex Stop one","name":"n"`, `"/self __hook /log codex Stop 'two 2'"`, "![hooks", "![[hooks",
		}},
		{arm{"codex", "", ".codex/config.toml", "[[hooks.Stop]]\n[[hooks.Stop.hooks]]\ntype='command'\ncommand='one'"}, []string{
			`"/self __hook /log codex Stop one"`, "![[hooks",
		}},
		{arm{agent: "gemini", settings: `"effort":"low","max_turns":3,"allowed_tools":[]`}, []string{
			"--model M", "GOOGLE_GEMINI_BASE_URL=http://meter\n", "GEMINI_CLI_TRUST_WORKSPACE=true", `"maxSessionTurns":3`,
			`"core":[]`, `{"thinkingBudget":null,"thinkingLevel":"LOW"}`,
		}},
		{arm{agent: "gemini", settings: `"effort":"0","settings":{"modelConfigs":{"customOverrides":[{"mine":1}]}},` + servers}, []string{
			`"customOverrides":[{"mine":1},{"match":{"model":"M"}`, `{"thinkingBudget":0,"thinkingLevel":null}`,
			`"mcpServers":{"s":{"command":"srv"`, `"maxAttempts":3`, `!"core"`,
		}},
		{arm{"gemini", `"settings":` + hook("AfterTool", "one"), ".gemini/settings.json", hook("AfterTool", "two")}, []string{
			"/self __hook /log gemini AfterTool one", "/self __hook /log gemini AfterTool two", `!"command":"one"`,
		}},
		{arm{"gemini", "", ".gemini/settings.json", `{"general":{"maxAttempts":5,"enableAutoUpdate":true}}`}, []string{
			`"maxAttempts":5`, `"enableAutoUpdate":false`,
		}},
		{arm{agent: "opencode", settings: `"effort":"low","allowed_tools":["bash","s_*","u_t"],"settings":{"a":1},` + servers}, []string{
			"--model anthropic/M --auto --title paircheck --variant low", `"M":{"variants":{"low":{"effort":"low"}}}`,
			`"permission":{"*":"deny","bash":"allow"`, `"s":{"type":"local","command":["srv","a"]}`, `"u":{"type":"remote"`,
			`"baseURL":"http://meter/v1"`, `.paircheck/opencode.json: {"a":1}`,
		}},
		{arm{agent: "opencode", settings: `"api":"openai","model":"gpt-5.5","effort":"high"`}, []string{"openai/gpt-5.5", `"reasoningEffort":"high"`}},
		{arm{agent: "opencode", settings: `"api":"openai","model":"gpt-oss.1"`}, []string{"openai-compatible", `"models":{"gpt-oss.1":{}}`}},
		{arm{agent: "opencode", settings: `"api":"gemini","model":"gemini-2.5-pro","effort":"512"`}, []string{
			"google/gemini-2.5-pro", `"thinkingBudget":512`, "http://meter/v1beta",
		}},
		{arm{agent: "builtin", settings: `"allowed_tools":["shell"],"max_turns":2`}, []string{"bin __builtin --api openai --model M --max-turns 2\n"}},
		{arm{agent: "builtin", settings: `"allowed_tools":[]`}, []string{"--no-tools"}},
		{arm{agent: "command", settings: `"command":["run"],"args":["x"],"effort":"e"`}, []string{
			"run x\n", "OPENAI_BASE_URL=http://meter/v1", "PAIRCHECK_MODEL=M", "PAIRCHECK_EFFORT=e",
		}},
	} {
		t.Run(test.agent, func(t *testing.T) {
			launch, err := test.launch(t)
			if err != nil {
				t.Fatal(err)
			}
			got := describe(launch)
			for _, want := range test.want {
				if text, absent := strings.CutPrefix(want, "!"); strings.Contains(got, text) == absent {
					t.Errorf("want %q in:\n%s", want, got)
				}
			}
		})
	}
}

func TestLaunchRefuses(t *testing.T) {
	for _, test := range []struct{ agent, settings, key, cause string }{
		{"claude", `"effort":"hgih"`, "effort", "hgih"},
		{"claude", `"effort":"low","model":"claude-haiku-4-5"`, "effort", "takes no effort"},
		{"claude", `"bare":true,"login":true`, "bare", "login"},
		{"claude", `"bare":true,"settings":` + hook("Stop", "x"), "bare", "no hooks"},
		{"claude", `"settings":` + hook("BeforeTool", "x"), "settings", "BeforeTool"},
		{"claude", `"settings":` + hook("Stop", " "), "settings", "no `command`"},
		{"claude", `"settings":{"hooks":{"Stop":"x"}}`, "settings", "malformed"},
		{"claude", `"settings":{"hooks":{"Stop":[{"type":"command","command":"x"}]}}`, "settings", "no `hooks` list"},
		{"claude", `"settings":{"hooks":{"Stop":[{"hooks":[{"type":"prompt"}]}]}}`, "settings", "no `prompt`"},
		{"claude", `"settings":{"hooks":{"Stop":[{"hooks":[{"type":"command","command":"x","timeout":0}]}]}}`, "settings", "timeout"},
		{"claude", `"settings":{"disableAllHooks":true,` + hook("Stop", "x")[1:], "settings", "disableAllHooks"},
		{"claude", `"settings":{"permissions":{"allow":"oops"}}`, "settings", "wrong type"},
		{"claude", `"settings":{"env":{"ANTHROPIC_BASE_URL":"x"}}`, "settings", "env.ANTHROPIC_BASE_URL"},
		{"claude", `"settings":{"apiKeyHelper":"x"}`, "settings", "apiKeyHelper"},
		{"claude", `"settings":[]`, "settings", "cannot be read"},
		{"claude", `"allowed_tools":["bash"]`, "allowed_tools", "bash"},
		{"claude", `"allowed_tools":["mcp__s"],` + servers, "allowed_tools", `"u"`},
		{"codex", `"effort":"big"`, "effort", "big"},
		{"codex", `"max_turns":2`, "max_turns", "no turn limit"},
		{"codex", `"allowed_tools":[]`, "allowed_tools", "no list"},
		{"codex", `"args":["-mfoo"]`, "args", "-mfoo"},
		{"codex", `"args":["-c","model=x"]`, "args", `"model"`},
		{"codex", `"args":["-cmodel_provider = x"]`, "args", "model_provider"},
		{"codex", `"args":["--config=model_providers.paircheck.base_url=x"]`, "args", "model_providers"},
		{"codex", `"settings":{"a":null}`, "settings", "null"},
		{"codex", `"settings":{"hooks":{"Stop":[{"hooks":[{"type":"prompt","prompt":"x"}]}]}}`, "settings", "unsupported"},
		{"codex", `"settings":{"features":{"hooks":false},` + hook("Stop", "x")[1:], "settings", "features.hooks"},
		{"codex", `"mcp":{"s":{"type":"sse","url":"http://u"}}`, "mcp", "SSE"},
		{"gemini", `"model":"gemini-3.5-flash"`, "model", "newer"},
		{"gemini", `"effort":"007"`, "effort", "007"},
		{"gemini", `"effort":"high","model":"gemini-2.5-pro"`, "effort", "budget"},
		{"gemini", `"allowed_tools":["Bash"]`, "allowed_tools", "Bash"},
		{"gemini", `"settings":` + hook("PreToolUse", "x"), "settings", "PreToolUse"},
		{"gemini", `"settings":{"hooksConfig":{"enabled":false},` + hook("AfterTool", "x")[1:], "settings", "hooksConfig"},
		{"gemini", `"settings":{"model":{"name":"x"}}`, "settings", "model.name"},
		{"gemini", `"args":["-ojson"]`, "args", "-o"},
		{"opencode", `"max_turns":2`, "max_turns", "turn limit"},
		{"opencode", `"settings":{"agent":{"build":{"steps":2}}}`, "settings", "steps"},
		{"opencode", `"settings":{"provider":{"a":{},"b":{"options":{"baseURL":"x"}}}}`, "settings", "provider.b.options.baseURL"},
		{"opencode", `"settings":` + hook("Stop", "x"), "settings", "hooks"},
		{"opencode", `"allowed_tools":["write"]`, "allowed_tools", "write"},
		{"opencode", `"allowed_tools":["bash(ls)"]`, "allowed_tools", "whole tools"},
		{"opencode", `"allowed_tools":[],"settings":{"permission":"allow"}`, "settings", "permission"},
		{"opencode", `"api":"gemini","effort":"512"`, "effort", "budget"},
		{"builtin", `"allowed_tools":["Bash"]`, "allowed_tools", "shell"},
	} {
		wantRefusal(t, arm{agent: test.agent, settings: test.settings}, test.key, test.cause)
	}
}

func TestLaunchRefusesHomeFiles(t *testing.T) {
	for _, test := range []arm{
		{"claude", "", ".claude/settings.json", `{"model":"x"}`},
		{"codex", "", ".codex/config.toml", `model="x"`},
		{"codex", "", ".codex/config.toml", `not toml`},
		{"codex", "", ".codex/hooks.json", hook("Nope", "x")},
		{"gemini", "", ".gemini/settings.json", `{`},
		{"opencode", "", ".config/opencode/opencode.json", `{"model":"x"}`},
	} {
		wantRefusal(t, test, "home", test.path)
	}
}

func wantRefusal(t *testing.T, given arm, key, cause string) {
	t.Helper()
	_, err := given.launch(t)
	refusal, ok := errors.AsType[*agent.SettingError](err)
	if !ok || refusal.Key != key || !strings.Contains(refusal.Cause, cause) || refusal.Fix == "" {
		t.Errorf("%v: got %#v, want a refusal of %s that names %s", given, err, key, cause)
	}
}
