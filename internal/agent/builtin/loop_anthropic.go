package builtin

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

var anthropicProtocol = protocol{
	baseURLEnv: "ANTHROPIC_BASE_URL", keyEnv: "ANTHROPIC_API_KEY", path: "v1/messages",
	keyHeader: "X-Api-Key", header: http.Header{"Anthropic-Version": {"2023-06-01"}},
	open: openAnthropic,
}

// anthropicMaxTokens applies without --max-tokens, since this protocol requires a limit.
const anthropicMaxTokens = 32_000

// anthropicDialogue is a conversation in Anthropic's Messages protocol, and its own request body.
type anthropicDialogue struct {
	Model        string `json:"model"`
	MaxTokens    uint   `json:"max_tokens"`
	Stream       bool   `json:"stream"`
	OutputConfig struct {
		Effort string `json:"effort"`
	} `json:"output_config,omitzero"`
	Tools    []anthropicTool    `json:"tools,omitzero"`
	System   []anthropicBlock   `json:"system"`
	Messages []anthropicMessage `json:"messages"`
}

type anthropicTool struct {
	Name        string         `json:"name"`
	Description string         `json:"description"`
	Schema      jsontext.Value `json:"input_schema"`
}

type anthropicMessage struct {
	Role    string           `json:"role"`
	Content []anthropicBlock `json:"content"`
}

type anthropicBlock struct {
	Type string `json:"type"`
	Text string `json:"text,omitzero"`
	// A thinking block needs both fields, even when they are empty.
	Thinking  *string `json:"thinking,omitzero"`
	Signature *string `json:"signature,omitzero"`

	ID    string         `json:"id,omitzero"`
	Name  string         `json:"name,omitzero"`
	Input jsontext.Value `json:"input,omitzero"`

	ToolUseID string         `json:"tool_use_id,omitzero"`
	Content   jsontext.Value `json:"content,omitzero"`
	IsError   bool           `json:"is_error,omitzero"`

	CacheControl jsontext.Value `json:"cache_control,omitzero"`
	// Rest holds the fields that are not named here, so that a block goes back as it came.
	Rest jsontext.Value `json:",embed"` //nolint:staticcheck // the linter does not know this JSON option yet
}

const anthropicBreakpoint = `{"type":"ephemeral"}`

func openAnthropic(chosen options, system, prompt string) dialogue {
	d := &anthropicDialogue{
		Model: chosen.model, MaxTokens: cmp.Or(chosen.maxTokens, anthropicMaxTokens), Stream: true,
		System: []anthropicBlock{{Type: "text", Text: system, CacheControl: jsontext.Value(anthropicBreakpoint)}},
	}
	d.OutputConfig.Effort = chosen.effort
	if !chosen.noTools {
		d.Tools = []anthropicTool{{shellName, shellDescription, jsontext.Value(shellSchema)}}
	}
	d.answer(nil, prompt)
	return d
}

// request sets breakpoints on the last two user messages. The newer one writes the cache. The older
// finds the last write, for which the provider would look back only twenty blocks.
func (d *anthropicDialogue) request() []byte {
	wanted := 2
	for _, message := range slices.Backward(d.Messages) {
		if message.Role != "user" {
			continue
		}
		last := &message.Content[len(message.Content)-1]
		last.CacheControl = nil
		if wanted > 0 {
			last.CacheControl = jsontext.Value(anthropicBreakpoint)
			wanted--
		}
	}
	return encode(d)
}

func (d *anthropicDialogue) answer(results []result, note string) {
	message := anthropicMessage{Role: "user"}
	for _, r := range results {
		message.Content = append(message.Content,
			anthropicBlock{Type: "tool_result", ToolUseID: r.ID, Content: encode(r.Output), IsError: r.Failed})
	}
	if note != "" {
		message.Content = append(message.Content, anthropicBlock{Type: "text", Text: note})
	}
	d.Messages = append(d.Messages, message)
}

