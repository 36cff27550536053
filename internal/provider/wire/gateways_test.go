package wire

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"paircheck/internal/base/digest"
	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/usage"
)

func TestWhatGatewaysCount(t *testing.T) {
	const reasoned = `"prompt_tokens":9,"completion_tokens":30,"total_tokens":39,"completion_tokens_details":{"reasoning_tokens":25}`
	for name, c := range map[string]struct {
		path, members string
		want          usage.Usage
		rewritten     int64
	}{
		"reasoning within the completion": {chat, `"model":"google/gemini-3","usage":{` + reasoned + `}`, usage.Usage{Input: 9, Output: 30, Unsplit: true}, 0},
		"Gemini's reasoning at Vercel":    {chat, `"model":"google/gemini-3","usage":{"market_cost":0.1,` + reasoned + `}`, usage.Usage{Input: 9, Output: 55, Unsplit: true}, 0},
		"another model at Vercel":         {chat, `"model":"openai/gpt-5","usage":{"market_cost":0.1,` + reasoned + `}`, usage.Usage{Input: 9, Output: 30, Unsplit: true}, 0},
		"both written and read": {chat, `"usage":{"prompt_tokens":100,"completion_tokens":1,"prompt_tokens_details":{"cached_tokens":90,"cache_write_tokens":90}}`,
			usage.Usage{Input: 10, CacheRead: 90, Output: 1}, 90},
		"as many written as read": {chat, `"usage":{"prompt_tokens":100,"completion_tokens":1,"prompt_tokens_details":{"cached_tokens":50,"cache_write_tokens":50}}`,
			usage.Usage{CacheRead: 50, CacheWrite5m: 50, Output: 1}, 0},
		"Mistral's cache reads":  {chat, `"usage":{"prompt_tokens":77,"completion_tokens":1,"num_cached_tokens":76}`, usage.Usage{Input: 1, CacheRead: 76, Output: 1}, 0},
		"Moonshot's cache reads": {chat, `"usage":{"prompt_tokens":77,"completion_tokens":1,"cached_tokens":76}`, usage.Usage{Input: 1, CacheRead: 76, Output: 1}, 0},
		"writes of two lifetimes": {"/v1/responses", `"usage":{"input_tokens":100,"output_tokens":1,"input_tokens_details":{"cache_write_tokens":70,"cache_write_tokens_details":{"ttl_12h_tokens":60}}}`,
			usage.Usage{Input: 30, CacheWrite5m: 10, CacheWrite12h: 60, Output: 1}, 0},
		"a lifetime without a split": {"/v1/responses", `"prompt_cache_options":{"ttl":"12h"},"usage":{"input_tokens":100,"output_tokens":1,"input_tokens_details":{"cache_write_tokens":70}}`,
			usage.Usage{Input: 30, CacheWrite12h: 70, Output: 1}, 0},
	} {
		got := readBody(t, c.path, `{`+c.members+`}`)
		if diff := cmp.Diff(passes{c.want}, got.Usage); diff != "" || !got.FinalUsage || got.Rewritten != c.rewritten {
			t.Errorf("%s: got %+v: %s", name, got, diff)
		}
	}
}

func TestWhatGatewaysCharge(t *testing.T) {
	for members, want := range map[string]opt.Value[money.USD]{
		`"cost":7.02e-05`: opt.Of[money.USD](70_200), `"cost":0`: opt.Of[money.USD](0), `"cost_in_usd_ticks":731000`: opt.Of[money.USD](73_100),
		`"cost":0.01,"is_byok":true,"cost_details":{"upstream_inference_cost":0.2}`:  opt.Of(21 * money.Cent),
		`"cost":0.01,"is_byok":false,"cost_details":{"upstream_inference_cost":0.2}`: opt.Of(money.Cent),
		`"pydantic_ai_gateway":{"cost_estimate":0.01}`:                               opt.Of(money.Cent),
		`"cost":-1`: {}, `"cost":1e300`: {}, `"cost":{"total":1}`: {}, `"cost":null,"is_byok":"yes","cost_details":[]`: {},
	} {
		for _, path := range []string{messages, chat, "/v1/responses"} {
			got := readBody(t, path, `{"usage":{"input_tokens":1,"output_tokens":1,"prompt_tokens":1,"completion_tokens":1,`+members+`}}`)
			if got.Charged != want || !got.FinalUsage {
				t.Errorf("%s %s: got %+v", path, members, got)
			}
		}
	}
	for value, want := range map[string]opt.Value[money.USD]{"0.01": opt.Of(money.Cent), "0": {}, "None": {}} {
		if got := (Header{"X-Litellm-Response-Cost": {value}}).Charged(); got != want {
			t.Errorf("a header of %s: got %v", value, got)
		}
	}
}

