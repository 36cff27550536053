package rehearsal

import (
	"bytes"
	"slices"
	"strings"
	"testing"
)

var (
	bashTool  = tool{name: "Bash", schema: []byte(`{"properties":{"command":{"type":"string"}}}`)}
	agentTool = tool{name: "Agent", schema: []byte(`{"properties":{"prompt":{"type":"string"}}}`)}

	threeChunks = bytes.Repeat([]byte("#"), 2*chunkBytes+1)
)

func user(text string) part { return part{raw: []byte(text)} }

func spoken(said move) part {
	raw := []byte(said.text)
	if len(said.calls) > 0 {
		raw = append(raw, said.calls[0].arguments...)
	}
	return part{raw: raw, fromModel: true}
}

// play acts as an agent until the provider stops calling. forget edits the history before each request.
func play(t *testing.T, script Script, talk conversation, forget func(conversation) []part) (calls []string, end conversation) {
	t.Helper()
	for range 10 {
		if forget != nil {
			talk.parts = forget(talk)
		}
		said := next(script, talk)
		talk.parts = append(slices.Clone(talk.parts), spoken(said))
		if len(said.calls) == 0 {
			return calls, talk
		}
		calls = append(calls, said.calls[0].name+" "+markPattern().FindString(string(said.calls[0].arguments)))
		talk.parts = append(talk.parts, user("ok"))
	}
	t.Fatalf("the script does not end: %q", calls)
	return nil, talk
}

func TestScriptsPlayOut(t *testing.T) {
	both := []tool{agentTool, bashTool}
	inOrder := []string{"Bash rehearsal-main-1", "Bash rehearsal-main-2", "Bash rehearsal-main-3"}
	tests := map[string]struct {
		script Script
		tools  []tool
		want   []string
	}{
		"no solution":           {Script{Subagent: true}, both, nil},
		"no tools":              {Script{Solution: threeChunks}, nil, nil},
		"one full chunk":        {Script{Solution: threeChunks[:chunkBytes]}, both, inOrder[:1]},
		"three chunks":          {Script{Solution: threeChunks}, both, inOrder},
		"subagent":              {Script{Solution: threeChunks, Subagent: true}, both, []string{"Agent rehearsal-subagent-0"}},
		"subagents not offered": {Script{Solution: threeChunks, Subagent: true}, []tool{bashTool}, inOrder},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			calls, end := play(t, test.script, conversation{tools: test.tools, parts: []part{user("Fix it.")}}, nil)
			if !slices.Equal(calls, test.want) {
				t.Errorf("calls = %q, want %q", calls, test.want)
			}
			end.parts = append(end.parts, user("Are you sure?"))
			if again := next(test.script, end); len(again.calls) > 0 {
				t.Errorf("a later turn called %s again", again.calls[0].name)
			}
		})
	}
}

func TestOnlyTheSubagentRunsTheSolution(t *testing.T) {
	script, tools := Script{Solution: threeChunks, Subagent: true}, []tool{agentTool, bashTool}
	handover := next(script, conversation{tools: tools, parts: []part{user("Fix it.")}})

	calls, sub := play(t, script, conversation{tools: tools, parts: []part{user(string(handover.calls[0].arguments))}}, nil)
	want := []string{"Bash rehearsal-subagent-1", "Bash rehearsal-subagent-2", "Bash rehearsal-subagent-3"}
	if !slices.Equal(calls, want) || !next(script, sub).toSubagent {
		t.Errorf("the subagent's calls = %q, want %q, all marked as a subagent's", calls, want)
	}

	report := user("The background task ended: " + string(sub.parts[len(sub.parts)-1].raw))
	for name, parts := range map[string][]part{
		"while it runs":        {user("Fix it."), spoken(handover), user("Started.")},
		"once it has reported": {user("Fix it."), spoken(handover), user("Started."), report},
		"with its text dropped": {
			user("Fix it."), spoken(move{calls: handover.calls}), report,
		},
	} {
		if said := next(script, conversation{tools: tools, parts: parts}); len(said.calls) > 0 || said.toSubagent {
			t.Errorf("%s, the lead was told %+v", name, said)
		}
	}
}

func TestProgressOutlivesForgetting(t *testing.T) {
	script := Script{Solution: threeChunks}
	for name, forget := range map[string]func(conversation) []part{
		"only the last turn is kept": func(talk conversation) []part { return talk.parts[max(0, len(talk.parts)-2):] },
		"a summary asked for with tools": func(talk conversation) []part {
			return []part{user(next(script, talk).text)}
		},
		"a summary asked for without tools": func(talk conversation) []part {
			return []part{user(next(script, conversation{parts: talk.parts}).text)}
		},
	} {
		calls, _ := play(t, script, conversation{tools: []tool{bashTool}, parts: []part{user("Fix it.")}}, forget)
		if got := strings.Join(calls, ", "); got != "Bash rehearsal-main-1, Bash rehearsal-main-2, Bash rehearsal-main-3" {
			t.Errorf("%s: calls = %s", name, got)
		}
	}
}
