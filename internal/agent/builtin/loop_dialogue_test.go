package builtin

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

// Each golden file holds the transcript and the last request, which shows what went back to the model.
func TestDialogues(t *testing.T) {
	everyFlag := []string{"--effort", "high", "--max-tokens", "900"}
	tests := map[string]struct {
		key     string
		args    []string
		replies []http.HandlerFunc
	}{
		"anthropic_stream": {"made-up", everyFlag, []http.HandlerFunc{stream(
			`{"type":"message_start","message":{"content":[]}}`,
			`{"type":"ping"}`,
			`{"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":"","novel":1}}`,
			`{"type":"content_block_delta","index":0,"delta":{"type":"thinking_delta","thinking":"Let me "}}`,
			`{"type":"content_block_delta","index":0,"delta":{"type":"thinking_delta","thinking":"look."}}`,
			`{"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":"c2ln"}}`,
			`{"type":"content_block_start","index":1,"content_block":{"type":"redacted_thinking","data":"opaque"}}`,
			`{"type":"content_block_start","index":2,"content_block":{"type":"text","text":""}}`,
			`{"type":"content_block_start","index":3,"content_block":{"type":"tool_use","id":"a","name":"shell","input":{}}}`,
			`{"type":"content_block_delta","index":3,"delta":{"type":"input_json_delta","partial_json":"{\"command\":"}}`,
			`{"type":"content_block_delta","index":3,"delta":{"type":"input_json_delta","partial_json":"\"echo one\"}"}}`,
			`{"type":"content_block_start","index":4,"content_block":{"type":"tool_use","id":"b","name":"shell","input":{}}}`,
			`{"type":"content_block_delta","index":4,"delta":{"type":"input_json_delta","partial_json":"{command: ls"}}`,
			`{"type":"content_block_start","index":5,"content_block":{"type":"tool_use","id":"c","name":"edit","input":{}}}`,
			`{"type":"message_delta","delta":{"stop_reason":"tool_use"}}`,
			`{"type":"message_stop"}`,
		)}},
		"anthropic_truncated": {"", nil, []http.HandlerFunc{
			plain(`{"stop_reason":"max_tokens","content":[{"type":"thinking","thinking":"Unsigned"}]}`),
			plain(` {"stop_reason":"max_tokens","content":[{"type":"thinking","thinking":"","signature":"c2ln"},
				{"type":"tool_use","id":"a","name":"shell","input":{"command":"echo whole"}},
				{"type":"tool_use","id":"b","name":"shell","input":{"command":"echo half"}}]}`),
			plain(`{"stop_reason":"max_tokens","content":[{"type":"text","text":"So far"}]}`),
		}},
		"anthropic_no_tools": {"", []string{"--no-tools"}, []http.HandlerFunc{
			plain(`{"content":[{"type":"tool_use","id":"a","name":"shell","input":{"command":"echo ran"}}]}`),
		}},
		"openai_stream": {"made-up", everyFlag, []http.HandlerFunc{stream(
			`{"choices":[]}`,
			`{"choices":[{"delta":{"role":"assistant","content":null,"reasoning_content":"Let me "}}],"error":null}`,
			`{"choices":[{"delta":{"content":"Looking.","reasoning_content":"look."},"finish_reason":null}]}`,
			`{"choices":[{"delta":{"tool_calls":[{"index":0,"id":"a","function":{"name":"shell","arguments":"{\"command\":"}}]}}]}`,
			`{"choices":[{"delta":{"tool_calls":[{"index":1,"id":"b","function":{"name":"shell","arguments":"{command: ls"}}]}}]}`,
			`{"choices":[{"delta":{"tool_calls":[{"index":0,"function":{"arguments":"\"echo one; exit 3\"}"}}]}}]}`,
			`{"choices":[{"delta":{"tool_calls":[{"index":2,"id":"c","function":{"name":"edit","arguments":null}}]}}]}`,
			`{"choices":[{"delta":{},"finish_reason":"tool_calls"}]}`,
			`{"choices":[],"usage":{"prompt_tokens":1}}`,
			`[DONE]`,
		)}},
		"openai_loose_server": {"", nil, []http.HandlerFunc{
			stream(
				`{"choices":[{"delta":{"tool_calls":[{"id":"a","function":{"name":"shell","arguments":"{\"command\":"},"extra_content":{"signed":"x"}}]}}]}`,
				`{"choices":[{"delta":{"tool_calls":[{"id":"a2","function":{"arguments":"\"echo one\"}"}}]}}]}`,
				`{"choices":[{"delta":{"tool_calls":[{"id":"b","function":{"name":"shell","arguments":"{\"command\":7}"}}]}}]}`,
				`[DONE]`,
			),
			plain(`{"choices":[{"finish_reason":"stop","message":{"reasoning":"Hm.",
				"tool_calls":[{"function":{"name":"shell","arguments":{"command":"echo two"}}}]}}]}`),
		}},
		"responses_stream": {"made-up", everyFlag, []http.HandlerFunc{stream(
			`{"type":"response.created","response":{"status":"in_progress","output":[],"error":null,"incomplete_details":null}}`,
			`{"type":"response.output_item.added","item":{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"half"}}`,
			`{"type":"response.output_item.done","item":{"type":"reasoning","id":"rs_1","status":"completed","summary":[],"encrypted_content":"whole"}}`,
			`{"type":"response.output_text.delta","delta":"Looking."}`,
			`{"type":"response.output_item.done","item":{"type":"message","id":"msg_1","status":"completed","role":"assistant",`+
				`"phase":"commentary","content":[{"type":"output_text","text":"Looking.","annotations":[]}]}}`,
			`{"type":"response.output_item.done","item":{"type":"function_call","id":"fc_1","call_id":"a","name":"shell","arguments":"{\"command\":\"true\"}"}}`,
			`{"type":"response.output_item.done","item":{"type":"function_call","id":"fc_2","call_id":"b","name":"shell","arguments":"{command: ls"}}`,
			`{"type":"response.completed","response":{"output":[]}}`,
		)}},
		"responses_loose_server": {"", nil, []http.HandlerFunc{
			plain(`{"output":[{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":null},
				{"type":"function_call","id":"fc_1","name":"shell","arguments":{"command":"echo one"}}]}`),
			plain(`{"output":[{"type":"reasoning","id":"rs_2","summary":[],"content":[{"type":"reasoning_text","text":"Hm."}]},
				{"type":"function_call","id":"fc_2","call_id":"b","name":"shell","arguments":"{\"command\":\"echo two\"}"}]}`),
		}},
		"responses_truncated": {"", nil, []http.HandlerFunc{
			plain(`{"status":"incomplete","incomplete_details":{"reason":"max_output_tokens"},
				"output":[{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"alone"}]}`),
			stream(`{"type":"response.incomplete","response":{"incomplete_details":{"reason":"max_output_tokens"},` +
				`"output":[{"type":"function_call","call_id":"a","name":"shell","arguments":"{\"command\":\"echo ha"}]}}`),
		}},
		"openai_truncated": {"", nil, []http.HandlerFunc{
			stream(`{"choices":[{"delta":{"content":"So far"},"finish_reason":"length"}]}`),
			plain(`{"choices":[{"finish_reason":"length","message":{
				"tool_calls":[{"id":"a","function":{"name":"shell","arguments":"{\"command\":\"echo half\"}"}}]}}]}`),
		}},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			api, _, _ := strings.Cut(name, "_")
			listening := serve(t, append(test.replies, finished)...)
			s := &session{dir: t.TempDir(), key: test.key, prompt: "Fix caf\xe9."}
			if err := os.WriteFile(filepath.Join(s.dir, "AGENTS.md"), []byte("Be brief."), 0o600); err != nil {
				t.Fatal(err)
			}
			s.run(t, listening.url, api, test.args...).wantResult(t, done, len(test.replies)+1, "")

			requests, last := listening.seen()
			body := jsontext.Value(requests[len(requests)-1])
			if !body.IsValid() {
				t.Fatalf("the request is not strict JSON: %s", body)
			}
			if err := body.Indent(); err != nil {
				t.Fatal(err)
			}
			golden(t, name, s.stdout.String()+"\n"+describe(last)+"\n"+string(body)+"\n")
		})
	}
}

func TestEndlessTruncationIsAnError(t *testing.T) {
	listening := serve(t, stream(`{"choices":[{"delta":{"content":"And"},"finish_reason":"length"}]}`))
	new(session).run(t, listening.url, "openai").wantResult(t, failed, maxTruncations, "ran out of tokens")
}

func TestEvents(t *testing.T) {
	long := strings.Repeat("x", 1<<20)
	for text, want := range map[string][]string{
		": comment\n\nevent: a\ndata: 1\n\ndata:2\n\n": {"1", "2"},
		"data: 1\r\n\r\ndata: 2\r\n\r\n":               {"1", "2"},
		"data:[1,\ndata:2]\n\n":                        {"[1,\n2]"},
		"data: no blank line":                          {"no blank line"},
		"data: " + long + "\n\n":                       {long},
	} {
		var got []string
		for data := range events(strings.NewReader(text)) {
			got = append(got, string(data))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%.50q gave %.50q", text, got)
		}
	}
}
