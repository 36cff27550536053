package builtin

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

var chatProtocol = openAIProtocol("chat/completions", openChat)

// chatDialogue is a conversation in OpenAI's Chat Completions protocol, and its own request body.
type chatDialogue struct {
	Model         string `json:"model"`
	MaxTokens     uint   `json:"max_completion_tokens,omitzero"`
	Effort        string `json:"reasoning_effort,omitzero"`
	Stream        bool   `json:"stream"`
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
	Tools    []chatTool    `json:"tools,omitzero"`
	Messages []chatMessage `json:"messages"`
}

type chatTool struct {
	Type     string `json:"type"`
	Function struct {
		Name        string         `json:"name"`
		Description string         `json:"description"`
		Parameters  jsontext.Value `json:"parameters"`
	} `json:"function"`
}

// chatMessage is a message, or a delta to one.
type chatMessage struct {
	Role    string `json:"role"`
	Content string `json:"content"`
	// Servers differ in what they call a model's thinking. It goes back under the name it came with.
	Reasoning        string     `json:"reasoning,omitzero"`
	ReasoningContent string     `json:"reasoning_content,omitzero"`
	ToolCalls        []chatCall `json:"tool_calls,omitzero"`
	ToolCallID       string     `json:"tool_call_id,omitzero"`
}

type chatCall struct {
	Index    int          `json:"index,omitzero"`
	ID       string       `json:"id"`
	Type     string       `json:"type"`
	Function chatFunction `json:"function"`
	// Extra holds the signature of the thinking, on a server that wants it back.
	Extra jsontext.Value `json:"extra_content,omitempty"`
}

type chatFunction struct {
	Name      string        `json:"name"`
	Arguments chatArguments `json:"arguments"`
}

// chatArguments should be JSON inside a string, but some servers send the object itself.
type chatArguments string

func (a *chatArguments) UnmarshalJSON(data []byte) error {
	text, err := decode[string](data)
	if err != nil {
		text = string(data)
	}
	*a = chatArguments(text)
	return nil
}

func openChat(chosen options, system, prompt string) dialogue {
	d := &chatDialogue{
		Model: chosen.model, MaxTokens: chosen.maxTokens, Effort: chosen.effort, Stream: true,
		Messages: []chatMessage{{Role: "system", Content: system}},
	}
	d.StreamOptions.IncludeUsage = true
	if !chosen.noTools {
		tool := chatTool{Type: "function"}
		tool.Function.Name, tool.Function.Description = shellName, shellDescription
		tool.Function.Parameters = jsontext.Value(shellSchema)
		d.Tools = []chatTool{tool}
	}
	d.answer(nil, prompt)
	return d
}

func (d *chatDialogue) request() []byte { return encode(d) }

func (d *chatDialogue) answer(results []result, note string) {
	for _, r := range results {
		d.Messages = append(d.Messages, chatMessage{Role: "tool", ToolCallID: r.ID, Content: r.Output})
	}
	if note != "" {
		d.Messages = append(d.Messages, chatMessage{Role: "user", Content: note})
	}
}

// chatCompletion is a whole reply, or a chunk of a stream.
type chatCompletion struct {
	Choices []struct {
		Message      chatMessage `json:"message"`
		Delta        chatMessage `json:"delta"`
		FinishReason string      `json:"finish_reason"`
	} `json:"choices"`
	Error *jsontext.Value `json:"error"`
}

func readCompletion(data []byte) (chatCompletion, error) {
	completion, err := decode[chatCompletion](data)
	if err != nil {
		return completion, unreadable(err)
	}
	if completion.Error != nil {
		return completion, serverError(*completion.Error)
	}
	return completion, nil
}

func (d *chatDialogue) readWhole(body []byte) (reply, error) {
	completion, err := readCompletion(body)
	if err != nil {
		return reply{}, err
	}
	if len(completion.Choices) == 0 {
		return reply{}, unreadable(errors.New("it has no choices"))
	}
	return d.add(completion.Choices[0].Message, completion.Choices[0].FinishReason), nil
}

// readStream takes a finish reason or [DONE] as the sign of a whole reply: some servers send only one.
func (d *chatDialogue) readStream(stream io.Reader) (reply, error) {
	var draft chatDraft
	var finishReason string
	var begun bool
	for data := range events(stream) {
		if string(data) == "[DONE]" {
			if begun {
				finishReason = cmp.Or(finishReason, "stop")
			}
			break
		}
		chunk, err := readCompletion(data)
		if err != nil && finishReason == "" {
			return reply{}, err
		}
		if err == nil && len(chunk.Choices) > 0 {
			begun = true
			draft.extend(chunk.Choices[0].Delta)
			finishReason = cmp.Or(chunk.Choices[0].FinishReason, finishReason)
		}
	}
	if finishReason == "" {
		return reply{}, errCut
	}
	return d.add(draft.message(), finishReason), nil
}

// chatDraft is a message whose deltas are still coming.
type chatDraft struct {
	content, reasoning, reasoningContent strings.Builder
	calls                                []*chatCallDraft
}

type chatCallDraft struct {
	chatCall
	arguments strings.Builder
}

func (d *chatDraft) extend(delta chatMessage) {
	d.content.WriteString(delta.Content)
	d.reasoning.WriteString(delta.Reasoning)
	d.reasoningContent.WriteString(delta.ReasoningContent)
	for _, piece := range delta.ToolCalls {
		draft := d.callFor(piece)
		draft.ID = cmp.Or(draft.ID, piece.ID)
		draft.Function.Name = cmp.Or(draft.Function.Name, piece.Function.Name)
		draft.arguments.WriteString(string(piece.Function.Arguments))
		if piece.Extra.Kind() == '{' {
			draft.Extra = piece.Extra
		}
	}
}

// callFor finds the call that a piece continues, or starts one. Some servers give every call the
// same index, and some give every piece a new id, so only a new id that comes with a name starts one.
func (d *chatDraft) callFor(piece chatCall) *chatCallDraft {
	for _, draft := range slices.Backward(d.calls) {
		another := piece.Function.Name != "" && piece.ID != "" && draft.ID != "" && piece.ID != draft.ID
		if draft.Index == piece.Index && !another {
			return draft
		}
	}
	draft := &chatCallDraft{chatCall: chatCall{Index: piece.Index}}
	d.calls = append(d.calls, draft)
	return draft
}

func (d *chatDraft) message() chatMessage {
	message := chatMessage{
		Content: d.content.String(), Reasoning: d.reasoning.String(), ReasoningContent: d.reasoningContent.String(),
	}
	for _, draft := range d.calls {
		draft.Function.Arguments = chatArguments(draft.arguments.String())
		message.ToolCalls = append(message.ToolCalls, draft.chatCall)
	}
	return message
}

func (d *chatDialogue) add(message chatMessage, finishReason string) reply {
	said := reply{text: message.Content, truncated: finishReason == "length"}
	var kept []chatCall
	for position, sent := range message.ToolCalls {
		called := newCall(sent.ID, sent.Function.Name, string(sent.Function.Arguments), len(d.Messages), position)
		said.calls = append(said.calls, called)
		function := chatFunction{called.Name, chatArguments(called.replayedArguments())}
		kept = append(kept, chatCall{ID: called.ID, Type: "function", Function: function, Extra: sent.Extra})
	}
	message.Role, message.ToolCalls = "assistant", kept
	d.Messages = append(d.Messages, message)
	return said
}
