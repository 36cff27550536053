package meter

import (
	"bytes"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/usage"
	"paircheck/internal/provider/wire"
	"paircheck/test/testenv"
)

// recorded is one of the replies that real hosts gave.
type recorded struct {
	Host     string         `json:"host"`
	File     string         `json:"file"`
	Path     string         `json:"path"`
	RealPath string         `json:"real_path"`
	Status   int            `json:"status"`
	Request  jsontext.Value `json:"request"`
	Body     string         `json:"body"`
	Expected struct {
		Prompt    int64                `json:"prompt"`
		CacheRead int64                `json:"cache_read"`
		Output    int64                `json:"output"`
		USD       opt.Value[money.USD] `json:"provider_usd"`
	} `json:"expected"`
}

func TestRecordedReplies(t *testing.T) {
	lines, err := os.ReadFile(testenv.Shared(t, "providers", "replies.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	tally := map[string]int{}
	for line := range bytes.Lines(lines) {
		var c recorded
		if err := json.Unmarshal(line, &c); err != nil {
			t.Fatal(err)
		}
		tally[c.check(t)]++
	}
	if tally["counted"] == 0 {
		t.Error("no reply was counted")
	}
	t.Log(tally)
}

// check plays the reply from its host's own path, and returns what kind it is.
func (c recorded) check(t *testing.T) (kind string) {
	var reached string
	s := newScripted(t, 0, []turn{func(request *http.Request) (*http.Response, error) {
		reached = request.URL.Path
		return says(c.Status, c.Body)(request)
	}}, func(config *Config) {
		if strings.HasSuffix(c.Path, "/chat/completions") || strings.HasSuffix(c.Path, "/responses") {
			config.Upstream.BaseURL = wire.TrimBase("http://provider.invalid" + c.RealPath)
		} else {
			c.RealPath, _, _ = strings.Cut(c.Path, "?")
		}
	})
	got := s.ask(t.Context(), c.Path, string(c.Request))
	_, replies := s.tape.soFar()
	if len(replies) == 0 && got.status == http.StatusBadRequest && bytes.Contains(c.Request, []byte("background")) {
		return "refused"
	} else if len(replies) != 1 || reached != c.RealPath {
		t.Fatalf("%s: reached %s and got %+v", c.File, reached, got)
	}
	reply, want, tokens := replies[0], c.Expected, usage.None()
	for _, pass := range reply.Usage {
		tokens = tokens.Add(pass.Tokens())
	}
	if strings.Contains(c.Host, "vercel") && strings.Contains(string(reply.Model), "gemini") {
		// The price shows the output: $0.30 and $2.50 for a million tokens.
		want.Output = (int64(want.USD.Or(0)) - 300*want.Prompt) / 2500
	}
	right := tokens.Total == opt.Of(want.Prompt+want.Output) && tokens.CacheRead.Or(0) == want.CacheRead && (!want.USD.Known() || reply.Charged == want.USD)
	switch {
	case c.Status != http.StatusOK:
		kind, right = "error", reply.Outcome == event.Rejected || c.Status == http.StatusTooManyRequests && reply.Outcome == event.Unavailable
	case want.Prompt == 0 || strings.Contains(c.Body, `"error":{`):
		kind, right = "bounded", right && !reply.FinalUsage && reply.Unknown.Tokens > 0
	default:
		kind, right = "counted", right && reply.FinalUsage && reply.Outcome == event.Answered
	}
	if !right {
		t.Errorf("%s: got %+v, want %+v", c.File, reply, want)
	}
	return kind
}
