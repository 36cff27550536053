package wire

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"paircheck/internal/base/label"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/usage"
)

type passes = []usage.Usage

func follow(t testing.TB, path string, events []string, broken bool) Reply {
	decoder := request(t, path, `{"stream":true}`).NewDecoder()
	for _, data := range events {
		decoder.Event([]byte(data))
	}
	return decoder.Reply(broken)
}

func readBody(t testing.TB, path, body string) Reply {
	decoder := request(t, path, `{}`).NewDecoder()
	decoder.Body([]byte(body))
	return decoder.Reply(false)
}

const chatTotals = `"prompt_tokens":100,"completion_tokens":10`

var usages = []struct {
	name, path, usage string
	want              passes
	final             bool
}{
	{"disjoint classes", messages, `"input_tokens":9,"cache_read_input_tokens":17102,"output_tokens":5,"output_tokens_details":{"thinking_tokens":3}`,
		passes{{Input: 9, CacheRead: 17102, Output: 5}}, true},
	{"cached inside the prompt", chat, `"prompt_tokens":17111,"prompt_tokens_details":{"cached_tokens":17102},"completion_tokens":5`,
		passes{{Input: 9, CacheRead: 17102, Output: 5}}, true},

	{"no cache details", messages, `"input_tokens":9,"cache_read_input_tokens":null,"output_tokens":5`, passes{{Input: 9, Output: 5, Unsplit: true}}, true},
	{"writes without a split", messages, `"input_tokens":9,"cache_creation_input_tokens":7,"output_tokens":5`, passes{{Input: 9, CacheWrite5m: 7, Output: 5}}, true},
	{"a split without a total", messages, `"input_tokens":9,"cache_creation":{"ephemeral_5m_input_tokens":2,"ephemeral_1h_input_tokens":3},"output_tokens":5`,
		passes{{Input: 9, CacheWrite5m: 2, CacheWrite1h: 3, Output: 5}}, true},
	{"a split above its total", messages, `"input_tokens":9,"cache_creation_input_tokens":2,"cache_creation":{"ephemeral_1h_input_tokens":3},"output_tokens":5`,
		passes{{Input: 9, CacheWrite1h: 2, Output: 5}}, false},
	{"standard service", messages, `"input_tokens":9,"output_tokens":5,"service_tier":"standard","speed":"standard","inference_geo":"not_available"`,
		passes{{Input: 9, Output: 5, Unsplit: true}}, true},
	{"other service", messages, `"input_tokens":9,"output_tokens":5,"service_tier":"priority","speed":"fast","inference_geo":"us","server_tool_use":{"web_search_requests":2}`,
		passes{{Input: 9, Output: 5, Unsplit: true, Tier: "priority", Speed: "fast", Region: "us", Searches: 2}}, true},
	{"all zero", messages, `"input_tokens":0,"cache_read_input_tokens":0,"output_tokens":0`, passes{{}}, false},
	{"no input count", messages, `"output_tokens":5`, passes{{Output: 5, Unsplit: true}}, false},
	{"negative", messages, `"input_tokens":9,"cache_read_input_tokens":-1,"output_tokens":5`, passes{{Input: 9, Output: 5, Unsplit: true}}, false},
	{"huge", messages, `"input_tokens":9223372036854775807,"output_tokens":5`, passes{{Output: 5, Unsplit: true}}, false},
	{"a count given twice", messages, `"input_tokens":9,"output_tokens":500,"output_tokens":5`, passes{{Input: 9, Output: 5, Unsplit: true}}, false},
	{"compaction is on top", messages, `"input_tokens":9,"cache_read_input_tokens":0,"cache_creation_input_tokens":4,"cache_creation":{"ephemeral_1h_input_tokens":4},"output_tokens":5,
		"iterations":[{"type":"compaction","input_tokens":900,"cache_read_input_tokens":0,"output_tokens":70},
		{"type":"message","model":"m","input_tokens":9,"cache_creation_input_tokens":4,"cache_creation":null,"output_tokens":5}]`,
		passes{{Input: 900, Output: 70}, {Input: 9, CacheWrite1h: 4, Output: 5}}, true},
	{"iterations that list only the extras", messages, `"input_tokens":9,"cache_read_input_tokens":0,"output_tokens":5,
		"iterations":[{"type":"advisor_message","model":"wise","input_tokens":900,"cache_read_input_tokens":0,"output_tokens":70}]`,
		passes{{Model: "wise", Input: 900, Output: 70}, {Input: 9, Output: 5}}, true},
	{"iterations short of the top level", messages, `"input_tokens":9,"output_tokens":5,"iterations":[{"type":"message","input_tokens":9,"output_tokens":1}]`,
		passes{{Input: 9, Output: 1, Unsplit: true}}, false},

	{"absent details", chat, chatTotals, passes{{Input: 100, Output: 10, Unsplit: true}}, true},
	{"null details", chat, chatTotals + `,"prompt_tokens_details":null`, passes{{Input: 100, Output: 10, Unsplit: true}}, true},
	{"null cached", chat, chatTotals + `,"prompt_tokens_details":{"cached_tokens":null}`, passes{{Input: 100, Output: 10, Unsplit: true}}, true},
	{"zero cached", chat, chatTotals + `,"prompt_tokens_details":{"cached_tokens":0}`, passes{{Input: 100, Output: 10}}, true},
	{"writes inside the prompt", chat, chatTotals + `,"prompt_tokens_details":{"cached_tokens":60,"cache_write_tokens":30}`,
		passes{{Input: 10, CacheRead: 60, CacheWrite5m: 30, Output: 10}}, true},
	{"other servers' names", chat, chatTotals + `,"prompt_cache_hit_tokens":60,"cache_creation_input_tokens":30`,
		passes{{Input: 10, CacheRead: 60, CacheWrite5m: 30, Output: 10}}, true},
	{"more cached than sent", chat, chatTotals + `,"prompt_tokens_details":{"cached_tokens":101}`, passes{{Input: 100, Output: 10, Unsplit: true}}, false},
	{"reasoning inside", chat, chatTotals + `,"total_tokens":110,"completion_tokens_details":{"reasoning_tokens":4}`, passes{{Input: 100, Output: 10, Unsplit: true}}, true},
	{"reasoning left out", chat, chatTotals + `,"total_tokens":150,"completion_tokens_details":{"reasoning_tokens":40}`, passes{{Input: 100, Output: 50, Unsplit: true}}, true},
	{"reasoning only in the total", chat, chatTotals + `,"total_tokens":150`, passes{{Input: 100, Output: 50, Unsplit: true}}, true},
	{"cache only in the total", chat, chatTotals + `,"total_tokens":150,"prompt_tokens_details":{"cached_tokens":40}`, passes{{Input: 60, CacheRead: 40, Output: 10}}, false},
	{"more reasoning than output", chat, chatTotals + `,"completion_tokens_details":{"reasoning_tokens":40}`, passes{{Input: 100, Output: 10, Unsplit: true}}, false},
	{"a total too small", chat, chatTotals + `,"total_tokens":105`, passes{{Input: 100, Output: 10, Unsplit: true}}, false},
	{"a whole float", chat, `"prompt_tokens":1e2,"completion_tokens":10.0`, passes{{Input: 100, Output: 10, Unsplit: true}}, true},
	{"a fraction and a string", chat, `"prompt_tokens":1.5,"completion_tokens":"10"`, passes{{Unsplit: true}}, false},
	{"empty", chat, ``, nil, false},
}