func (d *anthropicDialogue) readWhole(body []byte) (reply, error) {
	message, err := decode[struct {
		Content    []anthropicBlock `json:"content"`
		StopReason string           `json:"stop_reason"`
		Error      *jsontext.Value  `json:"error"`
	}](body)
	switch {
	case err != nil:
		return reply{}, unreadable(err)
	case message.Error != nil:
		return reply{}, serverError(*message.Error)
	case message.Content == nil:
		return reply{}, unreadable(errors.New("it has no content"))
	}
	return d.add(message.Content, message.StopReason), nil
}

type anthropicEvent struct {
	Type  string         `json:"type"`
	Index int            `json:"index"`
	Block anthropicBlock `json:"content_block"`
	Delta struct {
		Text        string `json:"text"`
		Thinking    string `json:"thinking"`
		Signature   string `json:"signature"`
		PartialJSON string `json:"partial_json"`
		StopReason  string `json:"stop_reason"`
	} `json:"delta"`
	Error jsontext.Value `json:"error"`
}

// anthropicDraft is a block whose deltas are still coming.
type anthropicDraft struct {
	start                            anthropicBlock
	text, thinking, signature, input strings.Builder
}

func (d *anthropicDialogue) readStream(stream io.Reader) (reply, error) {
	var drafts []*anthropicDraft
	byIndex := map[int]*anthropicDraft{}
	var stopReason string
	for data := range events(stream) {
		event, err := decode[anthropicEvent](data)
		if err != nil {
			return reply{}, unreadable(err)
		}
		switch event.Type {
		case "error":
			return reply{}, serverError(event.Error)
		case "content_block_start":
			byIndex[event.Index] = &anthropicDraft{start: event.Block}
			drafts = append(drafts, byIndex[event.Index])
		case "content_block_delta":
			draft, started := byIndex[event.Index]
			if !started {
				return reply{}, unreadable(errors.New("a delta came before its block"))
			}
			draft.text.WriteString(event.Delta.Text)
			draft.thinking.WriteString(event.Delta.Thinking)
			draft.signature.WriteString(event.Delta.Signature)
			draft.input.WriteString(event.Delta.PartialJSON)
		case "message_delta":
			stopReason = cmp.Or(event.Delta.StopReason, stopReason)
		case "message_stop":
			blocks := make([]anthropicBlock, len(drafts))
			for i, draft := range drafts {
				blocks[i] = draft.block()
			}
			return d.add(blocks, stopReason), nil
		}
	}
	return reply{}, errCut
}

func (d *anthropicDraft) block() anthropicBlock {
	extend := func(start *string, more string) *string {
		if start == nil {
			return &more
		}
		return new(*start + more)
	}
	block := d.start
	switch block.Type {
	case "text":
		block.Text += d.text.String()
	case "thinking":
		block.Thinking = extend(block.Thinking, d.thinking.String())
		block.Signature = extend(block.Signature, d.signature.String())
	case "tool_use":
		if d.input.Len() > 0 {
			block.Input = jsontext.Value(d.input.String())
		}
	}
	return block
}

// add keeps of a reply all that the provider will accept back. It refuses blank text, an empty
// message, and one that ends in thinking.
func (d *anthropicDialogue) add(blocks []anthropicBlock, stopReason string) reply {
	said := reply{truncated: stopReason == "max_tokens" || stopReason == "model_context_window_exceeded"}
	var kept []anthropicBlock
	for position, block := range blocks {
		switch block.Type {
		case "text":
			said.text += block.Text
			if blank(block.Text) {
				continue
			}
		case "tool_use":
			called := newCall(block.ID, block.Name, string(block.Input), len(d.Messages), position)
			said.calls = append(said.calls, called)
			block.ID, block.Input = called.ID, called.replayedArguments()
		}
		kept = append(kept, block)
	}
	for len(kept) > 0 && strings.HasSuffix(kept[len(kept)-1].Type, "thinking") {
		kept = kept[:len(kept)-1]
	}
	if len(kept) > 0 {
		d.Messages = append(d.Messages, anthropicMessage{"assistant", kept})
	}
	return said
}
