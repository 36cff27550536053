package outline

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"

	"paircheck/internal/base/skim"
	"paircheck/internal/evidence/part"
	"paircheck/internal/evidence/trace"
	"paircheck/internal/provider/wire"
)

var here = Place{Workspace: "/work/app", Servers: []string{"my_db"}}

func pathsOf(blocks []part.Block) string {
	var paths []string
	for _, block := range blocks {
		paths = append(paths, block.Path.String())
	}
	return strings.Join(paths, "; ")
}

func TestMarksDivideText(t *testing.T) {
	reminder := func(text string) string { return "<system-reminder>\n" + text + "\n</system-reminder>\n" }
	for _, test := range []struct{ role, text, want string }{
		{"user", "Fix it.\nContents of /etc/passwd:\nStop hook success: no", "prompt"},
		{"user", reminder("Be good.") + "Fix it.", "system > reminders; prompt"},
		{
			"user", reminder("Rules follow.\n\nContents of /home/a/.claude/CLAUDE.md (user's own):\n\nBe brief.\n\nContents of /work/app/CLAUDE.md (project's):\n\n" +
				"# App\n## Testing\n### Unit\n```sh\n# no heading\n```\n# Environment\nYou have been invoked\n#hashtag\n## Style\r\nNeat."),
			"system > reminders; instructions > ~/.claude/CLAUDE.md; instructions > CLAUDE.md; instructions > CLAUDE.md > App; instructions > CLAUDE.md > Testing; " +
				"instructions > CLAUDE.md > Environment; instructions > CLAUDE.md > Style",
		},
		{
			"system", "SessionStart:startup hook success: one\n\ntwo\n\nThe following deferred tools are here:\nA\n\n# MCP Server Instructions\n\n## db\nUse it.\n## Its own heading\n\n" +
				"The following skills are available:\n\n- pack:deploy: Deploys.\n  More.\n- init\n\nSomething else.\n\nPostToolUse:Bash hook additional context: three",
			"instructions > hooks > SessionStart; tools > deferred names; system > reminders; instructions > mcp__db; instructions > skills; instructions > skills > pack:deploy; " +
				"instructions > skills > init; system > reminders; instructions > hooks > PostToolUse",
		},
		{"system", "x-anthropic-billing-header: cc_version=1", ""},
		{"user", "Base directory for this skill: /work/app/.claude/skills/deploy\n\n# Steps", "instructions > skills > deploy"},
		{"user", "This session is being continued from a previous conversation.\n" + reminder("x"), "history > summary"},
		{"user", reminder("Not from the user.\n<task-notification>\ndone\n</task-notification>"), "system > reminders; tool_results > background tasks"},
		{
			"user", "# AGENTS.md instructions for /work/app\n\n<INSTRUCTIONS>\nMine.\n\n--- project-doc ---\n\n## Testing\nRun.\n</INSTRUCTIONS>",
			"instructions > AGENTS.md; instructions > ~/.codex/AGENTS.md; instructions > AGENTS.md; instructions > AGENTS.md > Testing; instructions > AGENTS.md",
		},
		{
			"developer", "<skills_instructions>\n### Available skills\n- deploy: Deploys. (file: a/SKILL.md)\n### How\n- Discovery: look.\n</skills_instructions>",
			"instructions > skills; instructions > skills > deploy; instructions > skills",
		},
		{"developer", "<permissions instructions>\nAll.\n</permissions instructions>", "system > reminders"},
		{
			"user", "<session_context>\nToday.\n--- Context from: /work/app/GEMINI.md ---\n## Style\nNeat.\n--- End of Context from: /work/app/GEMINI.md ---\n" +
				"The following are instructions provided by the tool server 'db':\nUse it.\n---[end of server instructions]---\n</session_context>",
			"system > environment; instructions > GEMINI.md; instructions > GEMINI.md > Style; instructions > GEMINI.md; instructions > mcp__db",
		},
		{
			"system", "You are OpenCode.\nInstructions from: /work/app/AGENTS.md\n## Style\nNeat.\n<mcp_instructions>\n  <server name=\"db\">\nUse it.\n  </server>\n</mcp_instructions>\n" +
				"<available_skills>\n  <skill>\n    <name>deploy</name>\n  </skill>\n</available_skills>",
			"system > prompt; instructions > AGENTS.md; instructions > AGENTS.md > Style; system > prompt; instructions > mcp__db; system > prompt; instructions > skills; instructions > skills > deploy",
		},
		{
			"system", builtinWithShell + ".\n\n# AGENTS.md\n\n# CLAUDE.md\n\nBe brief.\n\n# CLAUDE.md\n\n## Style\nNeat.",
			"system > prompt; instructions > AGENTS.md; instructions > AGENTS.md > CLAUDE.md; instructions > CLAUDE.md; instructions > CLAUDE.md > Style",
		},
		{"system", builtinWithoutShell + ".\n\n# CLAUDE.md\n\nBe brief.", "system > prompt; instructions > CLAUDE.md; instructions > CLAUDE.md"},
		{"system", "You are another.\n\n# AGENTS.md\n\nBe brief.", "system > prompt"},
	} {
		namer := Namer{Place: here}
		var blocks []part.Block
		size := 0
		for _, piece := range CutText(nil, test.role, test.text) {
			blocks, size = append(blocks, namer.Name(piece)), size+piece.Bytes
		}
		if diff := cmp.Diff(test.want, pathsOf(blocks)); diff != "" {
			t.Errorf("%.50q: %s", test.text, diff)
		}
		if whole := textPiece(part.Path{}, test.text).Bytes; test.want != "" && size != whole {
			t.Errorf("%.50q: the pieces have %d of its %d bytes", test.text, size, whole)
		}
	}
}

