package rehearsal

import (
	"net/http"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"paircheck/internal/evidence/usage"
)

// anthropicRequest is a request in Anthropic's Messages protocol.
type anthropicRequest struct {
	Model    string           `json:"model"`
	Stream   bool             `json:"stream"`
	Tools    []jsontext.Value `json:"tools"`
	System   blocks           `json:"system"`
	Messages []struct {
		Role    string `json:"role"`
		Content blocks `json:"content"`
	} `json:"messages"`
	ToolChoice struct {
		Type string `json:"type"`
	} `json:"tool_choice"`
	// A breakpoint on the request itself applies to its last block.
	anthropicBreakpoint
}

type anthropicBreakpoint struct {
	CacheControl *struct {
		TTL string `json:"ttl"`
	} `json:"cache_control"`
}

func (b anthropicBreakpoint) caching() caching {
	switch {
	case b.CacheControl == nil:
		return uncached
	case b.CacheControl.TTL == "1h":
		return cache1h
	}
	return cache5m
}

type anthropicTool struct {
	Type     string         `json:"type"`
	Name     string         `json:"name"`
	Schema   jsontext.Value `json:"input_schema"`
	Deferred bool           `json:"defer_loading"`
}

// anthropicBashSchema belongs to the bash tool that the protocol defines, which is offered without one.
const anthropicBashSchema = `{"properties":{"command":{"type":"string"}}}`

func readAnthropic(_ *http.Request, body []byte) (request, error) {
	r, err := decode[anthropicRequest](body)
	if err == nil && (r.Model == "" || len(r.Messages) == 0) {
		err = errIncomplete
	}
	return r, err
}

func countAnthropic(w http.ResponseWriter, r *http.Request, body []byte, _ namedScript) error {
	if _, err := readAnthropic(r, body); err != nil {
		return err
	}
	sendJSON(w, http.StatusOK, struct {
		InputTokens int64 `json:"input_tokens"`
	}{tokens(len(body))})
	return nil
}

func (r anthropicRequest) conversation() conversation {
	talk := conversation{model: r.Model}
	add := func(content []jsontext.Value, fromModel bool) {
		for _, block := range content {
			breakpoint, _ := decode[anthropicBreakpoint](block) // a plain string has none
			talk.parts = append(talk.parts, part{block, fromModel, breakpoint.caching()})
		}
	}
	add(r.Tools, false)
	add(r.System, false)
	for _, message := range r.Messages {
		add(message.Content, message.Role == "assistant")
	}
	if r.CacheControl != nil && len(talk.parts) > 0 {
		talk.parts[len(talk.parts)-1].cache = r.caching()
	}

	for _, raw := range r.Tools {
		offered, err := decode[anthropicTool](raw)
		if err != nil || offered.Deferred || r.ToolChoice.Type == "none" {
			continue
		}
		if strings.HasPrefix(offered.Type, "bash_") {
			offered.Schema = jsontext.Value(anthropicBashSchema)
		}
		talk.tools = append(talk.tools, tool{name: offered.Name, schema: offered.Schema})
	}
	return talk
}

type anthropicMessage struct {
	ID      string           `json:"id"`
	Type    string           `json:"type"`
	Role    string           `json:"role"`
	Model   string           `json:"model"`
	Content []anthropicBlock `json:"content"`
	anthropicStop
	Usage anthropicUsage `json:"usage"`
}

type anthropicStop struct {
	StopReason   *string `json:"stop_reason"`
	StopSequence *string `json:"stop_sequence"`
}

// anthropicBlock is a content block, or a delta to one.
type anthropicBlock struct {
	Type        string         `json:"type"`
	Text        *string        `json:"text,omitzero"`
	ID          string         `json:"id,omitzero"`
	Name        string         `json:"name,omitzero"`
	Input       jsontext.Value `json:"input,omitzero"`
	PartialJSON string         `json:"partial_json,omitzero"`
}

type anthropicUsage struct {
	Input      int64           `json:"input_tokens"`
	CacheRead  int64           `json:"cache_read_input_tokens"`
	CacheWrite int64           `json:"cache_creation_input_tokens"`
	Writes     *anthropicWrite `json:"cache_creation,omitzero"`
	Output     int64           `json:"output_tokens"`
}

type anthropicWrite struct {
	Short int64 `json:"ephemeral_5m_input_tokens"`
	Long  int64 `json:"ephemeral_1h_input_tokens"`
}

func anthropicUsageOf(u usage.Usage) anthropicUsage {
	return anthropicUsage{
		Input:      u.Input,
		CacheRead:  u.CacheRead,
		CacheWrite: u.CacheWrite5m + u.CacheWrite1h,
		Writes:     &anthropicWrite{u.CacheWrite5m, u.CacheWrite1h},
		Output:     u.Output,
	}
}

func (r anthropicRequest) write(w http.ResponseWriter, said reply) {
	message := anthropicMessage{
		ID: "msg_" + said.id, Type: "message", Role: "assistant", Model: r.Model,
		anthropicStop: anthropicStop{StopReason: new("end_turn")},
		Usage:         anthropicUsageOf(said.usage),
	}
	if said.hasText() {
		message.Content = []anthropicBlock{{Type: "text", Text: &said.text}}
	}
	for i, call := range said.calls {
		message.StopReason = new("tool_use")
		message.Content = append(message.Content,
			anthropicBlock{Type: "tool_use", ID: said.callID("toolu_", i), Name: call.name, Input: call.arguments})
	}
	if r.Stream {
		streamAnthropic(w, message)
	} else {
		sendJSON(w, http.StatusOK, message)
	}
}

type anthropicEvent struct {
	Type    string            `json:"type"`
	Message *anthropicMessage `json:"message,omitzero"`
	Index   *int              `json:"index,omitzero"`
	Block   *anthropicBlock   `json:"content_block,omitzero"`
	Delta   jsontext.Value    `json:"delta,omitzero"`
	Usage   *anthropicUsage   `json:"usage,omitzero"`
}

// streamAnthropic spreads usage as the real service does: the writes' lifetimes come only at the
// start, and the true output count only at the end.
func streamAnthropic(w http.ResponseWriter, message anthropicMessage) {
	send := func(event anthropicEvent) { sendEvent(w, event.Type, encode(event)) }

	opening := message
	opening.Content, opening.StopReason, opening.Usage.Output = nil, nil, 1
	send(anthropicEvent{Type: "message_start", Message: &opening})

	for index, block := range message.Content {
		empty, deltas := splitAnthropicBlock(block)
		send(anthropicEvent{Type: "content_block_start", Index: &index, Block: &empty})
		for _, delta := range deltas {
			send(anthropicEvent{Type: "content_block_delta", Index: &index, Delta: encode(delta)})
		}
		send(anthropicEvent{Type: "content_block_stop", Index: &index})
	}

	closing := message.Usage
	closing.Writes = nil
	send(anthropicEvent{Type: "message_delta", Delta: encode(message.anthropicStop), Usage: &closing})
	send(anthropicEvent{Type: "message_stop"})
}

func splitAnthropicBlock(block anthropicBlock) (empty anthropicBlock, deltas []anthropicBlock) {
	if block.Text != nil {
		return anthropicBlock{Type: "text", Text: new("")}, []anthropicBlock{{Type: "text_delta", Text: block.Text}}
	}
	for piece := range pieces(string(block.Input)) {
		deltas = append(deltas, anthropicBlock{Type: "input_json_delta", PartialJSON: piece})
	}
	block.Input = jsontext.Value("{}")
	return block, deltas
}
