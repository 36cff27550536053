package builtin

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

var responsesProtocol = openAIProtocol("responses", openResponses)

// responsesDialogue is a conversation in OpenAI's Responses protocol, and its own request body.
// The server stores nothing, so every request carries the whole conversation, reasoning included.
type responsesDialogue struct {
	Model     string `json:"model"`
	MaxTokens uint   `json:"max_output_tokens,omitzero"`
	Reasoning struct {
		Effort string `json:"effort"`
	} `json:"reasoning,omitzero"`
	Include      []string        `json:"include,omitzero"`
	Store        bool            `json:"store"`
	Stream       bool            `json:"stream"`
	Tools        []responsesTool `json:"tools,omitzero"`
	Instructions string          `json:"instructions"`
	Input        []responsesItem `json:"input"`
}

type responsesTool struct {
	Type        string         `json:"type"`
	Name        string         `json:"name"`
	Description string         `json:"description"`
	Parameters  jsontext.Value `json:"parameters"`
	// Strict is false as in Chat, where that is the default.
	Strict bool `json:"strict"`
}

type responsesItem struct {
	Type      string         `json:"type"`
	ID        string         `json:"id,omitzero"`
	Status    string         `json:"status,omitzero"`
	Role      string         `json:"role,omitzero"`
	Content   jsontext.Value `json:"content,omitempty"`
	Encrypted string         `json:"encrypted_content,omitzero"`

	CallID    string        `json:"call_id,omitzero"`
	Name      string        `json:"name,omitzero"`
	Arguments chatArguments `json:"arguments,omitzero"`
	Output    *string       `json:"output,omitzero"`

	// Rest holds the fields that are not named here, so that an item goes back as it came.
	Rest jsontext.Value `json:",embed"` //nolint:staticcheck // the linter does not know this JSON option yet
}

func (i responsesItem) isReasoning() bool { return i.Type == "reasoning" }

// text returns what a message or readable reasoning says.
func (i responsesItem) text() (text string) {
	parts, _ := decode[[]struct {
		Text    string `json:"text"`
		Refusal string `json:"refusal"`
	}](i.Content) // other content has no text
	for _, part := range parts {
		text += part.Text + part.Refusal
	}
	return text
}

func openResponses(chosen options, system, prompt string) dialogue {
	d := &responsesDialogue{Model: chosen.model, MaxTokens: chosen.maxTokens, Stream: true, Instructions: system}
	// OpenAI sends encrypted reasoning unasked. Other hosts must be asked, which a model that does not reason may refuse.
	if chosen.effort != "" {
		d.Reasoning.Effort, d.Include = chosen.effort, []string{"reasoning.encrypted_content"}
	}
	if !chosen.noTools {
		d.Tools = []responsesTool{{Type: "function", Name: shellName, Description: shellDescription, Parameters: jsontext.Value(shellSchema)}}
	}
	d.answer(nil, prompt)
	return d
}

func (d *responsesDialogue) request() []byte { return encode(d) }

func (d *responsesDialogue) answer(results []result, note string) {
	for _, r := range results {
		d.Input = append(d.Input, responsesItem{Type: "function_call_output", CallID: r.ID, Output: &r.Output})
	}
	if note != "" {
		d.Input = append(d.Input, responsesItem{Type: "message", Role: "user", Content: encode(note)})
	}
}

type response struct {
	Status     string          `json:"status"`
	Output     []responsesItem `json:"output"`
	Error      *jsontext.Value `json:"error"`
	Incomplete struct {
		Reason string `json:"reason"`
	} `json:"incomplete_details"`
}

func (d *responsesDialogue) readWhole(body []byte) (reply, error) {
	whole, err := decode[response](body)
	if err != nil {
		return reply{}, unreadable(err)
	}
	if whole.Output == nil && whole.Error == nil {
		return reply{}, unreadable(errors.New("it has no output"))
	}
	return d.add(whole)
}

// readStream needs no deltas, since each item comes again whole.
func (d *responsesDialogue) readStream(stream io.Reader) (reply, error) {
	var items []responsesItem
	for data := range events(stream) {
		event, err := decode[struct {
			Type     string          `json:"type"`
			Item     responsesItem   `json:"item"`
			Response response        `json:"response"`
			Error    *jsontext.Value `json:"error"`
		}](data)
		if err != nil {
			return reply{}, unreadable(err)
		}
		if event.Type == "error" || event.Error != nil {
			return reply{}, serverError(data)
		}
		switch event.Type {
		case "response.output_item.done":
			items = append(items, event.Item)
		case "response.completed", "response.incomplete", "response.failed":
			// Some servers leave the output out of the last event, and an item that was cut off may be only there.
			if len(items) >= len(event.Response.Output) {
				event.Response.Output = items
			}
			event.Response.Status = strings.TrimPrefix(event.Type, "response.")
			return d.add(event.Response)
		}
	}
	return reply{}, errCut
}

func (d *responsesDialogue) add(r response) (reply, error) {
	switch {
	case r.Error != nil:
		return reply{}, serverError(*r.Error)
	case slices.Contains([]string{"failed", "cancelled", "queued", "in_progress"}, r.Status):
		return reply{}, serverError([]byte("the response is " + r.Status))
	}
	// A filter ends the work, as a refusal does. Asking to go on would only meet it again.
	filtered := r.Incomplete.Reason == "content_filter"
	said := reply{truncated: r.Status == "incomplete" && !filtered}
	for position := range r.Output {
		item := &r.Output[position]
		if item.Type == "message" {
			said.text += item.text()
		} else if item.Type == "function_call" && !filtered {
			called := newCall(item.CallID, item.Name, string(item.Arguments), len(d.Input), position)
			said.calls = append(said.calls, called)
			item.CallID, item.Arguments = called.ID, chatArguments(called.replayedArguments())
		}
	}
	d.Input = append(d.Input, replayable(r.Output)...)
	return said, nil
}

// replayable leaves out the reasoning that a server would refuse: what nothing follows, and what is only an id.
func replayable(items []responsesItem) []responsesItem {
	for len(items) > 0 && items[len(items)-1].isReasoning() {
		items = items[:len(items)-1]
	}
	count := len(items)
	items = slices.DeleteFunc(items, func(i responsesItem) bool { return i.isReasoning() && i.Encrypted == "" && i.text() == "" })
	for i := range items {
		if items[i].isReasoning() {
			items[i].Status = ""
		}
		// By an item's id, the server would miss the reasoning that led to it.
		if len(items) < count {
			items[i].ID = ""
		}
	}
	return items
}
