package wire

import (
	"bytes"
	"cmp"
	"errors"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/sjson"

	"paircheck/internal/base/label"
	"paircheck/internal/evidence/usage"
)

// This file is OpenAI Chat Completions, and the servers that imitate it.

// chatTool is a tool that is offered, or a call to one.
type chatTool struct {
	Function named `json:"function"`
	Custom   named `json:"custom"`
}

func (t chatTool) name() string { return cmp.Or(t.Function.Name, t.Custom.Name) }

func readChatRequest(request *Request, fields members) error {
	var effort, nestedEffort scalar
	var includeUsage bool
	var tools []chatTool
	err := errors.Join(
		read(fields, &request.Model, "model"),
		read(fields, &request.Stream, "stream"),
		read(fields, &includeUsage, "stream_options", "include_usage"),
		read(fields, &effort, "reasoning_effort"),
		read(fields, &nestedEffort, "reasoning", "effort"),
		read(fields, &tools, "tools"),
	)
	if err != nil {
		return err
	}
	request.Effort = string(cmp.Or(effort, nestedEffort))
	for _, tool := range tools {
		if name := tool.name(); name != "" {
			request.Tools = append(request.Tools, name)
		}
	}
	if request.Stream && !includeUsage {
		request.addedUsage = true
		request.Body, err = sjson.SetBytes(request.Body, "stream_options.include_usage", true)
	}
	return err
}

// chatUsage nests its counts: cached tokens are part of Prompt, and reasoning should be part of Completion.
type chatUsage struct {
	Prompt            count             `json:"prompt_tokens"`
	Completion        count             `json:"completion_tokens"`
	Total             count             `json:"total_tokens"`
	PromptDetails     promptDetails     `json:"prompt_tokens_details"`
	CompletionDetails completionDetails `json:"completion_tokens_details"`

	DeepSeekCacheRead count `json:"prompt_cache_hit_tokens"`
	LiteLLMCacheWrite count `json:"cache_creation_input_tokens"`
}

type promptDetails struct {
	CacheRead  count `json:"cached_tokens"`
	CacheWrite count `json:"cache_write_tokens"`
}

type completionDetails struct {
	Reasoning count `json:"reasoning_tokens"`
}

type chatMessage struct {
	Calls []chatTool `json:"tool_calls"`
}

// chatChunk is an event of a stream, or a whole reply.
type chatChunk struct {
	Model   string `json:"model"`
	Tier    scalar `json:"service_tier"`
	Choices []struct {
		FinishReason scalar             `json:"finish_reason"`
		Delta        loose[chatMessage] `json:"delta"`
		Message      loose[chatMessage] `json:"message"`
	} `json:"choices"`
	Usage *chatUsage     `json:"usage"`
	Error jsontext.Value `json:"error"`
}

type chatTally struct {
	model  string
	tier   scalar
	latest *chatUsage
	// current says that the model has written nothing since the latest usage.
	current bool
}

func newChatTally() tally { return &chatTally{} }

func (t *chatTally) body(data []byte, state *progress) {
	if t.take(data, state) {
		state.ended = true
	}
}

func (t *chatTally) event(data []byte, state *progress) {
	if string(bytes.TrimSpace(data)) == "[DONE]" {
		state.ended = true
	} else {
		t.take(data, state)
	}
}

// take reports whether data is a JSON object.
func (t *chatTally) take(data []byte, state *progress) bool {
	chunk, ok := decode[chatChunk](data, state)
	t.model, t.tier = cmp.Or(chunk.Model, t.model), cmp.Or(chunk.Tier, t.tier)
	if len(chunk.Choices) > 0 && !state.stopped {
		state.begun, t.current = true, false
	}
	for _, choice := range chunk.Choices {
		state.stopped = state.stopped || choice.FinishReason != ""
		for _, call := range slices.Concat(choice.Delta.value.Calls, choice.Message.value.Calls) {
			state.call(call.name())
		}
	}
	// Each usage is a total so far. Some servers send an empty one where they mean none.
	if chunk.Usage != nil && *chunk.Usage != (chatUsage{}) {
		if t.latest != nil && chunk.Usage.Completion.below(t.latest.Completion) {
			state.ambiguous = true
		}
		t.latest, t.current = chunk.Usage, true
		state.usageOnly = len(chunk.Choices) == 0
	}
	if present(chunk.Error) {
		state.fail(data)
	}
	return ok
}

func (t *chatTally) usage(state progress) (string, []usage.Usage, bool) {
	if t.latest == nil {
		return t.model, nil, false
	}
	pass, sound := t.latest.pass()
	pass.Tier = openAITier(t.tier)
	closed := state.failure == nil && (state.stopped || state.ended)
	return t.model, []usage.Usage{pass}, sound && t.current && closed
}

func openAITier(name scalar) label.Label {
	return service(name, "default", "auto", "standard", "on_demand")
}

func (u chatUsage) pass() (pass usage.Usage, sound bool) {
	reads := cmp.Or(u.PromptDetails.CacheRead, u.DeepSeekCacheRead)
	writes := cmp.Or(u.PromptDetails.CacheWrite, u.LiteLLMCacheWrite)
	reasoning := u.CompletionDetails.Reasoning
	cached := reads.n + writes.n
	sound = u.Prompt.known && u.Completion.known && !anyInvalid(u.Total, reads, writes, reasoning)

	pass = usage.Usage{Input: u.Prompt.n, Output: u.Completion.n, Unsplit: true}
	if cached > u.Prompt.n {
		sound = false
	} else if reads.known || writes.n > 0 {
		pass.Input, pass.CacheRead, pass.CacheWrite5m, pass.Unsplit = u.Prompt.n-cached, reads.n, writes.n, false
	}

	if gap := u.Total.n - u.Prompt.n - u.Completion.n; sound && u.Total.known && gap != 0 {
		// Some servers count reasoning in the total only. A gap that the cache could explain is not that.
		sound = gap == reasoning.n || gap > 0 && !reasoning.known && gap != cached && gap != reads.n && gap != writes.n
		if sound {
			pass.Output += gap
		}
	}
	return pass, sound && reasoning.n <= pass.Output
}
