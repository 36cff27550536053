package wire

import (
	"bufio"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"paircheck/internal/evidence/trace"
	"paircheck/internal/evidence/usage"
	"paircheck/internal/provider/rehearsal"
)

func listenTo(request Request, reply string) trace.Answer {
	listener := request.NewListener()
	if reply = strings.TrimSpace(reply); reply[0] == '{' || reply[0] == '[' {
		listener.Hear([]byte(reply))
		return listener.Answer()
	}
	for scanner := NewScanner(bufio.NewReader(strings.NewReader(reply))); ; {
		frame, err := scanner.Next()
		listener.Hear(frame.Data)
		if err != nil {
			return listener.Answer()
		}
	}
}

func TestAnAnswerThatIsReplayedIsHeardAgainInEveryProtocol(t *testing.T) {
	long := `{"command":"echo \"` + strings.Repeat("é ", 900) + `\""}`
	calls := []trace.Call{{ID: "a", Name: "sh", Arguments: long}, {ID: "b", Name: "sh", Arguments: `{}`}}
	codex := []trace.Call{
		{ID: "a", Namespace: "functions", Name: "exec", Form: trace.Freeform, Arguments: "text(1)\n"},
		{ID: "b", Name: "tool_search", Form: trace.ToolSearch, Arguments: `{"query":"x"}`},
	}
	const talk = `"model":"m","messages":[{"role":"user","content":"Hi"}],"input":"Hi","contents":[{}]`
	for _, path := range []string{
		"/v1/messages", "/v1/chat/completions", "/v1/responses",
		"/v1beta/models/m:generateContent", "/v1beta/models/m:streamGenerateContent", "/v1beta/models/m:streamGenerateContent?alt=sse",
	} {
		answers := []trace.Answer{{Text: "Two\nlines", Calls: calls}, {Calls: calls}, {Text: "Done."}}
		if path == "/v1/responses" {
			answers = append(answers, trace.Answer{Calls: codex})
		}
		for _, body := range []string{"{" + talk + "}", `{"stream":true,` + talk + "}"} {
			for _, want := range answers {
				provider, reply := rehearsal.New(), httptest.NewRecorder()
				prefix := provider.Add("t", rehearsal.Script{Recorded: func(string, []byte) (trace.Answer, usage.Usage) { return want, usage.Usage{Input: 1} }})
				provider.ServeHTTP(reply, httptest.NewRequest(http.MethodPost, prefix+path, strings.NewReader(body)))
				endpoint, _ := Route(http.MethodPost, strings.TrimSuffix(path, "?alt=sse"))
				if diff := cmp.Diff(want, listenTo(Request{Endpoint: endpoint}, reply.Body.String())); diff != "" {
					t.Errorf("%s, %.15s: %s", path, body, diff)
				}
			}
		}
	}
}

func TestAnAnswerIsBounded(t *testing.T) {
	endpoint, _ := Route(http.MethodPost, "/v1/messages")
	delta := `data: {"delta":{"text":"` + strings.Repeat("x", 1000) + "\"}}\n\n"
	if answer := listenTo(Request{Endpoint: endpoint}, strings.Repeat(delta, 1000)); !answer.Cut || len(answer.Text) > maxAnswer {
		t.Errorf("%d bytes, cut: %v", len(answer.Text), answer.Cut)
	}
}
