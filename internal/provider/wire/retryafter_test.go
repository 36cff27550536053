package wire

import (
	"slices"
	"testing"
	"time"

	"paircheck/internal/evidence/event"
)

const (
	unifiedStatus = "Anthropic-Ratelimit-Unified-Status"
	unifiedReset  = "Anthropic-Ratelimit-Unified-Reset"
	inAnHour      = "1800003600"
	rateLimit     = `{"type":"error","error":{"type":"rate_limit_error","message":"usage_limit_reached PerDay"}}`
	unsaid        = -1
)

// testNow is 08:00 UTC, when Google's day has just begun.
var testNow = time.Unix(1800000000, 0)

func googleError(details string) string {
	return `{"error":{"code":429,"status":"RESOURCE_EXHAUSTED","details":[` + details + `,{"retryDelay":"36.5s"}]}}`
}

var troubles = map[string]struct {
	status  int
	header  []string
	body    string
	outcome event.Outcome
	wait    time.Duration
}{
	"no word on waiting": {529, nil, rateLimit, event.Unavailable, unsaid},
	"seconds":            {429, []string{"Retry-After", "7"}, rateLimit, event.Unavailable, 7 * time.Second},
	"milliseconds":       {429, []string{"Retry-After", "7", "Retry-After-Ms", "6500"}, "", event.Unavailable, 6500 * time.Millisecond},
	"a date":             {503, []string{"Retry-After", "Fri, 15 Jan 2027 08:01:00 GMT"}, "", event.Unavailable, time.Minute},
	"a date in the past": {503, []string{"Retry-After", "Fri, 15 Jan 2027 07:00:00 GMT"}, "", event.Unavailable, unsaid},
	"negative":           {503, []string{"Retry-After", "-1"}, "", event.Unavailable, unsaid},
	"not a number":       {503, []string{"Retry-After", "NaN"}, "", event.Unavailable, unsaid},
	"enormous":           {503, []string{"Retry-After", "1e300"}, "", event.Unavailable, maxWait},

	"Anthropic's window":     {429, []string{unifiedStatus, "rejected", unifiedReset, inAnHour, "Retry-After", "9"}, rateLimit, event.Refused, time.Hour},
	"a window with no reset": {429, []string{unifiedStatus, "rejected"}, rateLimit, event.Refused, unsaid},
	"within the window": {
		429, []string{unifiedStatus, "allowed", unifiedReset, inAnHour, "Anthropic-Ratelimit-Unified-Overage-Status", "rejected"},
		rateLimit, event.Unavailable, unsaid,
	},
	"near the window's end": {429, []string{unifiedStatus, "allowed_warning", unifiedReset, inAnHour}, rateLimit, event.Unavailable, unsaid},
	"overloaded on overage": {529, []string{unifiedStatus, "rejected", unifiedReset, inAnHour}, "", event.Unavailable, unsaid},
	"OpenAI's window":       {429, nil, `{"error":{"type":"usage_limit_reached","resets_at":` + inAnHour + `}}`, event.Refused, time.Hour},
	"OpenAI's, in seconds":  {429, nil, `{"error":{"type":"usage_limit_reached","resets_in_seconds":90}}`, event.Refused, 90 * time.Second},
	"Gemini per minute":     {429, nil, googleError(`{"violations":[{"quotaId":"RequestsPerMinute"}]}`), event.Unavailable, 36500 * time.Millisecond},
	"Gemini per day":        {429, nil, googleError(`{"violations":[{"quotaId":"RequestsPerMinute"},{"quotaId":"RequestsPerDay"}]}`), event.Refused, 24 * time.Hour},
	"Gemini's stated reset": {
		429, nil, googleError(`{"reason":"QUOTA_EXHAUSTED","metadata":{"quotaResetTimeStamp":"2027-01-15T10:00:00Z"}}`), event.Refused, 2 * time.Hour,
	},

	"a bad key has no reset": {401, []string{"Retry-After", "7"}, "", event.Refused, unsaid},
	"a barred model":         {403, nil, `{"error":{"code":"model_not_found"}}`, event.Refused, unsaid},
	"barred content":         {403, nil, `{"error":{"code":"content_policy_violation"}}`, event.Rejected, unsaid},
}

func TestTroubleAndWhenToComeBack(t *testing.T) {
	for name, c := range troubles {
		header := Header{}
		for pair := range slices.Chunk(c.header, 2) {
			header[pair[0]] = pair[1:]
		}
		reply := request(t, messages, `{}`).ReadFailure(c.status, header, []byte(c.body))
		wait, told := reply.RetryAfter.Wait(testNow)
		if !told {
			wait = unsaid
		}
		if reply.Outcome != c.outcome || wait != c.wait {
			t.Errorf("%s: got %s and %v, want %s and %v", name, reply.Outcome, wait, c.outcome, c.wait)
		}
	}
}

func FuzzFailure(f *testing.F) {
	for _, c := range troubles {
		f.Add(c.status, "7", "rejected", inAnHour, c.body)
	}
	f.Fuzz(func(t *testing.T, status int, after, window, reset, body string) {
		header := Header{"Retry-After": {after}, unifiedStatus: {window}, unifiedReset: {reset}}
		reply := request(t, messages, `{}`).ReadFailure(status, header, []byte(body))
		if wait, _ := reply.RetryAfter.Wait(testNow); wait < 0 || wait > maxWait || reply.Outcome == event.Answered {
			t.Errorf("got %+v, and a wait of %v", reply, wait)
		}
	})
}