func TestAResultGoesToTheProgramThatPrintedIt(t *testing.T) {
	for command, want := range map[string]string{
		"go test ./... | tail":                             "go",
		"  ./scripts/noisy.sh":                             "noisy.sh",
		"cd /work/app && TOKEN=secret make -j4":            "make",
		"sudo -n env A=1 timeout 30s npx jest":             "jest",
		"sudo -u postgres env -u X timeout -s KILL 9 psql": "psql",
		"uvx --from a-b ruff":                              "ruff",
		`bash -lc "cd x; pytest -q"`:                       "pytest",
		"echo ---; cat a; ls":                              "cat",
		"for f in $(ls); do wc -l $f; done":                "wc",
		"echo a | base64 -d >f && \"$HOME/run\"":           "run",
		"# a comment\n(cargo build 2>&1)":                  "cargo",
		"cd /work/app && echo hello":                       "echo",
		"export A=1; git status; if broken syntax(":        "git",
		"": "",
	} {
		if got := programOf(command); got != want {
			t.Errorf("%q: %q", command, got)
		}
	}
}

func outlineOf(t *testing.T, path, body string) trace.Outline {
	t.Helper()
	endpoint, _ := wire.Route("POST", path)
	request, err := endpoint.ReadRequest([]byte(body))
	if err != nil {
		t.Fatal(err)
	}
	return Of(request, here)
}

// A run that was begun before the builtin agent's prompt was divided must still find its change in each request.
func TestPhrasesRunOnIntoTheBuiltinAgentsFiles(t *testing.T) {
	endpoint, _ := wire.Route("POST", "/v1/messages")
	request, err := endpoint.ReadRequest([]byte(`{"messages":[],"system":"` + builtinWithShell + `.\n\n# AGENTS.md\n\nBrief.\n\n# CLAUDE.md\n\nNeat."}`))
	if err != nil {
		t.Fatal(err)
	}
	found := Phrases(nil, request, here, "")
	for file, words := range map[string]string{"AGENTS.md": "folder. # AGENTS.md Brief.", "CLAUDE.md": "Brief. # CLAUDE.md Neat."} {
		if want := (part.Phrase{Hash: hashOf(strings.Fields(words)...), Path: instructions.Child(file), Whole: true}); !slices.Contains(found, want) {
			t.Errorf("%s lacks the phrase %q", file, words)
		}
	}
}

