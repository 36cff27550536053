package known_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"paircheck/internal/agent"
	"paircheck/internal/evidence/event"
	"paircheck/internal/provider/wire"
)

func TestRole(t *testing.T) {
	const (
		judge    = "You are evaluating a hook in Claude Code."
		toolless = `"allowed_tools":[]`
	)
	endpoint, _ := wire.Route(http.MethodPost, "/v1/messages")
	for _, test := range []struct {
		agent, settings, header, tools, text string
		onArmModel                           bool
		want                                 event.Role
	}{
		{"claude", "", "", "Bash", "", true, event.Main},
		{"claude", "", "", "Bash", "", false, event.Main},
		{"claude", "", "", "Bash", judge, true, event.Main},
		{"claude", toolless, "", "", "", true, event.Main},
		{"claude", toolless, "", "", judge, true, event.Side},
		{"claude", "", "", "StructuredOutput", judge, false, event.Side},
		{"claude", "", "", "web_search", "", true, event.Side},
		{"claude", "", "", "", "", false, event.Side},
		{"claude", "", "X-Claude-Code-Agent-Id:a", "Bash", "", true, event.Subagent},
		{"codex", "", "", "exec", "", true, event.Main},
		{"codex", "", "X-Openai-Subagent:collab_spawn", "exec", "", true, event.Subagent},
		{"codex", "", "X-Openai-Subagent:compact", "exec", "", true, event.Side},
		{"gemini", "", "", "glob", "", true, event.Main},
		{"gemini", "", "", "glob complete_task", "", true, event.Subagent},
		{"gemini", "", "", "", "", true, event.Side},
		{"opencode", "", "", "bash", "", true, event.Main},
		{"opencode", "", "X-Parent-Session-Id:s", "bash", "", true, event.Subagent},
		{"builtin", "", "", "shell", "", true, event.Main},
		{"command", "", "", "", "", true, event.Main},
		{"command", "", "", "shell", "", false, event.Side},
	} {
		adapter, settings := arm{agent: test.agent, settings: test.settings}.parse(t)
		request, err := endpoint.ReadRequest(fmt.Appendf(nil, `{"model":"M","system":%q,"messages":[]}`, test.text))
		if err != nil {
			t.Fatal(err)
		}
		request.Tools = strings.Fields(test.tools)
		call := agent.Call{Header: http.Header{}, Request: request, OnArmModel: test.onArmModel, HasPrompt: func() bool { return true }}
		if name, value, found := strings.Cut(test.header, ":"); found {
			call.Header.Set(name, value)
		}
		if got := adapter.Role(settings, call); got != test.want {
			t.Errorf("%+v: got %v", test, got)
		}
	}
}
