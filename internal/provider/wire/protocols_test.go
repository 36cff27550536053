package wire

import (
	"fmt"
	"slices"
	"testing"

	"paircheck/internal/evidence/event"
)

type streamCase struct {
	events  []string
	outcome event.Outcome
	usage   passes
	final   bool
}

func (c streamCase) check(t *testing.T, name string, got Reply) {
	t.Helper()
	if got.Outcome != c.outcome || !slices.Equal(got.Usage, c.usage) || got.FinalUsage != c.final {
		t.Errorf("%s: got %s %+v, final %v; want %s %+v, final %v", name, got.Outcome, got.Usage, got.FinalUsage, c.outcome, c.usage, c.final)
	}
}

func TestARepeatedMessageCountsOnceAtItsLastValue(t *testing.T) {
	events := []string{
		`{"type":"message_start","message":{"id":"msg_1","usage":{"input_tokens":7,"cache_read_input_tokens":0,"output_tokens":9}}}`,
		delta(`"input_tokens":7,"output_tokens":9`), lastDelta(`"input_tokens":7,"output_tokens":159`), `{"type":"message_stop"}`,
	}
	streamCase{events, event.Answered, passes{{Input: 7, Output: 159}}, true}.check(t, "9, 9, 159", follow(t, messages, events, false))
}

func TestWhatRequestsAskFor(t *testing.T) {
	const deferred = `"<system-reminder>\nThe following deferred tools are now available via ToolSearch. Load them:\nWebFetch\nmcp__a-b__c\n</system-reminder>"`
	searching := func(message string) string { return `{"tools":[{"name":"ToolSearch"}],"messages":[` + message + `]}` }
	for _, c := range []struct{ path, body, want string }{
		{messages, searching(`{"role":"user","content":[{"text":"Hi"},{"text":` + deferred + `}]}`), "  false [ToolSearch WebFetch mcp__a-b__c]"},
		{messages, searching(`{"role":"system","content":` + deferred + `}`), "  false [ToolSearch WebFetch mcp__a-b__c]"},
		{messages, searching(`{"role":"user","content":[{"type":"tool_result","content":` + deferred + `}]}`), "  false [ToolSearch]"},
		{messages, `{"messages":[{"role":"user","content":` + deferred + `}]}`, "  false []"},
		{responses, `{"model":"m","stream":true,"reasoning":{"effort":"low"},"input":"Hi","tools":[{"type":"function","name":"a"},{"type":"web_search"}]}`,
			"m low true [a web_search]"},
		{responses, `{"input":["odd",{"type":"additional_tools","tools":[
			{"type":"namespace","name":"functions","tools":[{"type":"custom","name":"exec","description":"declare const tools: { inner(args: {}) }"}]},
			{"type":"namespace","name":"mcp__db","tools":[{"type":"function","name":"query"}]}]}]}`, "  false [exec inner mcp__db__query]"},
		{geminiStream, `{"model":"other","generationConfig":{"thinkingConfig":{"thinkingLevel":"HIGH"}},"tools":[{"functionDeclarations":[{"name":"a"}]}]}`,
			"m high true [a]"},
		{gemini, `{"generation_config":{"thinking_config":{"thinking_budget":8192}},"tools":[{"function_declarations":[{"name":"a"}]}]}`, "m 8192 false [a]"},
		{"/v1beta/models/gemini-2.5-pro:countTokens", `{}`, "gemini-2.5-pro  false []"},
	} {
		r := request(t, c.path, c.body)
		if got := fmt.Sprintf("%s %s %v %v", r.Model, r.Effort, r.Stream, r.Tools); got != c.want {
			t.Errorf("%s:\n got %q\nwant %q", c.body, got, c.want)
		}
	}
}

func TestToolsThatRepliesCall(t *testing.T) {
	var many []string
	for n := range 2 * maxTools {
		many = append(many, itemDone(fmt.Sprintf(`{"type":"function_call","name":"t%d"}`, n)))
	}
	if got := follow(t, responses, many, false).Tools; len(got) != maxTools {
		t.Errorf("%d tools were kept", len(got))
	}
	for want, reply := range map[string]Reply{
		"[a b]": readBody(t, messages, `{"content":[{"type":"text"},{"name":"a"},{"name":"b"},{"name":"a"}]}`),
		"[c]":   follow(t, messages, []string{`{"type":"content_block_start","content_block":{"type":"tool_use","name":"c"}}`}, false),
		"[d]":   readBody(t, chat, `{"choices":[{"message":{"tool_calls":[{"custom":{"name":"d"}}]}}]}`),
		"[e]":   follow(t, chat, []string{`{"choices":[{"delta":{"tool_calls":[{"function":{"name":"e"}},{"function":{"arguments":"{"}}]}}]}`}, false),
		"[f]":   readBody(t, gemini, `{"candidates":[{"content":{"parts":[{"text":"Hi"},{"functionCall":{"name":"f"}}]}}]}`),
		"[n__g web_search]": readBody(t, responses,
			`{"output":[{"type":"message"},{"type":"function_call","namespace":"n","name":"g"},`+responseSearch+`]}`),
		"[exec h]": follow(t, responses, []string{itemDone(`{"type":"custom_tool_call","name":"exec","input":"await tools.h({})"}`)}, false),
	} {
		if got := fmt.Sprint(reply.Tools); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