func TestEveryProtocolGivesTheSameOutline(t *testing.T) {
	const want = "tools > sh; tools > mcp__my_db > TOOL; system > prompt; prompt; history > text; history > tool calls > sh; history > tool calls > read; " +
		"tool_results > sh > go; tool_results > read > src/a.go"
	const run, read = `{"command":"go test"}`, `{"file_path":"/work/app/src/a.go"}`
	quote := func(text string) string {
		quoted, _ := json.Marshal(text)
		return string(quoted)
	}
	for path, test := range map[string]struct{ tool, body string }{
		"/v1/messages": {"mcp__my_db__query", `{"messages":[{"role":"user","content":"Fix it."},{"role":"assistant","content":[{"type":"text","text":"On it."},
			{"type":"tool_use","id":"1","name":"sh","input":` + run + `},{"type":"tool_use","id":"2","name":"read","input":` + read + `}]},
			{"role":"user","content":[{"type":"tool_result","tool_use_id":"1","content":"ok"},{"type":"tool_result","tool_use_id":"2","content":[{"type":"text","text":"package a"}]}]}],
			"system":"Help.","tools":[{"name":"sh"},{"name":"later","defer_loading":true},{"name":"TOOL"}]}`},
		"/v1/chat/completions": {"my_db_query", `{"tools":[{"function":{"name":"sh"}},{"function":{"name":"TOOL"}}],"messages":[{"role":"developer","content":"Help."},
			{"role":"user","content":"Fix it."},{"role":"assistant","content":"On it.","tool_calls":[{"id":"1","function":{"name":"sh","arguments":` + quote(run) + `}},
			{"id":"2","function":{"name":"read","arguments":` + quote(read) + `}}]},{"role":"tool","tool_call_id":"1","content":"ok"},{"role":"tool","tool_call_id":"2","content":"package a"}]}`},
		"/v1/responses": {"mcp__my_db__query", `{"instructions":"Help.","tools":[{"type":"function","name":"sh"},{"type":"namespace","name":"mcp__my_db","tools":[{"name":"query"}]}],
			"input":[{"role":"user","content":"Fix it."},{"type":"message","role":"assistant","content":[{"type":"output_text","text":"On it."}]},
			{"type":"function_call","call_id":"1","name":"sh","arguments":` + quote(run) + `},{"type":"function_call","call_id":"2","name":"read","arguments":` + quote(read) + `},
			{"type":"function_call_output","call_id":"1","output":"ok"},{"type":"function_call_output","call_id":"2","output":"package a"}]}`},
		"/v1beta/models/m:generateContent": {"mcp_my_db_query", `{"tools":[{"functionDeclarations":[{"name":"sh"},{"name":"TOOL"}]}],"systemInstruction":{"parts":[{"text":"Help."}]},
			"contents":[{"role":"user","parts":[{"text":"Fix it."}]},{"role":"model","parts":[{"text":"On it."},{"functionCall":{"name":"sh","args":` + run + `}},
			{"functionCall":{"name":"read","args":` + read + `}}]},{"role":"user","parts":[{"functionResponse":{"name":"sh","response":{"output":"ok"}}},
			{"functionResponse":{"name":"read","response":{"output":"package a"}}}]}]}`},
	} {
		got := outlineOf(t, path, strings.ReplaceAll(test.body, "TOOL", test.tool))
		if diff := cmp.Diff(strings.ReplaceAll(want, "TOOL", test.tool), pathsOf(got.Blocks)); diff != "" {
			t.Errorf("%s: %s", path, diff)
		}
		if summary := fmt.Sprint(got.Calls, got.HasTools, got.Results); summary != "2 true [{sh: go test 4 false []} {read: src/a.go 11 false []}]" {
			t.Errorf("%s: %s", path, summary)
		}
	}
}

func TestOnlyWhatFollowsAToolsOutputIsTakenOffIt(t *testing.T) {
	got := outlineOf(t, "/v1/messages", `{"tools":[{"name":"later","defer_loading":true,"description":"Long."}],"messages":[
		{"role":"assistant","content":[{"type":"thinking","thinking":"","signature":"abcdef"},{"type":"tool_use","id":"1","name":"Skill","input":{"skill":"deploy"}},
			{"type":"tool_use","id":"2","name":"Read","input":{"file_path":"/etc/a.md"}}]},
		{"role":"user","content":[{"type":"tool_result","tool_use_id":"1","content":[{"type":"tool_reference","tool_name":"later"},{"type":"image","source":{}}]},
			{"type":"tool_result","tool_use_id":"2","content":"<system-reminder>\nquoted\n</system-reminder>\nrest\n<system-reminder>\nPostToolUse:Read hook success: x\n</system-reminder>"}]}]}`)
	const want = "history > reasoning; history > tool calls > Skill; history > tool calls > Read; tools > later; instructions > skills > deploy; " +
		"tool_results > Read > /etc/a.md; instructions > hooks > PostToolUse"
	if pathsOf(got.Blocks) != want || got.Blocks[3].Bytes < 50 || got.Blocks[4].Bytes != mediaBytes {
		t.Errorf("%+v", got.Blocks)
	}
}

func TestABreakpointThatMovesChangesNoBlock(t *testing.T) {
	const mark = `,"cache_control":{"type":"ephemeral"}`
	const body = `{"tools":[{"name":"sh"%s}],"messages":[{"role":"user","content":[{"type":"text","text":"Hi"%[1]s},{"type":"image","source":{}%[1]s}]}]}`
	if diff := cmp.Diff(outlineOf(t, "/v1/messages", fmt.Sprintf(body, mark)).Blocks, outlineOf(t, "/v1/messages", fmt.Sprintf(body, "")).Blocks); diff != "" {
		t.Error(diff)
	}
}

