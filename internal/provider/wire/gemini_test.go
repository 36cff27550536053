package wire

import (
	"strings"
	"testing"

	"paircheck/internal/base/label"
	"paircheck/internal/evidence/event"
)

const (
	gemini       = "/v1beta/models/m:generateContent"
	geminiStream = "/v1beta/models/m:streamGenerateContent"

	geminiText   = `{"candidates":[{"content":{"parts":[{"text":"Hi"}]}}],"usageMetadata":{"promptTokenCount":17111,"candidatesTokenCount":1}}`
	geminiStop   = `"candidates":[{"finishReason":"STOP"}]`
	geminiCounts = `"usageMetadata":{"promptTokenCount":17111,"cachedContentTokenCount":17102,"candidatesTokenCount":2,` +
		`"thoughtsTokenCount":3,"totalTokenCount":17116}`
	geminiEnd = `{` + geminiStop + `,` + geminiCounts + `}`
)

func geminiEnding(counts string) []string {
	return []string{`{` + geminiStop + `,"usageMetadata":{"promptTokenCount":9,` + counts + `}}`}
}

func grounded(model string) []string {
	return []string{`{"modelVersion":"` + model + `","candidates":[{"groundingMetadata":{"webSearchQueries":["a","b","a",""]}}]}`, geminiEnd}
}

var (
	geminiUsed    = passes{{Input: 9, CacheRead: 17102, Output: 5}}
	geminiStarted = passes{{Input: 17111, Output: 1}}
)

var geminiStreams = map[string]streamCase{
	"totals are not added up":   {[]string{geminiText, geminiText, geminiEnd}, event.Answered, geminiUsed, true},
	"usage after the finish":    {[]string{geminiText, `{` + geminiStop + `}`, `{` + geminiCounts + `}`}, event.Answered, geminiUsed, true},
	"an empty usage at the end": {[]string{geminiEnd, `{"usageMetadata":{"trafficType":"ON_DEMAND"}}`}, event.Answered, geminiUsed, true},
	"no finish reason":          {[]string{geminiText}, event.Cut, geminiStarted, false},
	"only early usage":          {[]string{geminiText, `{` + geminiStop + `}`}, event.Answered, geminiStarted, false},
	"shrinking":                 {[]string{geminiEnd, geminiText}, event.Answered, geminiStarted, false},
	"an error":                  {[]string{geminiText, `{"error":{"code":503}}`}, event.Cut, geminiStarted, false},
	"a blocked prompt": {
		[]string{`{"promptFeedback":{"blockReason":"OTHER"},"usageMetadata":{"promptTokenCount":9}}`}, event.Answered, passes{{Input: 9}}, true,
	},
	"a tool's prompt": {geminiEnding(`"toolUsePromptTokenCount":4,"totalTokenCount":13`), event.Answered, passes{{Input: 13}}, true},
	"a wrong total":   {geminiEnding(`"totalTokenCount":13`), event.Answered, passes{{Input: 9}}, false},
	"too much cached": {geminiEnding(`"cachedContentTokenCount":10`), event.Answered, passes{{CacheRead: 9}}, false},
	"negative":        {geminiEnding(`"thoughtsTokenCount":-1`), event.Answered, passes{{Input: 9}}, false},
	"given twice":     {geminiEnding(`"promptTokenCount":9`), event.Answered, passes{{Input: 9}}, false},
	"priority":        {geminiEnding(`"trafficType":"ON_DEMAND_PRIORITY"`), event.Answered, passes{{Input: 9, Tier: "priority"}}, true},
	"standard":        {geminiEnding(`"serviceTier":"standard"`), event.Answered, passes{{Input: 9}}, true},
	"billed by query": {grounded("gemini-3.8-flash"), event.Answered, passes{{Input: 9, CacheRead: 17102, Output: 5, Searches: 2}}, true},
	"billed once":     {grounded("gemini-2.5-pro"), event.Answered, passes{{Input: 9, CacheRead: 17102, Output: 5, Searches: 1}}, true},
}

func TestGeminiStreams(t *testing.T) {
	for name, c := range geminiStreams {
		c.check(t, name+", as events", follow(t, geminiStream, c.events, false))
		c.check(t, name+", as an array", readBody(t, geminiStream, "["+strings.Join(c.events, ",\r\n")+"]"))
	}
	streamCase{nil, event.Cut, geminiUsed, false}.check(t, "an open array", readBody(t, geminiStream, "["+geminiEnd+`,{"usa`))
}

func TestGeminiFailures(t *testing.T) {
	const badKey = `{"error":{"code":400,"status":"INVALID_ARGUMENT","details":[{"reason":"API_KEY_INVALID"},{"locale":"en-US"}]}}`
	for _, c := range []struct {
		status  int
		body    string
		outcome event.Outcome
		code    label.Label
	}{
		{400, badKey, event.Refused, "API_KEY_INVALID"},
		{400, "[" + badKey + "]", event.Refused, "API_KEY_INVALID"},
		{400, `{"error":{"code":400,"status":"INVALID_ARGUMENT","message":"API_KEY_INVALID"}}`, event.Rejected, "INVALID_ARGUMENT"},
		{429, `{"error":{"code":429,"status":"RESOURCE_EXHAUSTED"}}`, event.Unavailable, "RESOURCE_EXHAUSTED"},
	} {
		if got := request(t, gemini, `{}`).ReadFailure(c.status, nil, []byte(c.body)); got.Outcome != c.outcome || got.ErrorCode != c.code {
			t.Errorf("%s: got %s %s", c.body, got.Outcome, got.ErrorCode)
		}
	}
}
