package wire

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strings"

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
	charge
	// MarketCost marks a reply from Vercel's gateway.
	MarketCost scalar `json:"market_cost"`

	Prompt            count             `json:"prompt_tokens"`
	Completion        count             `json:"completion_tokens"`
	Total             count             `json:"total_tokens"`
	PromptDetails     promptDetails     `json:"prompt_tokens_details"`
	CompletionDetails completionDetails `json:"completion_tokens_details"`

	DeepSeekCacheRead count `json:"prompt_cache_hit_tokens"`
	MistralCacheRead  count `json:"num_cached_tokens"`
	MoonshotCacheRead count `json:"cached_tokens"`
	LiteLLMCacheWrite count `json:"cache_creation_input_tokens"`
}

type promptDetails struct {
	CacheRead  count `json:"cached_tokens"`
	CacheWrite count `json:"cache_write_tokens"`
	// Lifetimes splits CacheWrite.
	Lifetimes struct {
		Long  count `json:"ttl_12h_tokens"`
		Short count `json:"ttl_30m_tokens"`
	} `json:"cache_write_tokens_details"`
}

type completionDetails struct {
	Reasoning count `json:"reasoning_tokens"`
}

type chatMessage struct {
	Calls []chatTool `json:"tool_calls"`
	// Each is a string or a list, by the server.
	Content          filled `json:"content"`
	Reasoning        filled `json:"reasoning"`
	ReasoningContent filled `json:"reasoning_content"`
}

func (m chatMessage) wrote() bool {
	return len(m.Calls) > 0 || bool(m.Content || m.Reasoning || m.ReasoningContent)
}

// filled says that a value is neither null nor empty.
type filled bool

func (f *filled) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	value, err := decoder.ReadValue()
	*f = filled(present(value) && len(value) > len(`""`))
	return err
}

// chatChunk is an event of a stream, or a whole reply.
type chatChunk struct {
	ID      scalar `json:"id"`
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
	state.id = cmp.Or(state.id, string(chunk.ID))
	if len(chunk.Choices) > 0 && !state.stopped {
		state.begun, t.current = true, false
	}
	for _, choice := range chunk.Choices {
		// OpenRouter gives an error a finish reason too.
		state.stopped = state.stopped || choice.FinishReason != "" && !present(chunk.Error)
		state.wrote = state.wrote || choice.Delta.value.wrote() || choice.Message.value.wrote()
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
		state.charged, state.rewritten = chunk.Usage.amount(), chunk.Usage.rewritten()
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
	counts := *t.latest
	if counts.MarketCost != "" && strings.Contains(t.model, "gemini") && counts.Total.n == counts.Prompt.n+counts.Completion.n {
		// Vercel bills Gemini's reasoning, and leaves it out of both the completion and the total.
		counts.Total.n += counts.CompletionDetails.Reasoning.n
	}
	pass, sound := counts.pass()
	pass.Tier = openAITier(t.tier)
	closed := state.failure == nil && (state.stopped || state.ended)
	return t.model, []usage.Usage{pass}, sound && t.current && closed
}

func openAITier(name scalar) label.Label {
	return service(name, "default", "auto", "standard", "on_demand")
}

func (u chatUsage) reads() count {
	return cmp.Or(u.PromptDetails.CacheRead, u.DeepSeekCacheRead, u.MistralCacheRead, u.MoonshotCacheRead)
}

// rewritten is for OpenRouter, which counts the tokens that it puts in Gemini's cache as both written and read.
func (u chatUsage) rewritten() int64 {
	reads, writes := u.PromptDetails.CacheRead.n, u.PromptDetails.CacheWrite.n
	if reads == writes && reads <= u.Prompt.n && reads+writes > u.Prompt.n {
		return writes
	}
	return 0
}

func (u chatUsage) pass() (pass usage.Usage, sound bool) {
	reads := u.reads()
	writes := cmp.Or(u.PromptDetails.CacheWrite, u.LiteLLMCacheWrite)
	writes.n -= u.rewritten()
	reasoning := u.CompletionDetails.Reasoning
	cached := reads.n + writes.n
	sound = u.Prompt.known && u.Completion.known && !anyInvalid(u.Total, reads, writes, reasoning)

	pass = usage.Usage{Input: u.Prompt.n, Output: u.Completion.n, Unsplit: true}
	if cached > u.Prompt.n {
		sound = false
	} else if reads.known || writes.n > 0 {
		pass.Input, pass.CacheRead, pass.CacheWrite5m, pass.Unsplit = u.Prompt.n-cached, reads.n, writes.n, false
	}

	long := u.PromptDetails.Lifetimes.Long
	sound = sound && !long.invalid && long.n <= writes.n
	pass.CacheWrite12h = min(long.n, pass.CacheWrite5m)
	pass.CacheWrite5m -= pass.CacheWrite12h
	if gap := u.Total.n - u.Prompt.n - u.Completion.n; sound && u.Total.known && gap != 0 {
		// Some servers count reasoning in the total only. A gap that the cache could explain is not that.
		sound = gap == reasoning.n || gap > 0 && !reasoning.known && gap != cached && gap != reads.n && gap != writes.n
		if sound {
			pass.Output += gap
		}
	}
	return pass, sound && reasoning.n <= pass.Output
}
