package meter

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"paircheck/internal/base/label"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/usage"
	"paircheck/internal/provider/rehearsal"
)

const (
	responses = "/v1/responses"
	gemini    = "/v1beta/models/m"
)

func TestTheMeterAgreesWithTheRehearsalProvider(t *testing.T) {
	const (
		shell         = `"name":"bash","parameters":{"properties":{"command":{"type":"string"}}}`
		responsesBody = `"model":"m","tools":[{"type":"function",` + shell + `}],"input":[{"role":"assistant","content":"rehearsal-main-0"}]}`
		geminiBody    = `{"tools":[{"functionDeclarations":[{` + shell + `}]}],"contents":[{"role":"model","parts":[{"text":"rehearsal-main-0"}]}]}`
	)
	for _, c := range []struct{ path, body string }{
		{responses, `{` + responsesBody},
		{responses, `{"stream":true,` + responsesBody},
		{gemini + ":generateContent", geminiBody},
		{gemini + ":streamGenerateContent", geminiBody},
		{gemini + ":streamGenerateContent?alt=sse", geminiBody},
	} {
		provider := rehearsal.New()
		prefix := provider.Add("task", rehearsal.Script{Commands: []string{"true"}})
		r := newRig(t, provider.ServeHTTP, func(c *Config) { c.Upstream.BaseURL = strings.TrimSuffix(c.Upstream.BaseURL, "/tenant-7") + prefix })
		r.post(c.path, c.body)
		want := provider.Log()[0].Usage
		got := r.onlyReply(event.Answered, want.Prompt()+want.Output, true)
		if want.CacheRead == 0 || !slices.Equal(got.Usage, []usage.Usage{want}) || got.Model != "m" || fmt.Sprint(got.Tools) != "[bash]" {
			t.Errorf("%s: got %+v, want %+v", c.path, got, want)
		}
	}
}

func TestAKeyInTheQueryMovesToTheHeader(t *testing.T) {
	arrived := make(chan string, 2)
	r := newRig(t, func(_ http.ResponseWriter, r *http.Request) {
		arrived <- r.URL.RawQuery + " " + r.Header.Get("X-Goog-Api-Key")
	})
	if got := r.post(gemini+":countTokens?key=wrong", `{}`, "Accept", "*/*"); got.status != http.StatusUnauthorized || !strings.Contains(got.body, `"code":401`) {
		t.Errorf("a wrong key got %+v", got)
	}
	if got := r.post(gemini+":countTokens?key="+r.Key()+"&alt=json", `{}`, "Accept", "*/*"); got.status != http.StatusOK {
		t.Fatalf("the right key got %+v", got)
	}
	if got := <-arrived; got != "alt=json "+realKey {
		t.Errorf("the provider got %q", got)
	}
}

func TestALoginTokenIsSwappedLikeAKey(t *testing.T) {
	arrived := make(chan http.Header, 1)
	r := newRig(t, func(w http.ResponseWriter, r *http.Request) {
		arrived <- r.Header
		send(w, answer)
	})
	r.post(messages, ask, "Authorization", "Bearer "+r.Key(), "Anthropic-Beta", "oauth-2025-04-20")
	r.onlyReply(event.Answered, 110, true)
	if got := <-arrived; got.Get("Authorization") != "Bearer "+realKey || got.Get("Anthropic-Beta") != "oauth-2025-04-20" || got.Get("X-Api-Key") != "" {
		t.Errorf("the provider got %v", got)
	}
}

func TestASubstituteShowsWhereverItIsNamed(t *testing.T) {
	for _, c := range []struct{ header, body, want string }{{"", "m", "m"}, {"other", "m", "other"}, {"m", "other", "other"}, {"m", "", "m"}} {
		r := newRig(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Openai-Model", c.header)
			send(w, strings.Replace(answer, `"m"`, `"`+c.body+`"`, 1))
		})
		r.post(responses, ask)
		if got := r.onlyReply(event.Answered, 110, true).Model; string(got) != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestAReplyOutlivesAnObserverThatPanics(t *testing.T) {
	r := newRig(t, func(w http.ResponseWriter, _ *http.Request) { send(w, answer) }, func(c *Config) {
		c.Observe = func(_ Ended, reply *event.Reply) {
			reply.Usage = nil
			panic("a bug")
		}
	})
	if got := r.post(messages, ask); got.body != answer {
		t.Errorf("the client got %+v", got)
	}
	r.onlyReply(event.Answered, 110, true)
}

func TestInspectReplySeesOnlyRepliesWithAStatus(t *testing.T) {
	r := newRig(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-Route", "direct")
		send(w, answer)
	}, func(c *Config) {
		c.InspectReply = func(header http.Header, reply *event.Reply) { reply.Route = label.Of("via-" + header.Get("X-Route")) }
	})
	r.post(messages, ask)
	r.provider.Close()
	r.post(messages, ask)
	if _, replies := r.tape.soFar(); len(replies) != 2 || replies[0].Route != "via-direct" || replies[1].Route != "" {
		t.Errorf("got %+v", replies)
	}
}
