package rehearsal

import (
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rewrite the golden files")

const (
	messagesPath  = "/v1/messages"
	chatPath      = "/v1/chat/completions"
	responsesPath = "/v1/responses"
	geminiPath    = "/v1beta/models/m-1"

	// Both are later turns, so that the cache is warm, and leave room for more fields.
	messagesBody = `{"model":"m-1",%s
		"tools":[{"name":"Bash","input_schema":{"properties":{"command":{"type":"string"}}}}],
		"system":[{"type":"text","text":"Be brief."}],
		"messages":[{"role":"user","content":"Fix it."},{"role":"assistant","content":"rehearsal-main-0"},
			{"role":"system","content":[{"type":"text","text":"A reminder.","cache_control":{"type":"ephemeral","ttl":"1h"}}]},
			{"role":"user","content":[{"type":"text","text":"Go on.","cache_control":{"type":"ephemeral"}}]}]}`
	chatBody = `{"model":"m-1",%s
		"tools":[{"type":"function","function":{"name":"shell","parameters":{"properties":{"command":{"type":"string"}}}}}],
		"messages":[{"role":"user","content":"Fix it."},{"role":"assistant","content":"rehearsal-main-0"},
			{"role":"user","content":[{"type":"text","text":"Go on."}]}]}`
	responsesBody = `{"model":"m-1",%s
		"tools":[{"type":"function","name":"shell","parameters":{"properties":{"command":{"type":"string"}}}}],
		"input":[{"role":"user","content":"Fix it."},{"role":"assistant","content":"rehearsal-main-0"},{"role":"user","content":"Go on."}]}`
	geminiBody = `{"tools":[{"functionDeclarations":[{"name":"shell","parameters":{"properties":{"command":{"type":"STRING"}}}}]}],
		"contents":[{"role":"model","parts":[{"text":"rehearsal-main-0"}]},{"role":"user","parts":[{"text":"Go on."}]}]}`
	bareBody = `{"model":"m-1","messages":[{"role":"user","content":"Hello"}]}`
)

var fix = Script{Solution: []byte(strings.Repeat("echo fixed\n", 20))}

func post(p *Provider, path, body string) *httptest.ResponseRecorder {
	recorder := httptest.NewRecorder()
	p.ServeHTTP(recorder, httptest.NewRequest(http.MethodPost, path, strings.NewReader(body)))
	return recorder
}

func TestRepliesOnTheWire(t *testing.T) {
	for name, test := range map[string]struct{ path, body string }{
		"messages":               {messagesPath + "?beta=true", fmt.Sprintf(messagesBody, "")},
		"messages_stream":        {messagesPath, fmt.Sprintf(messagesBody, `"stream":true,`)},
		"messages_answer":        {messagesPath, bareBody},
		"count_tokens":           {messagesPath + "/count_tokens", bareBody},
		"chat":                   {chatPath, fmt.Sprintf(chatBody, "")},
		"chat_stream":            {chatPath, fmt.Sprintf(chatBody, `"stream":true,"stream_options":{"include_usage":true},`)},
		"chat_stream_sans_usage": {chatPath, fmt.Sprintf(chatBody, `"stream":true,`)},
		"responses":              {responsesPath, fmt.Sprintf(responsesBody, "")},
		"responses_stream":       {responsesPath, fmt.Sprintf(responsesBody, `"stream":true,`)},
		"gemini":                 {geminiPath + ":generateContent", geminiBody},
		"gemini_stream":          {geminiPath + ":streamGenerateContent?alt=sse", geminiBody},
		"chat_answer":            {chatPath, bareBody},
	} {
		t.Run(name, func(t *testing.T) {
			p := New()
			path := p.Add("task", fix) + test.path
			response := post(p, path, test.body)
			got := fmt.Sprintf("%d %s\n\n%s\n", response.Code, response.Header().Get("Content-Type"), response.Body)
			for _, served := range p.Log() {
				got += fmt.Sprintf("log: %s\n", encode(served))
			}
			golden := filepath.Join("testdata", name+".golden")
			if *update {
				if err := os.WriteFile(golden, []byte(got), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			want, err := os.ReadFile(golden)
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(string(want), got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
			if retried := post(p, path, test.body); retried.Body.String() != response.Body.String() {
				t.Errorf("a retry got another reply:\n%s", retried.Body)
			}
		})
	}
}

func TestWhichToolsMayBeCalled(t *testing.T) {
	offering := func(tool string) string { return `{"tools":[` + tool + `],` + bareBody[1:] }
	for name, test := range map[string]struct {
		path, body string
		want       bool
	}{
		"the protocol's own bash": {messagesPath, offering(`{"type":"bash_20250124","name":"bash"}`), true},
		"a deferred tool":         {messagesPath, offering(`{"type":"bash_20250124","name":"bash","defer_loading":true}`), false},
		"messages, none allowed":  {messagesPath, fmt.Sprintf(messagesBody, `"tool_choice":{"type":"none"},`), false},
		"chat, none allowed":      {chatPath, fmt.Sprintf(chatBody, `"tool_choice":"none",`), false},
		"chat, any allowed":       {chatPath, fmt.Sprintf(chatBody, `"tool_choice":"auto",`), true},
		"half a character":        {chatPath, fmt.Sprintf(chatBody, `"user":"\ud83d",`), true},
	} {
		p := New()
		response := post(p, p.Add("task", fix)+test.path, test.body)
		if got := strings.Contains(response.Body.String(), "base64 -d"); response.Code != http.StatusOK || got != test.want {
			t.Errorf("%s: want a call: %v; got %d %s", name, test.want, response.Code, response.Body)
		}
	}
}

func TestABreakpointOnTheRequestCachesAllOfIt(t *testing.T) {
	p := New()
	post(p, p.Add("task", fix)+messagesPath, `{"cache_control":{"type":"ephemeral","ttl":"1h"},`+bareBody[1:])
	if got := p.Log()[0].Usage; got.CacheWrite1h != tokens(len(`"Hello"`)) || got.CacheRead != 0 {
		t.Errorf("usage = %+v", got)
	}
}

func TestRefusals(t *testing.T) {
	p := New()
	prefix, removed := p.Add("task", fix), p.Add("gone", fix)
	p.Remove("gone")
	for _, test := range []struct {
		path, body string
		status     int
		says       string
	}{
		{removed + messagesPath, bareBody, 404, "no script"},
		{messagesPath, bareBody, 404, "no script"},
		{prefix + "/v1/embeddings", bareBody, 404, "does not serve"},
		{prefix + messagesPath, `{"model":`, 400, "cannot read"},
		{prefix + messagesPath, `{"model":"m","messages":[{"content":7}]}`, 400, "cannot read"},
		{prefix + messagesPath + "/count_tokens", `{}`, 400, "needs a model"},
		{prefix + chatPath, `{"model":"m"}`, 400, "needs a model"},
	} {
		got := post(p, test.path, test.body)
		if got.Code != test.status || !strings.Contains(got.Body.String(), test.says) || got.Header().Get("X-Should-Retry") != "false" {
			t.Errorf("%s %s: %d %v %s", test.path, test.body, got.Code, got.Header(), got.Body)
		}
	}
	if log := p.Log(); len(log) > 0 {
		t.Errorf("refusals were logged: %+v", log)
	}
}

func TestTheDefaultServesOnlyRequestsWithoutAPrefix(t *testing.T) {
	p := New()
	body := fmt.Sprintf(chatBody, "")
	p.SetDefault(func(got []byte) Script {
		if string(got) != body {
			t.Errorf("chose from %s", got)
		}
		return fix
	})
	if got := post(p, chatPath, body); !strings.Contains(got.Body.String(), "tool_calls") {
		t.Errorf("without a prefix: %s", got.Body)
	}
	if got := post(p, scriptsPath+"unknown"+chatPath, body); got.Code != http.StatusNotFound {
		t.Errorf("with an unknown prefix: %d", got.Code)
	}
}

func TestTheLogNamesSubagents(t *testing.T) {
	p := New()
	post(p, p.Add("task", fix)+chatPath, strings.Replace(bareBody, "Hello", progress{role: subagent}.mark(), 1))
	if log := p.Log(); !log[0].Subagent {
		t.Errorf("log = %+v", log)
	}
}

func TestListenServesScriptsSideBySide(t *testing.T) {
	p := New()
	baseURL, stop, err := Listen(p)
	if err != nil {
		t.Fatal(err)
	}
	defer stop()
	ask := func(prefix, model string) error {
		response, err := http.Post(baseURL+prefix+chatPath, "", strings.NewReader(strings.Replace(bareBody, "m-1", model, 1)))
		if err != nil {
			return err
		}
		_, _ = io.Copy(io.Discard, response.Body)
		return response.Body.Close()
	}
	ids := []string{"", "a/b", "..", "with space?#", "日本語"}
	var asking sync.WaitGroup
	for _, id := range ids {
		asking.Go(func() {
			if err := ask(p.Add(id, fix), "for "+id); err != nil {
				t.Error(err)
			}
		})
	}
	asking.Wait()
	log := p.Log()
	for _, served := range log {
		if served.Model != "for "+served.ID {
			t.Errorf("served %+v", served)
		}
	}
	if len(log) != len(ids) {
		t.Errorf("served %d of %d", len(log), len(ids))
	}
	stop()
	if ask("", "m") == nil {
		t.Error("it still answers after stop")
	}
}
