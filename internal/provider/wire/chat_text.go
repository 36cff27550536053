package wire

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"paircheck/internal/base/opt"
)

// ChatText gathers what a Chat Completions reply says, which a Decoder leaves out to keep its memory small.
type ChatText struct {
	Text, Reasoning []byte
	Calls           []ChatCall
	Finish          string
	// Done says that the stream's last event has come.
	Done bool
	// Prompt includes Cached.
	Prompt, Cached, Completion opt.Value[int64]
}

// ChatCall is a tool call, with its arguments as they were sent.
type ChatCall struct {
	Name, Arguments string
	index           int
}

type chatPiece struct {
	Content          string `json:"content"`
	Reasoning        scalar `json:"reasoning"`
	ReasoningContent string `json:"reasoning_content"`
	Calls            []struct {
		Index    int `json:"index"`
		Function struct {
			Name      string         `json:"name"`
			Arguments jsontext.Value `json:"arguments"`
		} `json:"function"`
	} `json:"tool_calls"`
}

// Begun reports whether the model has written anything.
func (c *ChatText) Begun() bool { return len(c.Text)+len(c.Reasoning)+len(c.Calls) > 0 }

// Take takes the data of a stream's next event, or the whole of a reply that is not a stream.
func (c *ChatText) Take(data []byte) error {
	if text := strings.TrimSpace(string(data)); text == "" || text == "[DONE]" {
		c.Done = c.Done || text != ""
		return nil
	}
	var chunk struct {
		Choices []struct {
			Finish  scalar    `json:"finish_reason"`
			Delta   chatPiece `json:"delta"`
			Message chatPiece `json:"message"`
		} `json:"choices"`
		Usage chatUsage `json:"usage"`
		// Timings is llama.cpp's, which had a cache count before its usage did.
		Timings struct {
			Cached count `json:"cache_n"`
		} `json:"timings"`
		Error jsontext.Value `json:"error"`
	}
	if json.Unmarshal(data, &chunk, lenient) != nil {
		return errors.New("the reply is not in the form of Chat Completions")
	}
	if present(chunk.Error) {
		return fmt.Errorf("the server sent an error: %s", chunk.Error)
	}
	for _, choice := range chunk.Choices {
		c.Finish = cmp.Or(string(choice.Finish), c.Finish)
		c.add(choice.Delta)
		c.add(choice.Message)
	}
	keep := func(total *opt.Value[int64], latest count) {
		if latest.known {
			*total = opt.Of(latest.n)
		}
	}
	keep(&c.Prompt, chunk.Usage.Prompt)
	keep(&c.Completion, chunk.Usage.Completion)
	keep(&c.Cached, cmp.Or(chunk.Usage.reads(), chunk.Timings.Cached))
	return nil
}

func (c *ChatText) add(piece chatPiece) {
	c.Text = append(c.Text, piece.Content...)
	c.Reasoning = append(c.Reasoning, cmp.Or(piece.ReasoningContent, string(piece.Reasoning))...)
	for _, call := range piece.Calls {
		var arguments string
		if raw := call.Function.Arguments; json.Unmarshal(raw, &arguments) != nil {
			arguments = string(raw) // Some servers send an object, not its text.
		}
		at := len(c.Calls) - 1
		for at >= 0 && c.Calls[at].index != call.Index {
			at--
		}
		// Some servers give every call the index 0, so a name after whole arguments begins another.
		if at < 0 || call.Function.Name != "" && arguments != "" && jsontext.Value(c.Calls[at].Arguments).IsValid() {
			c.Calls = append(c.Calls, ChatCall{index: call.Index})
			at = len(c.Calls) - 1
		}
		c.Calls[at].Name = cmp.Or(c.Calls[at].Name, call.Function.Name)
		c.Calls[at].Arguments += arguments
	}
}
