package known_test

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"paircheck/internal/agent"
	"paircheck/internal/agent/jsonl/jsonltest"
	"paircheck/internal/agent/known"
	"paircheck/internal/base/label"
)

const codexLog = "2026-01-01T10:00:00.000001Z "

func TestDeniedCalls(t *testing.T) {
	type calls = map[label.Label]int
	for name, test := range map[string]struct {
		stdout, stderr string
		made, denied   calls
	}{
		"claude": {stdout: `{"type":"assistant","message":{"content":[{"type":"tool_use","id":"1","name":"A"},{"type":"tool_use","id":"2","name":"B"},{"type":"tool_use","id":"3","name":"C"}]}}
{"type":"system","subtype":"permission_denied","tool_use_id":"1"}
{"type":"user","message":{"content":[{"tool_use_id":"1","is_error":true}]},"tool_result_meta":[{"id":"1","non_execution_kind":"user-rejected"}]}
{"type":"user","message":{"content":[{"tool_use_id":"2","is_error":true}]},"tool_result_meta":[{"id":"2","non_execution_kind":"permission-rule"}]}
{"type":"user","message":{"content":[{"tool_use_id":"3","is_error":true}]},"tool_result_meta":[{"id":"3"}]}
`, made: calls{"C": 1}, denied: calls{"A": 1, "B": 1}},
		"codex": {stderr: codexLog + "ERROR codex_core::tools::router: error=Tool call blocked by PreToolUse hook: not\nnow. Tool: mcp__db__query\n" +
			codexLog + "ERROR codex_core::tools::router: error=Command blocked by PreToolUse hook: no\n" +
			codexLog + "ERROR codex_core::tools::router: error=a result that a hook replaced\n",
			denied: calls{"mcp__db__query": 1, "exec_command": 1}},
		"gemini": {stdout: `{"type":"tool_use","tool_id":"1","tool_name":"a"}
{"type":"tool_use","tool_id":"2","tool_name":"b"}
{"type":"tool_result","tool_id":"1","status":"error","error":{"type":"policy_violation"}}
{"type":"tool_result","tool_id":"2","status":"error","error":{"type":"mcp_tool_error"}}
`, made: calls{"b": 1}, denied: calls{"a": 1}},
		"opencode": {stdout: `{"type":"tool_use","part":{"id":"1","tool":"a","state":{"status":"error","error":"The user has specified a rule which prevents it"}}}
{"type":"tool_use","part":{"id":"2","tool":"skill","state":{"status":"completed","input":{"name":"review"}}}}
`, made: calls{"skill": 1, "Skill(review)": 1}, denied: calls{"a": 1}},
	} {
		adapter, _ := known.Find(name)
		said := jsonltest.Play(adapter.Reader(), test.stdout).SelfReport(agent.End{Stderr: test.stderr})
		if diff := cmp.Diff([]calls{test.made, test.denied}, []calls{said.Tools, said.Denied}); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestFailures(t *testing.T) {
	home := fstest.MapFS{
		".cache/claude-cli-nodejs/-workspace/mcp-logs-my-db/1.jsonl": {Data: []byte(`{"debug":"starting"}` + "\n" + `{"error":"no database"}` + "\n")},
		".local/share/opencode/log/1.log":                            {Data: []byte(`level=WARN message="server unavailable" key=db type=local status=failed` + "\n")},
	}
	for name, test := range map[string]struct{ stdout, stderr, want string }{
		"claude": {
			stdout: `{"type":"system","subtype":"init","mcp_servers":[{"name":"my.db","status":"failed"},{"name":"web","status":"needs-auth"},{"name":"ok","status":"connected"}],` +
				`"plugins":[{"path":"/h/.paircheck/plugins/loaded"}],"plugin_errors":[{"plugin":"other@inline","message":"bad hooks"}]}` + "\n",
			want: `the MCP server "my.db" failed: no database|the MCP server "web" failed: its status is needs-auth|` +
				`the plugin "other" failed: bad hooks|the plugin "empty" failed: Claude Code did not load it`,
		},
		"codex": {
			stderr: codexLog + ` WARN codex_core_plugins::loader: failed to load plugin: invalid plugin.json plugin="bad@paircheck" path=/x` + "\n" +
				codexLog + "ERROR codex_core::session: failed to load skill /h/.agents/skills/own/SKILL.md: missing field\n" +
				codexLog + "ERROR codex_core::session: failed to load skill /workspace/.agents/skills/theirs/SKILL.md: missing field\n",
			want: `the plugin "bad" failed: invalid plugin.json|the skill "own" failed: missing field`,
		},
		"gemini":   {stderr: "Warning: Skipping extension in /h/.gemini/extensions/bad: Unexpected end\n", want: `the plugin "bad" failed: Unexpected end`},
		"opencode": {want: `the MCP server "db" failed, and the agent does not say why`},
	} {
		adapter, _ := known.Find(name)
		end := agent.End{Stderr: test.stderr, Home: home, HomePath: "/h", Settings: agent.Settings{Plugins: []string{"loaded", "empty"}}}
		var got []string
		for _, failure := range jsonltest.Play(adapter.Reader(), test.stdout).Failures(end) {
			got = append(got, failure.String())
		}
		if diff := cmp.Diff(strings.Split(test.want, "|"), got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}
