package rehearsal

import (
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// responsesRequest is a request in OpenAI's Responses protocol.
type responsesRequest struct {
	Model        string           `json:"model"`
	Stream       bool             `json:"stream"`
	Tools        []jsontext.Value `json:"tools"`
	ToolChoice   jsontext.Value   `json:"tool_choice"`
	Instructions jsontext.Value   `json:"instructions"`
	Input        blocks           `json:"input"`
}

type responsesTool struct {
	Type       string           `json:"type"`
	Name       string           `json:"name"`
	Parameters jsontext.Value   `json:"parameters"`
	Execution  string           `json:"execution"`
	Tools      []jsontext.Value `json:"tools"`
}

type responsesInput struct {
	Type   string           `json:"type"`
	Role   string           `json:"role"`
	Tools  []jsontext.Value `json:"tools"`
	Output blocks           `json:"output"`
}

func readResponses(_ *http.Request, body []byte) (request, error) {
	r, err := decode[responsesRequest](body)
	if err == nil && (r.Model == "" || len(r.Input) == 0) {
		err = errIncomplete
	}
	return r, err
}

func (r responsesRequest) conversation() conversation {
	talk := conversation{model: r.Model, tools: responsesTools("", r.Tools)}
	for _, raw := range append(slices.Clone(r.Tools), r.Instructions) {
		talk.parts = append(talk.parts, part{raw, false, cacheFree})
	}
	for _, raw := range r.Input {
		item, _ := decode[responsesInput](raw) // a plain string is the user's
		talk.parts = append(talk.parts, part{raw, item.Role == "assistant" || strings.HasSuffix(item.Type, "_call"), cacheFree})
		talk.tools = append(talk.tools, responsesTools("", item.Tools)...)
		if item.Type == "tool_search_output" {
			// One search finds all that there is to find.
			talk.tools = slices.DeleteFunc(talk.tools, func(t tool) bool { return t.kind == toolSearch })
		}
		if len(item.Output) > 0 {
			talk.result = textOf(item.Output[0])
		}
	}
	if string(r.ToolChoice) == `"none"` || r.compacts() {
		talk.tools = nil
	}
	return talk
}

// compacts reports whether the provider is asked for one item to stand for the whole conversation.
func (r responsesRequest) compacts() bool {
	last, _ := decode[responsesInput](r.Input[len(r.Input)-1]) // a plain string is the user's
	return last.Type == "compaction_trigger"
}

// textOf reads a string, or a block that holds one.
func textOf(raw jsontext.Value) string {
	if text, err := decode[string](raw); err == nil {
		return text
	}
	block, _ := decode[responsesText](raw) // an image has no text
	return block.Text
}

func responsesTools(namespace string, offered []jsontext.Value) (tools []tool) {
	for _, raw := range offered {
		switch t, _ := decode[responsesTool](raw); {
		case t.Type == "namespace":
			tools = append(tools, responsesTools(t.Name, t.Tools)...)
		case t.Type == "function":
			tools = append(tools, tool{name: t.Name, namespace: namespace, schema: t.Parameters})
		case t.Type == "custom":
			tools = append(tools, tool{name: t.Name, namespace: namespace, kind: freeform})
		case t.Type == "tool_search" && t.Execution == "client":
			tools = append(tools, tool{name: t.Type, schema: t.Parameters, kind: toolSearch})
		}
	}
	return tools
}

type responsesResponse struct {
	ID      string          `json:"id"`
	Object  string          `json:"object"`
	Created int64           `json:"created_at"`
	Status  string          `json:"status"`
	Model   string          `json:"model"`
	Output  []responsesItem `json:"output"`
	Usage   *responsesUsage `json:"usage"`
}

type responsesItem struct {
	ID        string          `json:"id"`
	Type      string          `json:"type"`
	Status    string          `json:"status"`
	Role      string          `json:"role,omitzero"`
	Content   []responsesText `json:"content,omitzero"`
	CallID    string          `json:"call_id,omitzero"`
	Namespace string          `json:"namespace,omitzero"`
	Name      string          `json:"name,omitzero"`
	Execution string          `json:"execution,omitzero"`
	Arguments jsontext.Value  `json:"arguments,omitzero"`
	Input     jsontext.Value  `json:"input,omitzero"`
	Encrypted *string         `json:"encrypted_content,omitzero"`
}

type responsesText struct {
	Type        string     `json:"type"`
	Text        string     `json:"text"`
	Annotations []struct{} `json:"annotations"`
}

type responsesUsage struct {
	// Input includes the cached tokens, and Output the reasoning.
	Input         int64       `json:"input_tokens"`
	InputDetails  chatDetails `json:"input_tokens_details"`
	Output        int64       `json:"output_tokens"`
	OutputDetails struct {
		Reasoning int64 `json:"reasoning_tokens"`
	} `json:"output_tokens_details"`
	Total int64 `json:"total_tokens"`
}

func (r responsesRequest) write(w http.ResponseWriter, said reply) {
	used := said.usage
	whole := responsesResponse{
		ID: "resp_" + said.id, Object: "response", Created: chatCreated, Status: "completed", Model: r.Model,
		Output: []responsesItem{{
			ID: "msg_" + said.id, Type: "message", Status: "completed", Role: "assistant",
			Content: []responsesText{{Type: "output_text", Text: said.text}},
		}},
		Usage: &responsesUsage{
			Input: used.Prompt(), InputDetails: chatDetails{used.CacheRead}, Output: used.Output, Total: used.Prompt() + used.Output,
		},
	}
	whole.Usage.OutputDetails.Reasoning = reasoningIn(used)
	if !said.hasText() {
		whole.Output = nil
	}
	for i := range said.calls {
		whole.Output = append(whole.Output, responsesCall(said, i))
	}
	if r.compacts() {
		whole.Output = []responsesItem{{ID: "cmp_" + said.id, Type: "compaction", Status: "completed", Encrypted: &said.text}}
	}
	if r.Stream {
		streamResponses(w, whole)
	} else {
		sendJSON(w, http.StatusOK, whole)
	}
}

func responsesCall(said reply, index int) responsesItem {
	c, id := said.calls[index], said.itemID(index)
	item := responsesItem{Status: "completed", CallID: said.callID("call_", index), Namespace: c.namespace, Name: c.name}
	switch c.kind {
	case function:
		item.ID, item.Type, item.Arguments = "fc_"+id, "function_call", encode(string(c.arguments))
	case freeform:
		item.ID, item.Type, item.Input = "ctc_"+id, "custom_tool_call", c.arguments
	case toolSearch:
		item.ID, item.Type, item.Name, item.Execution, item.Arguments = "tsc_"+id, "tool_search_call", "", "client", c.arguments
	}
	return item
}

type responsesEvent struct {
	Type         string             `json:"type"`
	Sequence     int                `json:"sequence_number"`
	Response     *responsesResponse `json:"response,omitzero"`
	OutputIndex  *int               `json:"output_index,omitzero"`
	ContentIndex *int               `json:"content_index,omitzero"`
	Item         *responsesItem     `json:"item,omitzero"`
	ItemID       string             `json:"item_id,omitzero"`
	Part         *responsesText     `json:"part,omitzero"`
	Delta        string             `json:"delta,omitzero"`
}

func streamResponses(w http.ResponseWriter, whole responsesResponse) {
	var sent int
	send := func(name string, event responsesEvent) {
		event.Type, event.Sequence = "response."+name, sent
		sendEvent(w, event.Type, encode(event))
		sent++
	}
	opening := whole
	opening.Status, opening.Output, opening.Usage = "in_progress", nil, nil
	send("created", responsesEvent{Response: &opening})

	for index, item := range whole.Output {
		empty := item
		empty.Status, empty.Content = "in_progress", item.Content[:0]
		if item.Type == "function_call" {
			empty.Arguments = encode("")
		}
		send("output_item.added", responsesEvent{OutputIndex: &index, Item: &empty})
		for position, text := range item.Content {
			at := responsesEvent{OutputIndex: &index, ItemID: item.ID, ContentIndex: &position, Part: &responsesText{Type: text.Type}}
			send("content_part.added", at)
			at.Part, at.Delta = nil, text.Text
			send("output_text.delta", at)
		}
		for piece := range pieces(textOf(item.Arguments)) {
			send("function_call_arguments.delta", responsesEvent{OutputIndex: &index, ItemID: item.ID, Delta: piece})
		}
		send("output_item.done", responsesEvent{OutputIndex: &index, Item: &item})
	}
	send("completed", responsesEvent{Response: &whole})
}