func TestUsage(t *testing.T) {
	for _, c := range usages {
		t.Run(c.name, func(t *testing.T) {
			want := Reply{Outcome: event.Answered, Model: "m", Usage: c.want, FinalUsage: c.final}
			if diff := cmp.Diff(want, readBody(t, c.path, `{"model":"m","usage":{`+c.usage+`}}`), cmpopts.IgnoreFields(Reply{}, "Helpers")); diff != "" {
				t.Error(diff)
			}
		})
	}
}

const (
	start = `{"type":"message_start","message":{"model":"m","usage":{"input_tokens":10,"cache_read_input_tokens":20,"cache_creation_input_tokens":7,
		"cache_creation":{"ephemeral_5m_input_tokens":3,"ephemeral_1h_input_tokens":4},"output_tokens":1}}}`
	text       = `{"type":"content_block_delta","delta":{"text":"\"usage\""}}`
	stop       = `{"type":"message_stop"}`
	overloaded = `{"type":"error","error":{"type":"overloaded_error"}}`

	chatText  = `{"model":"m","choices":[{"delta":{"content":"a"},"finish_reason":null}],"usage":null}`
	chatStop  = `{"model":"m","choices":[{"finish_reason":"stop"}]}`
	chatCount = `{"choices":[],"usage":{` + chatTotals + `}}`
	done      = `[DONE]`
)

