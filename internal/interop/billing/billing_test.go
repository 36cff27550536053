package billing

import (
	"fmt"
	"strings"
	"testing"
)

func anthropicPage(day int, more bool, results string) string {
	return fmt.Sprintf(`{"data":[{"starting_at":"2026-03-%02dT00:00:00Z","ending_at":"2026-03-%02dT00:00:00Z","results":[%s]}],"has_more":%t}`, day, day+1, results, more)
}

func openAIPage(results string) string {
	return `{"object":"page","data":[{"start_time":1772323200,"end_time":1772409600,"results":[` + results + `]}],"has_more":false}`
}

func TestRead(t *testing.T) {
	const cost = `{"amount":"123.45","currency":"USD","model":"m"}`
	const tokens = `{"model":"m","uncached_input_tokens":1,"cache_read_input_tokens":2,"cache_creation":{"ephemeral_5m_input_tokens":3,"ephemeral_1h_input_tokens":4},"output_tokens":5}`
	one, two := anthropicPage(1, true, cost), anthropicPage(2, false, "")
	const joined = "anthropic cost [{m 0 0 0 0 $1.23}] [];"
	for _, c := range []struct {
		files []string
		want  string
	}{
		{[]string{two, one}, joined},
		{[]string{"[" + one + "," + two + "]"}, joined},
		{[]string{one + "\n" + two}, joined},
		{[]string{one, two, anthropicPage(1, true, tokens), two}, "anthropic usage [{m 1 2 7 5 $0.00}] [];" + joined},
		{[]string{anthropicPage(1, false, `{"amount":"100","currency":"USD","model":null},{"amount":"1","currency":"USD","cost_type":"web_search"}`)}, "{[all] 0 0 0 0 $1.00} {[search] 0 0 0 0 $0.01}"},
		{[]string{openAIPage(`{"model":null,"input_tokens":10,"input_cached_tokens":6,"input_cache_write_tokens":1,"output_tokens":2}`)}, "openai usage [{[all] 3 6 1 2 $0.00}]"},
		{[]string{openAIPage(`{"amount":{"value":123.45,"currency":"usd"},"line_item":"m-2026-01-01, cached input"}`)}, "openai cost [{m-2026-01-01 0 0 0 0 $123.45}]"},
		{[]string{openAIPage(`{"amount":{"value":0E-6176,"currency":"usd"},"line_item":"flex | m, input"}`)}, "{m 0 0 0 0 $0.00}"},
		{[]string{one}, "f0: a page is missing"},
		{[]string{one, anthropicPage(3, false, cost)}, "nothing follows from 2026-03-02"},
		{[]string{one, two, one}, "f2: the time from 2026-03-01T00:00:00Z is also in f0"},
		{[]string{two}, "has no results"},
		{[]string{openAIPage("")}, "wait a day"},
		{[]string{`{"data":[],"has_more":false}`}, "wait a day"},
		{[]string{`{"type":"error","error":{"message":"Invalid date range: ending date must be after starting date"}}`}, "wait a day"},
		{[]string{openAIPage(`{"amount":{"value":1,"currency":"eur"}}`)}, `the currency is "eur"`},
		{[]string{openAIPage(`{"amount":{"value":1e999999,"currency":"usd"}}`)}, "is not an amount"},
		{[]string{openAIPage(`{"input_tokens":1,"input_cached_tokens":2,"output_tokens":1}`)}, "impossible"},
		{[]string{openAIPage(`{"images":1}`)}, "neither an amount nor"},
		{[]string{anthropicPage(1, false, `{"amount":1.5,"currency":"USD"}`)}, "not a string of cents"},
		{[]string{`{"type":"error","error":{}}`}, "lacks data"},
		{[]string{one[:40]}, "not JSON"},
		{[]string{""}, "no time buckets"},
	} {
		var files []File
		for i, text := range c.files {
			files = append(files, File{Name: fmt.Sprint("f", i), Text: []byte(text)})
		}
		exports, err := Read(files)
		got := fmt.Sprint(err)
		for _, export := range exports {
			got += fmt.Sprint(export.Provider, " ", export.Kind)
			for _, bucket := range export.Buckets {
				got += fmt.Sprint(" ", bucket.Charges)
			}
			got += ";"
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s\ngot  %s\nwant %s", c.files, got, c.want)
		}
	}
}
