package gate

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// prompt is a conversation up to a question. The nonce comes first, so under a new one nothing is cached.
type prompt struct {
	Nonce    string    `json:"nonce"`
	Messages []message `json:"messages"`
	Tools    bool      `json:"tools,omitzero"`
}

type message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
	Calls   []call `json:"tool_calls,omitempty"`
	CallID  string `json:"tool_call_id,omitempty"`
}

type call struct {
	ID       string   `json:"id"`
	Type     string   `json:"type"`
	Function function `json:"function"`
}

type tool struct {
	Type     string   `json:"type"`
	Function function `json:"function"`
}

type function struct {
	Name        string         `json:"name"`
	Description string         `json:"description,omitempty"`
	Parameters  jsontext.Value `json:"parameters,omitempty"`
	Arguments   string         `json:"arguments,omitempty"`
}

func user(text string) message      { return message{Role: "user", Content: text} }
func assistant(text string) message { return message{Role: "assistant", Content: text} }

func opening(document, ask string) prompt {
	return prompt{Messages: []message{user(document + "\n\n" + ask)}}
}

func (p prompt) then(more ...message) prompt {
	p.Messages = slices.Concat(p.Messages, more)
	return p
}

func (p prompt) messages() []message {
	all := slices.Clone(p.Messages)
	all[0].Content = "[" + p.Nonce + "]\n" + all[0].Content
	return all
}
