package rehearsal

import "testing"

func TestShellCall(t *testing.T) {
	const plain = `{"properties":{"command":{"type":"string"}}}`
	offer := func(name, schema string) tool { return tool{name: name, schema: []byte(schema)} }
	tests := map[string]struct {
		tools []tool
		want  string
	}{
		"an exact name wins": {
			[]tool{offer("mcp__db__run", plain), offer("remote_shell", plain), offer("Bash", plain)},
			`Bash {"command":"ls"}`,
		},
		"a plausible name": {
			[]tool{offer("exec_command", `{"properties":{"cmd":{"type":["string","null"]}}}`)},
			`exec_command {"cmd":"ls"}`,
		},
		"types in capitals": {
			[]tool{offer("run_shell_command", `{"properties":{"command":{"type":"STRING"},"odd":true}}`)},
			`run_shell_command {"command":"ls"}`,
		},
		"a longer timeout": {
			[]tool{offer("Bash", `{"properties":{"command":{"type":"string"},"timeout":{"description":"In milliseconds"}}}`)},
			`Bash {"command":"ls","timeout":600000}`,
		},
		"other required arguments": {
			[]tool{offer("terminal", `{"required":["command","cwd","env","mode","nice","seconds","sudo","tags","user","why"],
				"properties":{"command":{"type":"string"},"cwd":{"type":"string"},"env":{"type":"object"},
				"mode":{"enum":["wait","detach"]},"nice":{"type":"integer","default":5},"seconds":{"type":"integer"},
				"sudo":{"type":"boolean"},"tags":{"type":"array"},"user":{"type":["string","null"]},"why":{"type":"string"}}}`)},
			`terminal {"command":"ls","cwd":".","env":{},"mode":"wait","nice":5,"seconds":600,"sudo":false,"tags":[],` +
				`"user":null,"why":"Run the solution"}`,
		},
		"an unrelated name":      {[]tool{offer("editor", plain)}, ""},
		"no command":             {[]tool{offer("BashOutput", `{"properties":{"id":{"type":"string"}}}`)}, ""},
		"a choice of commands":   {[]tool{offer("run", `{"properties":{"command":{"type":"string","enum":["test"]}}}`)}, ""},
		"a command in a list":    {[]tool{offer("shell", `{"properties":{"command":{"type":"array"}}}`)}, ""},
		"a schema that is not":   {[]tool{offer("shell", `7`)}, ""},
		"a tool without schemas": {[]tool{offer("shell", ``)}, ""},
	}
	for name, test := range tests {
		var got string
		if call := shellCall(test.tools, "ls"); call != nil {
			got = call.name + " " + string(call.arguments)
		}
		if got != test.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, test.want)
		}
	}
}
