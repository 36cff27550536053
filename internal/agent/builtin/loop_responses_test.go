package builtin

import (
	"bytes"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"paircheck/internal/agent"
	"paircheck/internal/evidence/model"
	"paircheck/test/testenv"
)

func TestWhichProtocolAnArmSpeaks(t *testing.T) {
	const vendor, other = "api.openai.com", "a custom endpoint"
	for _, c := range []struct {
		api                  model.API
		provider, args, want string
	}{
		{model.OpenAI, vendor, "", responses},
		{model.OpenAI, other, "--max-tokens 9", chat},
		{model.OpenAI, vendor, "--protocol=chat", chat},
		{model.OpenAI, other, "--protocol responses", responses},
		{model.Anthropic, other, "", ""},
		{model.OpenAI, other, "--protocol response", `--protocol cannot be "response"`},
		{model.OpenAI, other, "--protocol", `--protocol cannot be ""`},
		{model.Anthropic, other, "--protocol chat", "--protocol is for the openai API"},
	} {
		launch, err := Adapter{}.Launch(agent.Settings{API: c.api, Model: "gpt-5.5", Args: strings.Fields(c.args)}, agent.Env{Provider: c.provider})
		got := launch.Env[protocolEnv]
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
		if c.args == "" && !slices.Equal(launch.Argv[2:], []string{"--api", string(c.api), "--model", "gpt-5.5"}) {
			t.Errorf("an older snapshot would refuse %q", launch.Argv)
		}
	}
}

func TestResponsesThatDoNotComplete(t *testing.T) {
	const call = `{"type":"function_call","call_id":"a","name":"shell","arguments":"{\"command\":\"echo >ran\"}"}`
	const called = `{"type":"response.output_item.done","item":` + call + `}`
	for name, c := range map[string]struct {
		reply http.HandlerFunc
		want  status
		turns int
		cause string
	}{
		"failed":     {stream(called, `{"type":"response.failed","response":{"error":{"code":"server_error"}}}`), failed, 0, "server_error"},
		"no reason":  {stream(called, `{"type":"response.failed","response":{}}`), failed, 0, "is failed"},
		"an error":   {stream(called, `{"type":"error","code":"rate_limit_exceeded"}`), failed, 0, "rate_limit_exceeded"},
		"cut":        {stream(called), failed, 0, "ended before"},
		"unfinished": {plain(`{"status":"in_progress","output":[` + call + `]}`), failed, 0, "is in_progress"},
		"filtered": {
			stream(called, `{"type":"response.incomplete","response":{"incomplete_details":{"reason":"content_filter"}}}`), done, 1, "",
		},
		"always too long": {stream(called, `{"type":"response.incomplete","response":{}}`), failed, maxTruncations, "ran out of tokens"},
	} {
		t.Run(name, func(t *testing.T) {
			s := new(session).run(t, serve(t, c.reply).url, responses)
			s.wantResult(t, c.want, c.turns, c.cause)
			if s.file("ran") != "" {
				t.Error("the call ran")
			}
		})
	}
}

func TestRecordedResponses(t *testing.T) {
	lines, err := os.ReadFile(testenv.Shared(t, "providers", "replies.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	var replies, calls, reasoned int
	for line := range bytes.Lines(lines) {
		recorded, err := decode[struct {
			File   string `json:"file"`
			Path   string `json:"path"`
			Status int    `json:"status"`
			Body   string `json:"body"`
		}](line)
		if err != nil {
			t.Fatal(err)
		}
		if recorded.Path != "/v1/responses" {
			continue
		}
		replies++
		listening := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(recorded.Status)
			_, _ = io.WriteString(w, recorded.Body)
		}, finished)
		// Without tools, no recorded call is run.
		s := new(session).run(t, listening.url, responses, "--no-tools")
		body := strings.ReplaceAll(recorded.Body, `": "`, `":"`)
		requests, _ := listening.seen()
		switch {
		case recorded.Status != http.StatusOK:
			s.wantResult(t, failed, 0, "the server answered 400")
		case strings.Contains(body, `"type":"function_call"`):
			calls++
			s.wantResult(t, done, 2, "")
			next, _ := decode[responsesDialogue]([]byte(requests[1]))
			if !answersEachCall(next.Input, body) {
				t.Errorf("%s: the calls went back as %s", recorded.File, requests[1])
			}
			if strings.Contains(body, `"encrypted_content":"`) {
				reasoned++
				if sent := next.Input[1].Encrypted; sent == "" || !strings.Contains(body, `"`+sent+`"`) {
					t.Errorf("%s: the reasoning went back as %s", recorded.File, requests[1])
				}
			}
		default:
			s.wantResult(t, done, 1, "")
			if len(requests) != 1 || strings.Contains(s.stdout.String(), `"text":""`) {
				t.Errorf("%s: %d requests gave %s", recorded.File, len(requests), &s.stdout)
			}
		}
	}
	t.Logf("%d replies, %d with a call, %d of those with encrypted reasoning", replies, calls, reasoned)
	if reasoned == 0 {
		t.Error("no reply has both reasoning and a call")
	}
}

// answersEachCall reports whether the input repeats the calls of a reply's body, and then answers them in order.
func answersEachCall(input []responsesItem, body string) bool {
	var called, answered []string
	for _, item := range input {
		if item.Output != nil {
			answered = append(answered, item.CallID)
		} else if strings.Contains(body, `"call_id":"`+item.CallID+`"`) && strings.Contains(body, string(encode(item.Arguments))) {
			called = append(called, item.CallID)
		}
	}
	return len(called) > 0 && slices.Equal(called, answered)
}
