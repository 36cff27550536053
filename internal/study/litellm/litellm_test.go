package litellm

import (
	"os"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"paircheck/test/testenv"
)

const base = `"input_cost_per_token": 3e-06, "output_cost_per_token": 1.5e-05`

func mustRead(t *testing.T, text string) Prices {
	t.Helper()
	prices, err := Read([]byte(text), "prices.json")
	if err != nil {
		t.Fatal(err)
	}
	return prices
}

func TestRates(t *testing.T) {
	for _, c := range []struct{ entry, want string }{
		{base + `, "cache_read_input_token_cost": 1.875e-10, "cache_creation_input_token_cost": 3.75e-06, "cache_creation_input_token_cost_above_1hr": 6e-06`,
			`{"input":3,"output":15,"cache_read":0.0001875,"cache_write_5m":3.75,"cache_write_1h":6}`},
		{base + `, "input_cost_per_token_above_200k_tokens": 6e-06, "output_cost_per_token_above_200k_tokens": 2.25e-05, "cache_creation_input_token_cost_above_1hr_above_200k_tokens": 1.2e-05`,
			`"long_context":[{"above":200000,"input":6,"output":22.5,"cache_write_1h":12}]`},
		{base + `, "cache_creation_input_token_cost_above_12hr": 7.5e-06, "input_cost_per_token_above_272k_tokens": 6e-06,
			"output_cost_per_token_above_272k_tokens": 2e-05, "cache_creation_input_token_cost_above_12hr_above_272k_tokens": 1.5e-05`,
			`"cache_write_12h":7.5,"long_context":[{"above":272000,"input":6,"output":20,"cache_write_12h":15}]`},
		{`"tiered_pricing": [{"range": [0, 32000.0], ` + base + `}, {"range": [32000.0, 1e6], ` + base + `}]`, `[{"above":32000,"input":3,"output":15}]`},
		{base + `, "search_context_cost_per_query": {"search_context_size_low": 0.01, "search_context_size_high": 0.01}`, `"search":0.01`},
		{base + `, "search_context_cost_per_query": {"search_context_size_low": 0.01, "search_context_size_high": 0.05}`, `"output":15}`},
		{base + `, "input_cost_per_token_flex": 1.5e-06, "output_cost_per_token_flex": 7.5e-06, "provider_specific_entry": {"fast": 6}`, `{"fast":6,"flex":0.5}`},
		{base + `, "input_cost_per_token_flex": 1.5e-06, "output_cost_per_token_flex": 1.5e-05`, `"output":15}`},
		{`"input_cost_per_token": 3, "output_cost_per_token": 15`, "prices.json: m: input_cost_per_token is 3; plausible"},
		{`"input_cost_per_token": -1e-6`, "input_cost_per_token is -1e-6; plausible"},
		{`"input_cost_per_token": 1e999999999`, "not a price"},
		{`"input_cost_per_token": "cheap"`, `is "cheap", which is not a price`},
		{`"input_cost_per_token": 0.0, "output_cost_per_token": 0.0`, "unknown price"},
		{`"input_cost_per_token": 3e-06`, "output_cost_per_token is missing"},
		{base + `, "cache_read_input_token_cost": 3e-05`, "cache_read_input_token_cost is 3e-05, which is 10 times"},
		{base + `, "output_cost_per_reasoning_token": 3e-05`, "prices reasoning as output"},
	} {
		prices := mustRead(t, `{"m": {`+c.entry+`}, "good": {`+base+`}}`)
		rates, found, err := prices.Rates("m")
		got, _ := json.Marshal(rates, json.Deterministic(true))
		if err != nil {
			got = []byte(err.Error())
		}
		if !found || !strings.Contains(string(got), c.want) {
			t.Errorf("%s\ngot  %s\nwant %s", c.entry, got, c.want)
		}
		if table := prices.Table(); !table.Has("good") || table.Has("m") != (err == nil) {
			t.Errorf("%s: the table is %v", c.entry, table)
		}
	}
}

func TestNames(t *testing.T) {
	prices := mustRead(t, strings.ReplaceAll(`{"sample_spec": {@}, "a": {@}, "gemini/b": {@}, "reseller/c": {@}, "d": {"mode": "embedding", @}, "e": 1}`, "@", base))
	for name, want := range map[string]bool{
		"a": true, "anthropic/a": true, "a-20260101": true, "b": true, "models/b": true, "reseller/c": true,
		"reseller/a": false, "c": false, "d": false, "e": false, "sample_spec": false,
	} {
		if _, found, err := prices.Rates(name); found != want || err != nil {
			t.Errorf("%s: found %v, error %v", name, found, err)
		}
	}
}

func TestOtherFilesAreRefused(t *testing.T) {
	for _, text := range []string{"", "[]", "{}", "null", `{"m": {"input": 3}}`, "<html>"} {
		if _, err := Read([]byte(text), "prices.json"); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestPublishedExcerpt(t *testing.T) {
	data, err := os.ReadFile(testenv.Shared(t, "formats", "litellm", "model_prices_excerpt.json"))
	if err != nil {
		t.Fatal(err)
	}
	prices := mustRead(t, string(data))
	for name, plausible := range map[string]bool{"claude-sonnet-4-5": true, "chatgpt-4o-latest": true, "claude-3-haiku-20240307": false, "claude-3-opus-20240229": false} {
		if _, found, err := prices.Rates(name); !found || (err == nil) != plausible {
			t.Errorf("%s: found %v, error %v", name, found, err)
		}
	}
}
