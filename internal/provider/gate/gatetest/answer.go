package gatetest

import (
	"fmt"
	"net/http"
	"strings"

	"paircheck/internal/base/lazy"

	"github.com/go-json-experiment/json/jsontext"
)

// Thinking is where a model's reasoning goes.
type Thinking int

const (
	NoThinking Thinking = iota
	InField
	InTags
	// Hidden is counted, and not sent.
	Hidden
)

// Answer is a reply before it is sent.
type Answer struct {
	Text, Reasoning, Tool, Arguments string
	Cached                           int
	// Status, if set, is sent in place of the reply.
	Status int

	value string
}

// Mistake makes the answer wrong, and leaves it as fluent.
func (a *Answer) Mistake() {
	a.Text, a.Arguments = strings.ReplaceAll(a.Text, a.value, "Juniper"), strings.ReplaceAll(a.Arguments, a.value, "Juniper")
}

var (
	question    = lazy.Regexp(`What is the ([^?]+)\?`)
	toolRequest = lazy.Regexp(`Use (\w+) for the (\w+) (\w+)`)
	wordings    = []string{"The %s is %s.", "The %s is **%s**.", "%[2]s",
		"According to the notes, the %s is `%s`.", "Sure!\n\n- **%s:** %s", "It is \"%[2]s\".",
		"“%[2]s” — glad to help! 😊"}
)

// answer replies to the request from what the model remembers, which should be the request's own prompt.
func (s *Server) answer(r Request, memory string) Answer {
	recall := func(subject string) string {
		_, rest, _ := strings.Cut(memory, "The "+subject+" is ")
		if value, _, found := strings.Cut(rest, "."); found {
			return value
		}
		return "unknown"
	}
	vary := func(n int) int {
		if !s.Jitter {
			return 0
		}
		return s.random.IntN(n)
	}
	a := Answer{Text: "I cannot do that.", Cached: r.Cached, value: "cannot"}
	ask := r.Last[strings.LastIndex(r.Last, "\n")+1:]
	if m := question().FindStringSubmatch(ask); m != nil {
		a.value = recall(m[1])
		a.Text = fmt.Sprintf(wordings[vary(len(wordings))], m[1], a.value)
	} else if m := toolRequest().FindStringSubmatch(ask); m != nil && r.Tools && !s.NoTools {
		a.value = m[3]
		if m[2] == "ship" {
			a.value = recall("name of the ship")
		}
		a.Text, a.Tool, a.Arguments = []string{"", "Let me look."}[vary(2)], m[1], fmt.Sprintf(`{%q:%s%q}`, m[2], strings.Repeat(" ", vary(2)), a.value)
	}
	if s.Thinking != NoThinking {
		a.Reasoning = strings.Repeat("Let me read the notes again. ", 3+vary(30))
	}
	return a
}

func (s *Server) write(w http.ResponseWriter, r Request, a Answer, limit int) {
	if a.Status != 0 {
		http.Error(w, a.Text, a.Status)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	delta := func(format string, text string) {
		quoted, _ := jsontext.AppendQuote(nil, text) // Invalid UTF-8 is replaced.
		fmt.Fprintf(w, `data: {"model":"m","choices":[{"index":0,"delta":{`+format+`},"finish_reason":null}]}`+"\n\n", quoted)
	}
	finish, tokens := "stop", len(a.Reasoning+a.Text+a.Tool+a.Arguments)/bytesPerToken+1
	if tokens > limit {
		finish, tokens, a.Tool = "length", limit, ""
		a.Text = a.Text[:min(len(a.Text), max(0, limit*bytesPerToken-len(a.Reasoning)))]
	}
	switch s.Thinking {
	case InField:
		delta(`"reasoning_content":%s`, a.Reasoning)
	case InTags:
		delta(`"content":%s`, "<think>"+a.Reasoning+"</think>\n")
	case NoThinking, Hidden:
	}
	text := []rune(a.Text)
	delta(`"content":%s`, string(text[:len(text)/2]))
	delta(`"content":%s`, string(text[len(text)/2:]))
	if a.Tool != "" {
		finish = "tool_calls"
		delta(`"tool_calls":[{"index":0,"id":"c1","type":"function","function":{"name":%s}}]`, a.Tool)
		delta(`"tool_calls":[{"index":0,"function":{"arguments":%s}}]`, a.Arguments[:4])
		delta(`"tool_calls":[{"index":0,"function":{"arguments":%s}}]`, a.Arguments[4:])
	}
	fmt.Fprintf(w, `data: {"choices":[{"index":0,"delta":{},"finish_reason":%q}]}`+"\n\n", finish)
	cached := fmt.Sprintf(`,"prompt_tokens_details":{"cached_tokens":%d}}`, a.Cached)
	if s.NoCounts {
		cached = `,"prompt_tokens_details":null}`
	} else if s.Timings {
		cached = fmt.Sprintf(`},"timings":{"cache_n":%d}`, a.Cached)
	}
	fmt.Fprintf(w, `data: {"choices":[],"usage":{"prompt_tokens":%d,"completion_tokens":%d%s}`+"\n\ndata: [DONE]\n\n",
		r.Tokens, tokens, cached)
}