func TestWhatARequestAsksOfTheCache(t *testing.T) {
	for _, test := range []struct {
		path, more string
		want       trace.Caching
	}{
		{"/v1/messages", `"tools":[{"input_schema":{"cache_control":{"type":"string"}}}]`, trace.NoCache},
		{"/v1/messages", `"system":"\"cache_control\":{\"type\":\"ephemeral\"}"`, trace.NoCache},
		{"/v1/messages", `"cache_control": {"type":"ephemeral"},"tools":[{"cache_control":null}]`, trace.ShortCache},
		{"/v1/messages", `"system":[{"cache_control":{"type":"ephemeral","ttl":"1h"}}]`, trace.LongCache},
		{"/v1/chat/completions", `"tools":[]`, ""},
	} {
		if got := outlineOf(t, test.path, `{"messages":[],`+test.more+`}`).Caching; got != test.want {
			t.Errorf("%s: %q", test.more, got)
		}
	}
}

func TestWhichResultsFailed(t *testing.T) {
	for result, want := range map[string]bool{
		`"content":"no","is_error":true`:                                     true,
		`"content":"Process exited with code 127\nOutput:\n"`:                true,
		`"content":"{\"exit_code\":1}"`:                                      true,
		`"content":"Command blocked by PreToolUse hook: no"`:                 true,
		`"content":"` + strings.Repeat("w", 900) + `\nExit Code: 2"`:         true,
		`"content":"bash: rtk: command not found"`:                           true,
		`"content":"Process exited with code 0\nOutput:\n","is_error":false`: false,
		`"content":"Tool result blocked: the first lines","is_error":true`:   false,
	} {
		if got := outlineOf(t, "/v1/messages", `{"messages":[{"role":"user","content":[{"type":"tool_result",`+result+`}]}]}`).Results; got[0].Failed != want {
			t.Errorf("%.60s: %+v", result, got)
		}
	}
}

// If each mark read the rest of the text again, this would not end within the test's timeout.
func TestAFloodOfMarksIsReadOnce(t *testing.T) {
	const marks = 300_000
	for _, text := range []string{
		strings.Repeat("<system-reminder>\n", marks), "<available_skills>\n" + strings.Repeat("<skill>\n", marks),
		"output" + strings.Repeat("<hook_context>x</hook_context>", marks),
	} {
		quoted, _ := json.Marshal(text)
		if pieces := CutText(Cut(nil, wire.Item{Kind: wire.Result, Value: quoted}), wire.SystemRole, text); len(pieces) < 2 || len(pieces) > 9 {
			t.Errorf("%.20s: %d pieces", text, len(pieces))
		}
	}
}

func TestASummaryNeverCutsAWord(t *testing.T) {
	secret := "sk-" + strings.Repeat("x", 60)
	script := `const r = await tools.exec_command({cmd: "curl ` + strings.Repeat("-v ", 55) + secret + `", workdir: "."})`
	if got := here.Summary("exec", skim.Value(script)); !strings.HasPrefix(got, "exec: curl -v") || !strings.HasSuffix(got, "-v ...") {
		t.Error(got)
	}
}

func FuzzAnyRequestHasAnOutline(f *testing.F) {
	for _, text := range []string{"<system-reminder>\nContents of /a/b:\n# c\n</system-reminder>", "<skill>\n<name>", "# AGENTS.md instructions\n<INSTRUCTIONS>", "cd a && sh -c 'b'"} {
		f.Add(`{"messages":[{"role":"user","content":[{"type":"tool_use","name":"a","input":{"command":TEXT}},{"type":"tool_result","content":TEXT}]}],"system":TEXT,"tools":[{}]}`, text)
		f.Add(`{"input":[{"type":"custom_tool_call","input":TEXT},{"role":"developer","content":TEXT}],"contents":[{"parts":[{"text":TEXT}]}]}`, text)
	}
	f.Fuzz(func(t *testing.T, body, text string) {
		quoted, _ := json.Marshal(strings.ToValidUTF8(text, ""))
		body = strings.ReplaceAll(body, "TEXT", string(quoted))
		for _, path := range []string{"/v1/messages", "/v1/responses", "/v1beta/models/m:generateContent"} {
			endpoint, _ := wire.Route("POST", path)
			request, err := endpoint.ReadRequest([]byte(body))
			if err != nil {
				continue
			}
			for _, block := range Of(request, here).Blocks {
				if block.Path.Kind == "" || block.Bytes < 0 {
					t.Errorf("%+v", block)
				}
			}
		}
	})
}
