package hookwrap_test

import (
	"strings"
	"testing"

	"paircheck/internal/agent/hookwrap"
)

func TestRead(t *testing.T) {
	specific := func(members string) string { return `{"hookSpecificOutput":{` + members + `}}` }
	for _, test := range []struct {
		agent, event string
		status       int
		stdout       string
		want         hookwrap.Effect
	}{
		{"claude", "PreToolUse", 0, "", hookwrap.None},
		{"claude", "PreToolUse", 0, "only in the transcript", hookwrap.None},
		{"claude", "SessionStart", 0, "Be brief.", hookwrap.Changes},
		{"claude", "SessionStart", 0, " \n", hookwrap.None},
		{"claude", "SessionStart", 0, `{"systemMessage":"for the user"}`, hookwrap.None},
		{"claude", "SessionStart", 2, "", hookwrap.RefusesInVain},
		{"claude", "PreToolUse", 2, "", hookwrap.Refuses},
		{"claude", "PreToolUse", 1, `{"decision":"block"}`, hookwrap.Fails},
		{"claude", "PreToolUse", 0, specific(`"permissionDecision":"allow"`), hookwrap.None},
		{"claude", "PreToolUse", 0, specific(`"updatedInput":{"command":"rtk ls"}`), hookwrap.Changes},
		{"claude", "PreToolUse", 0, specific(`"updatedInput":{"timeout":1.0, "command":"l\u0073"}`), hookwrap.None},
		{"claude", "PostToolUse", 0, specific(`"additionalContext":""`), hookwrap.None},
		{"claude", "PostToolUse", 0, specific(`"additionalContext":"more"`), hookwrap.Changes},
		{"claude", "PostToolUse", 0, specific(`"updatedToolOutput":"never shown"`), hookwrap.None},
		{"claude", "PostToolUse", 0, specific(`"additionalContext":"<this> is ignored"`), hookwrap.None},
		{"claude", "PostToolUse", 0, specific(`"updatedInput":{"command":"rtk ls"}`), hookwrap.None},
		{"claude", "PreToolUse", 0, `{"decision":"block","reason":"ignored"}`, hookwrap.RefusesInVain},
		{"claude", "PostToolUse", 0, `{"continue":false}`, hookwrap.Refuses},
		{"claude", "Stop", 0, `{"continue":false}`, hookwrap.RefusesInVain},
		{"codex", "PreToolUse", 0, specific(`"updatedInput":{"command":"rtk ls"}`), hookwrap.None},
		{"codex", "PreToolUse", 0, specific(`"updatedInput":{"command":"rtk ls"},"permissionDecision":"allow"`), hookwrap.Changes},
		{"codex", "PreToolUse", 0, specific(`"permissionDecision":"deny"`), hookwrap.Refuses},
		{"codex", "PreToolUse", 0, `{"decision":"deny"}`, hookwrap.None},
		{"gemini", "BeforeTool", 0, `{"decision":"deny"}`, hookwrap.Refuses},
		{"gemini", "BeforeTool", 0, specific(`"updatedInput":{"command":"rtk ls"}`), hookwrap.None},
		{"gemini", "BeforeTool", 0, specific(`"tool_input":{"command":"rtk ls"}`), hookwrap.Changes},
		{"gemini", "SessionStart", 0, "Be brief.", hookwrap.None},
	} {
		ended := hookwrap.Ended{Agent: test.agent, Event: test.event, Status: test.status, Stdout: test.stdout, Inputs: [][]byte{[]byte(`{"command":"ls","timeout":1}`)}}
		sent := func(text string) bool { return !strings.Contains(text, "ignored") }
		if got := ended.Read().Confirmed(sent, false); got != test.want {
			t.Errorf("%+v: got %d", test, got)
		}
	}
}

func TestAProgramThatCannotStartIsNoRefusal(t *testing.T) {
	for stderr, want := range map[string]hookwrap.Effect{
		"python3: can't open file '/hooks/trim.py': [Errno 2] No such file or directory": hookwrap.Misfires,
		"sh: 0: cannot open trim.sh: No such file":                                       hookwrap.Misfires,
		"trim.sh: line 3: syntax error: unexpected end of file":                          hookwrap.Misfires,
		`Can't open perl script "trim.pl": No such file or directory`:                    hookwrap.Misfires,
		"usage: trim [-h]\ntrim: error: unrecognized arguments: --fast":                  hookwrap.Misfires,
		"error: unrecognized subcommand 'hook'":                                          hookwrap.Misfires,
		"Use rg, not grep.":                                                              hookwrap.Refuses,
		"The build failed:\nrun.sh: line 3: syntax error":                                hookwrap.Refuses,
	} {
		if got := (hookwrap.Ended{Agent: "claude", Event: "PostToolUse", Status: 2, Stderr: stderr}).Read().Effect; got != want {
			t.Errorf("%q: got %d, want %d", stderr, got, want)
		}
	}
}