func delta(counts string) string {
	return `{"type":"message_delta","delta":{},"usage":{` + counts + `}}`
}

func lastDelta(counts string) string {
	return `{"type":"message_delta","delta":{"stop_reason":"end_turn"},"usage":{` + counts + `}}`
}

func started(output int64) passes {
	return passes{{Input: 10, CacheRead: 20, CacheWrite5m: 3, CacheWrite1h: 4, Output: output}}
}

var chatCounted = passes{{Input: 100, Output: 10, Unsplit: true}}

var streamed = []struct {
	name, path string
	events     []string
	broken     bool
	outcome    event.Outcome
	want       passes
	final      bool
}{
	{"counts are totals", messages, []string{start, text, delta(`"output_tokens":9`), delta(`"output_tokens":9`), lastDelta(`"output_tokens":159`), stop}, false, event.Answered, started(159), true},
	{"the split outlives the delta", messages, []string{start, lastDelta(`"input_tokens":10,"cache_read_input_tokens":null,"cache_creation_input_tokens":7,"output_tokens":9`), stop}, false, event.Answered, started(9), true},
	{"a delta of zeros", messages, []string{start, lastDelta(`"input_tokens":0,"cache_read_input_tokens":0,"output_tokens":9`), stop}, false, event.Answered, started(9), true},
	{"a server tool grows the prompt", messages, []string{start, lastDelta(`"input_tokens":50,"cache_creation_input_tokens":17,"output_tokens":9,"server_tool_use":{"web_search_requests":1}`), stop}, false, event.Answered,
		passes{{Input: 50, CacheRead: 20, CacheWrite5m: 13, CacheWrite1h: 4, Output: 9, Searches: 1}}, true},
	{"output shrinks", messages, []string{start, delta(`"output_tokens":9`), lastDelta(`"output_tokens":2`), stop}, false, event.Answered, started(2), false},
	{"cache reads vanish", messages, []string{start, lastDelta(`"input_tokens":10,"cache_read_input_tokens":0,"output_tokens":9`), stop}, false, event.Answered,
		passes{{Input: 10, CacheWrite5m: 3, CacheWrite1h: 4, Output: 9}}, false},
	{"only the opening count", messages, []string{start, text, stop}, false, event.Answered, started(1), false},
	{"text after the count", messages, []string{start, delta(`"output_tokens":9`), text, stop}, false, event.Answered, started(9), false},
	{"two starts", messages, []string{start, start, lastDelta(`"output_tokens":9`), stop}, false, event.Answered, started(9), false},
	{"ends early in good order", messages, []string{start, text}, false, event.Cut, started(1), false},
	{"breaks after a running count", messages, []string{start, delta(`"output_tokens":9`)}, true, event.Cut, started(9), false},
	{"breaks after the closing count", messages, []string{start, lastDelta(`"output_tokens":9`)}, true, event.Cut, started(9), true},
	{"an error first", messages, []string{overloaded}, false, event.Unavailable, nil, false},
	{"an error midway", messages, []string{start, text, overloaded}, false, event.Cut, started(1), false},
	{"a billing error midway", messages, []string{start, `{"type":"error","error":{"type":"billing_error"}}`}, false, event.Refused, started(1), false},
	{"nothing", messages, nil, false, event.Cut, nil, false},

	{"usage last", chat, []string{chatText, chatStop, chatCount, done}, false, event.Answered, chatCounted, true},
	{"usage repeated", chat, []string{chatText, chatStop, chatCount, chatCount, done}, false, event.Answered, chatCounted, true},
	{"usage with the finish, and no DONE", chat, []string{`{"choices":[{"finish_reason":"stop"}],"usage":{` + chatTotals + `}}`}, false, event.Answered, chatCounted, true},
	{"no usage", chat, []string{chatText, chatStop, done}, false, event.Answered, nil, false},
	{"usage only before the text", chat, []string{chatCount, chatText, chatStop, done}, false, event.Answered, chatCounted, false},
	{"a running count, then silence", chat, []string{`{"choices":[{}],"usage":{` + chatTotals + `}}`}, false, event.Cut, chatCounted, false},
	{"a tier", chat, []string{`{"service_tier":"flex"}`, chatStop, chatCount, done}, false, event.Answered, passes{{Input: 100, Output: 10, Unsplit: true, Tier: "flex"}}, true},
	{"the default tier", chat, []string{`{"service_tier":"default"}`, chatStop, chatCount, done}, false, event.Answered, chatCounted, true},
	{"an overflow first", chat, []string{`{"error":{"type":"BadRequestError","code":400}}`, done}, false, event.Rejected, nil, false},
	{"an error midway", chat, []string{chatText, `{"error":"boom"}`, done}, false, event.Cut, nil, false},
}

