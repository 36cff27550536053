package wire

import (
	"testing"

	"paircheck/internal/evidence/event"
)

const (
	responses = "/v1/responses"

	responseCreated = `{"type":"response.created","response":{"model":"m","service_tier":"auto","usage":null,"error":null}}`
	responseText    = `{"type":"response.output_text.delta","delta":"Hi"}`
	responseSearch  = `{"type":"web_search_call","action":{"type":"search"}}`
	responseCounts  = `"usage":{"input_tokens":17111,"input_tokens_details":{"cached_tokens":17100,"cache_write_tokens":2},` +
		`"output_tokens":5,"output_tokens_details":{"reasoning_tokens":3},"total_tokens":17116}`
)

func responseEnd(status, fields string) string {
	return `{"type":"response.` + status + `","response":{` + fields + `}}`
}

func itemDone(item string) string { return `{"type":"response.output_item.done","item":` + item + `}` }

var (
	responseUsed     = passes{{Input: 9, CacheRead: 17100, CacheWrite5m: 2, Output: 5}}
	responseSearched = passes{{Input: 9, CacheRead: 17100, CacheWrite5m: 2, Output: 5, Searches: 1}}
)

var responseStreams = map[string]streamCase{
	"completed":  {[]string{responseCreated, responseText, responseEnd("completed", responseCounts)}, event.Answered, responseUsed, true},
	"incomplete": {[]string{responseCreated, responseText, responseEnd("incomplete", responseCounts)}, event.Answered, responseUsed, true},
	"a repeated ending counts once": {
		[]string{responseEnd("completed", responseCounts), responseEnd("completed", responseCounts)}, event.Answered, responseUsed, true,
	},
	"no ending": {[]string{responseCreated, responseText}, event.Cut, nil, false},
	"no usage":  {[]string{responseCreated, responseEnd("completed", `"usage":null`)}, event.Answered, nil, false},
	"only early usage": {
		[]string{responseEnd("in_progress", responseCounts), responseText, responseEnd("completed", "")}, event.Answered, responseUsed, false,
	},
	"two starts": {[]string{responseCreated, responseCreated, responseEnd("completed", responseCounts)}, event.Answered, responseUsed, false},
	"null details": {
		[]string{responseEnd("completed", `"service_tier":"flex","usage":{"input_tokens":9,"input_tokens_details":null,"output_tokens":5}`)},
		event.Answered, passes{{Input: 9, Output: 5, Unsplit: true, Tier: "flex"}}, true,
	},
	"a search that the ending repeats": {
		[]string{itemDone(responseSearch), responseEnd("completed", responseCounts+`,"output":[`+responseSearch+`]`)},
		event.Answered, responseSearched, true,
	},
	"a search and a page": {
		[]string{itemDone(responseSearch), itemDone(`{"type":"web_search_call","action":{"type":"open_page"}}`), responseEnd("completed", responseCounts)},
		event.Answered, responseSearched, true,
	},
	"an overflow":   {[]string{responseCreated, responseEnd("failed", `"error":{"code":"context_length_exceeded"}`)}, event.Rejected, nil, false},
	"a rate limit":  {[]string{responseCreated, responseEnd("failed", `"error":{"code":"rate_limit_exceeded"}`)}, event.Unavailable, nil, false},
	"no balance":    {[]string{responseCreated, `{"type":"error","error":{"code":"insufficient_quota"}}`}, event.Refused, nil, false},
	"a later error": {[]string{responseCreated, responseText, `{"type":"error","code":"server_error"}`}, event.Cut, nil, false},
	"a failure with its count": {
		[]string{responseCreated, responseText, responseEnd("failed", responseCounts)}, event.Cut, responseUsed, true,
	},
}

func TestResponseStreams(t *testing.T) {
	for name, c := range responseStreams {
		c.check(t, name, follow(t, responses, c.events, false))
	}
}

func TestWholeResponses(t *testing.T) {
	streamCase{nil, event.Answered, responseUsed, true}.check(t, "compaction", readBody(t, responses+"/compact", `{`+responseCounts+`}`))
	streamCase{nil, event.Cut, nil, false}.check(t, "queued", readBody(t, responses, `{"status":"queued"}`))
}

func TestAFailedResponseKeepsOnlyItsError(t *testing.T) {
	reply := follow(t, responses, []string{responseEnd("failed", `"instructions":"private","error":{"code":"x"}`)}, false)
	if string(reply.Error) != `{"code":"x"}` {
		t.Errorf("error = %s", reply.Error)
	}
}

func TestBackgroundModeIsTurnedAway(t *testing.T) {
	endpoint, _ := Route("POST", responses)
	for body, allowed := range map[string]bool{`{"background":true}`: false, `{"background":"true"}`: false, `{"background":false}`: true} {
		if _, err := endpoint.ReadRequest([]byte(body)); (err == nil) != allowed {
			t.Errorf("%s: %v", body, err)
		}
	}
}
