package rehearsal

import (
	"strings"
	"testing"
)

func TestEachAgentGetsTheCallThatItNeeds(t *testing.T) {
	function := func(name, key string) string {
		return `{"type":"function","name":"` + name + `","parameters":{"properties":{"` + key + `":{"type":"string"}}}}`
	}
	codex := func(tools string, input ...string) string {
		return `{"model":"m","input":[{"type":"additional_tools","tools":[` + tools + `]},` + strings.Join(append([]string{`"Fix it."`}, input...), ",") + `]}`
	}
	said := func(mark string) string { return `{"role":"assistant","content":"rehearsal-` + mark + `"}` }
	result := func(text string) string {
		return `{"type":"function_call_output","output":` + string(encode(text)) + `}`
	}
	const (
		search = `{"type":"tool_search","execution":"client"}`
		ended  = `"annotations":[]}]}],"usage"`
		report = `{"role":"user","content":"rehearsal-subagent-1"}`
	)
	shell := function("exec_command", "cmd") + "," + function("write_stdin", "chars") + "," + function("wait", "cell_id")
	team := `{"type":"namespace","name":"team","tools":[` + function("spawn_agent", "message") + "," + function("wait_agent", "x") + `]}`
	spawned := `{"type":"function_call","arguments":"rehearsal-subagent-0"}`

	for name, test := range map[string]struct{ path, body, want string }{
		"a plain command":    {responsesPath, codex(shell), `{\"cmd\":\"git status\"}`},
		"JavaScript":         {responsesPath, codex(`{"type":"custom","name":"exec"}`), `tools.exec_command({cmd: \"git status\"})`},
		"a running command":  {responsesPath, codex(shell, said("main-1"), result("Process running with session ID 42\nOutput:\n")), `\"session_id\":42`},
		"a running script":   {responsesPath, codex(shell, said("main-1"), result("Script running with cell ID 7\n")), `\"cell_id\":\"7\"`},
		"output that quotes": {responsesPath, codex(shell, said("main-1"), result("Output:\nProcess running with session ID 42\n")), ended},
		"a search":           {responsesPath, codex(shell + "," + search), `"tool_search_call"`},
		"a fruitless search": {responsesPath, codex(shell+","+search, `{"type":"tool_search_output"}`), `"name":"exec_command"`},
		"a search's find": {
			responsesPath, codex(search, `{"type":"tool_search_output","tools":[`+team+`]}`), `"namespace":"team","name":"spawn_agent"`,
		},
		"a running subagent":  {responsesPath, codex(team, spawned, result(`{"agent_id":"a-1"}`)), `\"targets\":[\"a-1\"]`},
		"a wait that ran out": {responsesPath, codex(team, spawned, result(`{"timed_out":true}`)), `"name":"wait_agent"`},
		"a report":            {responsesPath, codex(team, spawned, result(`{"task_name":"a"}`), report), ended},
		"a failed spawn":      {responsesPath, codex(team, spawned, result("no")), ended},
		"OpenCode's subagent": {
			responsesPath,
			codex(`{"type":"function","name":"task","parameters":{"properties":{"prompt":{"type":"string"},"subagent_type":{"type":"string"}}}}`),
			`\"subagent_type\":\"general\"`,
		},
		"routing": {
			geminiPath + ":generateContent",
			`{"contents":[{}],"generationConfig":{"responseMimeType":"application/json",
				"responseJsonSchema":{"type":"OBJECT","required":["a_score"],"properties":{"a_score":{"type":"INTEGER"}}}}}`,
			`"text":"{\"a_score\":1}"`,
		},
		"the end of Gemini's subagent": {
			geminiPath + ":generateContent",
			`{"contents":[` + report + `],"tools":[{"functionDeclarations":[{"name":"complete_task","parametersJsonSchema":
				{"required":["result"],"properties":{"result":{"type":"object","required":["response"]}}}}]}]}`,
			`"name":"complete_task","args":{"result":{"response":`,
		},
		"counting": {geminiPath + ":countTokens", `{"a":12}`, `{"totalTokens":2}`},
	} {
		p := New()
		if got := post(p, p.Add("task", Script{Commands: []string{"git status"}, Subagent: true})+test.path, test.body).Body.String(); !strings.Contains(got, test.want) {
			t.Errorf("%s: want %s in %s", name, test.want, got)
		}
	}
}