func TestAddresses(t *testing.T) {
	for _, c := range []struct{ base, target, want string }{
		{"http://h", chat, "http://h/v1/chat/completions"},
		{"http://v2/v1/", chat, "http://v2/v1/chat/completions"},
		{"http://h/openai", chat, "http://h/openai/v1/chat/completions"},
		{"http://h/api/v2/cortex/v1", chat, "http://h/api/v2/cortex/v1/chat/completions"},
		{"http://h/api/v2/v1", messages, "http://h/api/v2/v1/messages"},
		{"http://h/api/v2/v1beta", "/v1beta/models/m:generateContent", "http://h/api/v2/v1beta/models/m:generateContent"},
		{"http://h/api/v2", messages, "http://h/api/v2/v1/messages"},
		{"http://h/api/paas/v4", chat, "http://h/api/paas/v4/chat/completions"},
		{"http://h/api/paas/v4", "/chat/completions", "http://h/api/paas/v4/chat/completions"},
		{"http://h/v1beta/openai/", "/v1/responses", "http://h/v1beta/openai/responses"},
		{"http://h/v1beta", "/v1beta/models/m:generateContent", "http://h/v1beta/models/m:generateContent"},
		{"http://h/compat/chat/completions", "/v1/responses", "http://h/compat/responses"},
		{"http://h/openai/deployments/d?api-version=1", chat, "http://h/openai/deployments/d/chat/completions?api-version=1"},
		{"http://h/openai/deployments/d/chat/completions?api-version=1", chat + "?a=b", "http://h/openai/deployments/d/chat/completions?a=b&api-version=1"},
		{"http://h", "/openai/deployments/d/chat/completions?api-version=2", "http://h/openai/deployments/d/chat/completions?api-version=2"},
	} {
		path, _, _ := strings.Cut(c.target, "?")
		endpoint, routed := Route("POST", path)
		if got := Address(TrimBase(c.base), endpoint, c.target); got != c.want || !routed {
			t.Errorf("%s and %s: got %s, routed %v", c.base, c.target, got, routed)
		}
	}
	if got := request(t, "/openai/deployments/mine/chat/completions", `{}`).Model; got != "mine" {
		t.Errorf("a deployment asks for %q", got)
	}
}

func TestGeminiCountsAgainAfterItsOwnTool(t *testing.T) {
	chunk := func(output int, finish string) string {
		return fmt.Sprintf(`{"candidates":[{"finishReason":%q}],"usageMetadata":{"promptTokenCount":8,"candidatesTokenCount":%d}}`, finish, output)
	}
	for closing, want := range map[int]bool{70: true, 30: false} {
		got := follow(t, "/v1beta/models/m:streamGenerateContent", []string{chunk(50, ""), chunk(20, ""), chunk(closing, "STOP")}, false)
		if got.FinalUsage != want || got.Usage[0].Output != int64(closing) {
			t.Errorf("closing at %d: got %+v", closing, got)
		}
	}
}

func TestAnAddressKeepsItsHashWhileItKeepsItsMeaning(t *testing.T) {
	// The first release hashed an address without its /v1, and always added that.
	for written, then := range map[string]string{"http://h": "http://h", "http://h/v1": "http://h", "http://h/api/v2/v1": "http://h/api/v2", "http://h/v1/v1": "http://h/v1"} {
		if HashBase(TrimBase(written)) != digest.OfText(then) {
			t.Errorf("%s has another hash", written)
		}
	}
	if HashBase("http://h/api/v2") == HashBase("http://h/api/v2/v1") {
		t.Error("two addresses have one hash")
	}
}
