package rehearsal

import (
	"net/http"

	"github.com/go-json-experiment/json/jsontext"
)

// chatRequest is a request in OpenAI's Chat Completions protocol.
type chatRequest struct {
	Model         string           `json:"model"`
	Tools         []jsontext.Value `json:"tools"`
	ToolChoice    jsontext.Value   `json:"tool_choice"`
	Messages      []jsontext.Value `json:"messages"`
	Stream        bool             `json:"stream"`
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
}

type chatTool struct {
	Function struct {
		Name       string         `json:"name"`
		Parameters jsontext.Value `json:"parameters"`
	} `json:"function"`
}

type messageRole struct {
	Role string `json:"role"`
}

func readChat(_ *http.Request, body []byte) (request, error) {
	r, err := decode[chatRequest](body)
	if err == nil && (r.Model == "" || len(r.Messages) == 0) {
		err = errIncomplete
	}
	return r, err
}

func (r chatRequest) conversation() conversation {
	talk := conversation{model: r.Model}
	for _, raw := range r.Tools {
		talk.parts = append(talk.parts, part{raw, false, cacheFree})
		if offered, err := decode[chatTool](raw); err == nil && string(r.ToolChoice) != `"none"` {
			talk.tools = append(talk.tools, tool{name: offered.Function.Name, schema: offered.Function.Parameters})
		}
	}
	for _, raw := range r.Messages {
		speaker, _ := decode[messageRole](raw) // whatever has no role is not the model's
		talk.parts = append(talk.parts, part{raw, speaker.Role == "assistant", cacheFree})
	}
	return talk
}

// chatCreated stands in for the time, which would make equal requests get different replies.
const chatCreated = 1_700_000_000

// chatCompletion is a whole reply, or a chunk of a stream.
type chatCompletion struct {
	ID      string       `json:"id"`
	Object  string       `json:"object"`
	Created int64        `json:"created"`
	Model   string       `json:"model"`
	Choices []chatChoice `json:"choices"`
	Usage   *chatUsage   `json:"usage,omitzero"`
}

type chatChoice struct {
	Index        int          `json:"index"`
	Message      *chatMessage `json:"message,omitzero"`
	Delta        *chatMessage `json:"delta,omitzero"`
	FinishReason *string      `json:"finish_reason"`
}

type chatMessage struct {
	Role      string     `json:"role,omitzero"`
	Content   string     `json:"content,omitzero"`
	ToolCalls []chatCall `json:"tool_calls,omitzero"`
}

type chatCall struct {
	Index    *int         `json:"index,omitzero"`
	ID       string       `json:"id,omitzero"`
	Type     string       `json:"type,omitzero"`
	Function chatFunction `json:"function"`
}

type chatFunction struct {
	Name      string `json:"name,omitzero"`
	Arguments string `json:"arguments"`
}

type chatUsage struct {
	// Prompt includes the cached tokens.
	Prompt     int64       `json:"prompt_tokens"`
	Completion int64       `json:"completion_tokens"`
	Total      int64       `json:"total_tokens"`
	Details    chatDetails `json:"prompt_tokens_details"`
}

type chatDetails struct {
	Cached int64 `json:"cached_tokens"`
}

func (r chatRequest) write(w http.ResponseWriter, said reply) {
	message, finish := chatMessage{Role: "assistant", Content: said.text}, "stop"
	for i, call := range said.calls {
		function := chatFunction{call.name, string(call.arguments)}
		message.ToolCalls, finish = append(message.ToolCalls, chatCall{ID: said.callID("call_", i), Type: "function", Function: function}), "tool_calls"
	}
	used := said.usage
	whole := chatCompletion{
		ID: "chatcmpl-" + said.id, Object: "chat.completion", Created: chatCreated, Model: r.Model,
		Choices: []chatChoice{{Message: &message, FinishReason: &finish}},
		Usage:   &chatUsage{used.Prompt(), used.Output, used.Prompt() + used.Output, chatDetails{used.CacheRead}},
	}
	if r.Stream {
		streamChat(w, whole, r.StreamOptions.IncludeUsage)
	} else {
		sendJSON(w, http.StatusOK, whole)
	}
}

func streamChat(w http.ResponseWriter, whole chatCompletion, includeUsage bool) {
	send := func(used *chatUsage, choices ...chatChoice) {
		chunk := whole
		chunk.Object, chunk.Choices, chunk.Usage = "chat.completion.chunk", choices, used
		sendEvent(w, "", encode(chunk))
	}
	sendCall := func(call chatCall) { send(nil, chatChoice{Delta: &chatMessage{ToolCalls: []chatCall{call}}}) }

	choice := whole.Choices[0]
	send(nil, chatChoice{Delta: &chatMessage{Role: choice.Message.Role, Content: choice.Message.Content}})
	for index, call := range choice.Message.ToolCalls {
		sendCall(chatCall{&index, call.ID, call.Type, chatFunction{Name: call.Function.Name}})
		for piece := range pieces(call.Function.Arguments) {
			sendCall(chatCall{Index: &index, Function: chatFunction{Arguments: piece}})
		}
	}
	send(nil, chatChoice{Delta: &chatMessage{}, FinishReason: choice.FinishReason})
	if includeUsage {
		send(whole.Usage)
	}
	sendEvent(w, "", []byte("[DONE]"))
}
