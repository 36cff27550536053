package wire

import (
	"slices"
	"strings"
	"testing"
)

const (
	messages = "/v1/messages"
	chat     = "/v1/chat/completions"
)

func request(t testing.TB, path, body string) Request {
	t.Helper()
	endpoint, _ := Route("POST", path)
	request, err := endpoint.ReadRequest([]byte(body))
	if err != nil {
		t.Fatal(err)
	}
	return request
}

func TestRoute(t *testing.T) {
	for line, want := range map[string]string{
		"POST /v1/messages":              "messages, generates",
		"POST /v1/chat/completions":      "chat_completions, generates",
		"POST /v1/messages/count_tokens": "count_tokens",
		"GET /v1/models":                 "models",
		"GET /v1/models/vendor/m-4.1":    "models",
		"DELETE /v1/models/m":            "",
		"GET /v1/messages":               "",
		"POST /v1/messages/batches":      "",
		"POST /v1/messages/":             "",
		"POST //v1/messages":             "",
		"POST /v1/messages\n":            "",
		"GET /v1/models/../files":        "",
		"GET /v1/models/%2e%2e/files":    "",
		"GET /v1/models/a%2f..%2f..":     "",
	} {
		method, path, _ := strings.Cut(line, " ")
		endpoint, ok := Route(method, path)
		got := string(endpoint.Name)
		if endpoint.Generates() {
			got += ", generates"
		}
		if got != want || ok != (want != "") {
			t.Errorf("%q: got %q, want %q", line, got, want)
		}
	}
}

func TestReadRequest(t *testing.T) {
	for path, body := range map[string]string{
		messages: `{"mod\u0065l":"m","stream":true,"output_config":{"effort":"high"},"tools":[{"name":"a"},{"type":"x"},{"name":"b"}],
			"messages":[{"content":"half \ud83d","input":{"k":1,"k":2}}]}`,
		chat: ` {"model":"m","stream":true,"stream_options":{"include_usage":true},"reasoning_effort":"high",
			"tools":[{"function":{"name":"a"}},{"custom":{"name":"b"}}]} `,
	} {
		got := request(t, path, body)
		if got.Model != "m" || got.Effort != "high" || !got.Stream || !slices.Equal(got.Tools, []string{"a", "b"}) || string(got.Body) != body {
			t.Errorf("%s: got %+v", path, got)
		}
	}
}

func TestAmbiguousRequestsAreRefused(t *testing.T) {
	endpoint, _ := Route("POST", chat)
	for _, body := range []string{
		``, `null`, `[]`, `{"model":"a"`, `{"model":"a"}{"model":"b"}`, `{"model":7}`, `{"stream":"true"}`,
		`{"model":"a","model":"b"}`, `{"model":"a","mod\u0065l":"b"}`, `{"model":"a","MODEL":"b"}`,
		`{"stream":false,"\u017ftream":true}`,
		`{"stream":true,"stream_options":{"include_usage":true,"include_usage":false}}`,
		`{"stream":true,"stream_options":[]}`,
	} {
		if got, err := endpoint.ReadRequest([]byte(body)); err == nil {
			t.Errorf("%s: read as %+v", body, got)
		}
	}
}

func TestChatStreamAsksForUsage(t *testing.T) {
	for body, want := range map[string]string{
		`{"n": 1.0}`:                            `{"n": 1.0}`,
		`{"n": 1.0, "stream": true}`:            `{"n": 1.0, "stream": true,"stream_options":{"include_usage":true}}`,
		`{"stream_options":null,"stream":true}`: `{"stream_options":{"include_usage":true},"stream":true}`,
		`{"stream_options":{"x":1,"include_usage":false},"stream":true}`: `{"stream_options":{"x":1,"include_usage":true},"stream":true}`,
	} {
		if got := string(request(t, chat, body).Body); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestContains(t *testing.T) {
	got := request(t, messages, `{"system":["x","Say \"hi\"\n\u003cnow\u003e \ud83d\ude00"],"a key":{"text":"one"},"b":"two"}`)
	for text, want := range map[string]bool{
		"\"hi\"\n<now> 😀": true, "one": true, "two": true, "a key": false, "text": false, "u003c": false, "onetwo": false,
	} {
		if got.Contains(text) != want {
			t.Errorf("Contains(%q) is not %v", text, want)
		}
	}
}

func FuzzChatRequest(f *testing.F) {
	f.Add(`{"model":"m","stream":true}`)
	f.Add(` {"stream\u005foptions":{"include_usage":null} , "stream":true,"a":"}"} `)
	endpoint, _ := Route("POST", chat)
	f.Fuzz(func(t *testing.T, body string) {
		first, err := endpoint.ReadRequest([]byte(body))
		if err != nil {
			return
		}
		sent, err := endpoint.ReadRequest(first.Body)
		if err != nil || sent.addedUsage || sent.Model != first.Model || sent.Stream != first.Stream {
			t.Errorf("%q is sent as %q: %v", body, first.Body, err)
		}
	})
}

func FuzzRequest(f *testing.F) {
	f.Add(`{"model":"m","tools":[{"name":"ToolSearch"}],"messages":[{"role":"user","content":[{"text":"a"}]}],"output_config":{"effort":"low"}}`)
	f.Add(`{"stream":true,"input":[{"type":"additional_tools","tools":[{"type":"namespace","name":"n","tools":[{"type":"custom","name":"exec"}]}]}]}`)
	f.Add(`{"generationConfig":{"thinkingConfig":{"thinkingBudget":1}},"tools":[{"functionDeclarations":[{"name":"f"}]}]}`)
	f.Fuzz(func(t *testing.T, body string) {
		for _, path := range []string{messages, responses, geminiStream} {
			endpoint, _ := Route("POST", path)
			if got, err := endpoint.ReadRequest([]byte(body)); err == nil && (string(got.Body) != body || got.Contains(body)) {
				t.Errorf("%s: %q is read as %+v", path, body, got)
			}
		}
	})
}

func TestKeyInAnotherCaseIsRefused(t *testing.T) {
	endpoint, _ := Route("POST", chat)
	for _, body := range []string{`{"Model":"m"}`, `{"STREAM":true}`, `{"stream":true,"stream_options":{"Include_Usage":false}}`} {
		if _, err := endpoint.ReadRequest([]byte(body)); err == nil {
			t.Errorf("%s is accepted", body)
		}
	}
}