func TestStreams(t *testing.T) {
	for _, c := range streamed {
		t.Run(c.name, func(t *testing.T) {
			got := follow(t, c.path, c.events, c.broken)
			if diff := cmp.Diff(c.want, got.Usage); diff != "" || got.Outcome != c.outcome || got.FinalUsage != c.final {
				t.Errorf("got %s, final %v\n%s", got.Outcome, got.FinalUsage, diff)
			}
		})
	}
}

func TestFallbackNamesBothModels(t *testing.T) {
	const second = `"input_tokens":8,"cache_read_input_tokens":0,"cache_creation_input_tokens":0,"output_tokens":9`
	got := follow(t, messages, []string{start, lastDelta(second + `,"iterations":[
		{"type":"message","input_tokens":10,"cache_read_input_tokens":20,"output_tokens":2},
		{"type":"fallback_message","model":"other",` + second + `}]`), stop}, false)
	want := Reply{Outcome: event.Answered, Model: "other", FinalUsage: true,
		Usage: passes{{Model: "m", Input: 10, CacheRead: 20, Output: 2}, {Input: 8, Output: 9}}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestOnlyUnaskedUsageIsWithheld(t *testing.T) {
	for body, want := range map[string][]Step{
		`{"stream":true}`: {Pass, Pass, Withhold, Last},
		`{"stream":true,"stream_options":{"include_usage":true}}`: {Pass, Pass, Pass, Last},
	} {
		decoder := request(t, chat, body).NewDecoder()
		var got []Step
		for _, data := range []string{`{"choices":[]}`, `{"choices":[{}],"usage":{` + chatTotals + `}}`, chatCount, done} {
			got = append(got, decoder.Event([]byte(data)))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %v", body, got)
		}
	}
}

func TestBodiesThatAreNoAnswer(t *testing.T) {
	for body, want := range map[string]event.Outcome{
		`{"model":"m","usage":{"inp`: event.Cut, ``: event.Cut, `null`: event.Cut, `[]`: event.Cut,
		`{"error":{"code":429}}`: event.Unavailable,
	} {
		for _, path := range []string{messages, chat} {
			if got := readBody(t, path, body); got.Outcome != want || got.FinalUsage {
				t.Errorf("%s %s: got %+v", path, body, got)
			}
		}
	}
}

func TestFailures(t *testing.T) {
	const invalid = `{"type":"error","error":{"type":"invalid_request_error","message":"`
	for _, c := range []struct {
		status  int
		body    string
		outcome event.Outcome
		code    label.Label
	}{
		{401, `{"error":{"type":"authentication_error"}}`, event.Refused, "authentication_error"},
		{402, ``, event.Refused, ""},
		{403, `forbidden`, event.Refused, ""},
		{401, `<html>`, event.Refused, ""},
		{403, `<html>`, event.Unavailable, event.GatewayPage},
		{400, "\uFEFF\n<!DOCTYPE html>", event.Unavailable, event.GatewayPage},
		{404, ``, event.Unavailable, event.GatewayPage},
		{404, `{"message":"no Route matched with those values"}`, event.Unavailable, event.GatewayPage},
		{404, `{"error":"Not Found","status":404,"path":"/v1/messages"}`, event.Unavailable, event.GatewayPage},
		{405, `Method Not Allowed`, event.Unavailable, event.GatewayPage},
		{404, `{"error":{"code":"model_not_found"}}`, event.Rejected, "model_not_found"},
		{400, `Bad Request`, event.Unavailable, event.GatewayPage},
		{431, ``, event.Unavailable, event.GatewayPage},
		{400, `{"message":"the context is too long"}`, event.Rejected, ""},
		{409, ``, event.Unavailable, ""},
		{498, ``, event.Unavailable, ""},
		{429, `{"error":{"type":"insufficient_quota","code":null}}`, event.Refused, "insufficient_quota"},
		{429, `{"error":{"type":"rate_limit_error","details":{"error_code":"enforced_spend_limit_reached"}}}`, event.Refused, "enforced_spend_limit_reached"},
		{400, invalid + `Your credit balance is too low to access the Anthropic API."}}`, event.Refused, "credit_balance_too_low"},
		{400, invalid + `You have reached your specified workspace API usage limits."}}`, event.Refused, "spend_limit_reached"},
		{400, invalid + `messages.0: bad value: Your credit balance is too low"}}`, event.Rejected, "invalid_request_error"},
		{400, invalid + `prompt is too long; insufficient_quota, overloaded"}}`, event.Rejected, "invalid_request_error"},
		{400, `{"object":"error","type":"BadRequestError","code":400}`, event.Rejected, "BadRequestError"},
		{404, `{"error":"no such model"}`, event.Rejected, ""},
		{408, ``, event.Unavailable, ""},
		{429, `{"error":{"code":"rate_limit_exceeded","details":[1]}}`, event.Unavailable, "rate_limit_exceeded"},
		{500, invalid + `"}}`, event.Unavailable, "invalid_request_error"},
		{529, overloaded, event.Unavailable, "overloaded_error"},
	} {
		if got := request(t, messages, `{}`).ReadFailure(c.status, nil, []byte(c.body)); got.Outcome != c.outcome || got.ErrorCode != c.code {
			t.Errorf("%d %s: got %s %q", c.status, c.body, got.Outcome, got.ErrorCode)
		}
	}
	if got := request(t, messages+"/count_tokens", `{}`).ReadFailure(403, nil, nil); got.Outcome != event.Rejected {
		t.Errorf("a free operation that is not allowed is %s", got.Outcome)
	}
	if got := request(t, messages+"/count_tokens", `{}`).ReadFailure(404, nil, nil); got.Outcome != event.Rejected {
		t.Errorf("a free operation that a server lacks is %s", got.Outcome)
	}
}

func checkCounts(t *testing.T, reply Reply) {
	var total int64
	for _, pass := range reply.Usage {
		counts := []int64{pass.Input, pass.CacheRead, pass.CacheWrite5m, pass.CacheWrite1h, pass.Output, pass.Searches}
		if slices.Min(counts) < 0 || slices.Max(counts) > 2*maxCount || pass.Unsplit && pass.Prompt() != pass.Input {
			t.Errorf("impossible usage %+v", pass)
		}
		total += pass.Prompt() + pass.Output
	}
	if reply.Outcome == "" || reply.FinalUsage && total == 0 {
		t.Errorf("impossible reply %+v", reply)
	}
}

func FuzzUsage(f *testing.F) {
	for _, c := range usages {
		f.Add(`{"usage":{` + c.usage + `}}`)
	}
	f.Add(`{` + responseCounts + `}`)
	f.Add("[" + geminiText + "," + geminiEnd + "]")
	f.Fuzz(func(t *testing.T, body string) {
		checkCounts(t, readBody(t, responses, body))
		checkCounts(t, readBody(t, geminiStream, body))
		checkCounts(t, readBody(t, messages, body))
		checkCounts(t, readBody(t, chat, body))
		checkCounts(t, request(t, chat, `{}`).ReadFailure(400, nil, []byte(body)))
	})
}

func FuzzStream(f *testing.F) {
	for _, c := range streamed {
		f.Add(strings.Join(c.events, "|"))
	}
	for _, cases := range []map[string]streamCase{responseStreams, geminiStreams} {
		for _, c := range cases {
			f.Add(strings.Join(c.events, "|"))
		}
	}
	f.Fuzz(func(t *testing.T, events string) {
		checkCounts(t, follow(t, responses, strings.Split(events, "|"), false))
		checkCounts(t, follow(t, geminiStream, strings.Split(events, "|"), false))
		checkCounts(t, follow(t, messages, strings.Split(events, "|"), false))
		checkCounts(t, follow(t, chat, strings.Split(events, "|"), false))
	})
}
