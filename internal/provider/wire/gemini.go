package wire

import (
	"bytes"
	"cmp"
	"errors"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"paircheck/internal/evidence/usage"
)

// This file is Gemini. Its requests may spell a name in camel case or with underscores.

func readGeminiRequest(request *Request, fields members) error {
	var config struct {
		Thinking struct {
			Level  scalar `json:"thinkingLevel,case:ignore"`
			Budget scalar `json:"thinkingBudget,case:ignore"`
		} `json:"thinkingConfig,case:ignore"`
	}
	var tools []struct {
		Functions []named `json:"functionDeclarations,case:ignore"`
	}
	err := errors.Join(
		read(fields, &config, "generationConfig"),
		read(fields, &config, "generation_config"),
		read(fields, &tools, "tools"),
	)
	request.Effort = strings.ToLower(string(cmp.Or(config.Thinking.Level, config.Thinking.Budget)))
	for _, tool := range tools {
		for _, function := range tool.Functions {
			request.Tools = append(request.Tools, function.Name)
		}
	}
	return err
}

func readGeminiStreamRequest(request *Request, fields members) error {
	request.Stream = true
	return readGeminiRequest(request, fields)
}

// geminiUsage leaves out every count that is 0. Cached is part of Prompt; the other counts are disjoint.
type geminiUsage struct {
	Prompt     count  `json:"promptTokenCount"`
	Cached     count  `json:"cachedContentTokenCount"`
	ToolPrompt count  `json:"toolUsePromptTokenCount"`
	Candidates count  `json:"candidatesTokenCount"`
	Thoughts   count  `json:"thoughtsTokenCount"`
	Total      count  `json:"totalTokenCount"`
	Tier       scalar `json:"serviceTier"`
	Traffic    scalar `json:"trafficType"`
}

type geminiCandidate struct {
	FinishReason scalar `json:"finishReason"`
	Content      loose[struct {
		Parts []struct {
			Call named `json:"functionCall"`
		} `json:"parts"`
	}] `json:"content"`
	Grounding struct {
		Queries []string `json:"webSearchQueries"`
	} `json:"groundingMetadata"`
}

// geminiChunk is an event of a stream, or a whole reply.
type geminiChunk struct {
	ID         scalar            `json:"responseId"`
	Model      string            `json:"modelVersion"`
	Candidates []geminiCandidate `json:"candidates"`
	Feedback   struct {
		BlockReason scalar `json:"blockReason"`
	} `json:"promptFeedback"`
	Usage geminiUsage    `json:"usageMetadata"`
	Error jsontext.Value `json:"error"`
}

type geminiTally struct {
	model    string
	latest   geminiUsage
	searches int64
	// mostOutput is the highest count so far. Counts start again after a server's own tool, and the last covers all.
	mostOutput int64
	// current says that the model has written nothing since the latest usage.
	current bool
}

func newGeminiTally() tally { return &geminiTally{} }

// body also takes a stream that was not asked for as events, which is an array of chunks.
func (t *geminiTally) body(data []byte, state *progress) {
	if jsontext.Value(data).Kind() != '[' {
		t.event(data, state)
		return
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data), lenient)
	_, _ = decoder.ReadToken() // This is the bracket.
	for !state.ended && decoder.PeekKind() != ']' {
		chunk, err := decoder.ReadValue()
		if err != nil {
			state.stopped = false
			return
		}
		t.event(chunk, state)
	}
}

// event ends a reply only at an error: the protocol has no last event, and usage may follow the finish reason.
func (t *geminiTally) event(data []byte, state *progress) {
	chunk, _ := decode[geminiChunk](data, state)
	t.model, state.id = cmp.Or(chunk.Model, t.model), cmp.Or(state.id, string(chunk.ID))
	if len(chunk.Candidates) > 0 && !state.stopped {
		state.begun, state.wrote, t.current = true, true, false
	}
	state.stopped = state.stopped || chunk.Feedback.BlockReason != ""
	for _, candidate := range chunk.Candidates {
		state.stopped = state.stopped || cmp.Or(candidate.FinishReason, "FINISH_REASON_UNSPECIFIED") != "FINISH_REASON_UNSPECIFIED"
		for _, part := range candidate.Content.value.Parts {
			state.call(part.Call.Name)
		}
		t.searches = max(t.searches, candidate.searches())
	}
	// Each usage is a total so far. Some chunks have one that holds no count.
	if u := chunk.Usage; u != (geminiUsage{Tier: u.Tier, Traffic: u.Traffic}) {
		t.latest, t.current, t.mostOutput = u, true, max(t.mostOutput, u.Candidates.n+u.Thoughts.n)
	}
	if present(chunk.Error) {
		state.fail(data)
	}
}

func (c geminiCandidate) searches() int64 {
	distinct := map[string]bool{}
	for _, query := range c.Grounding.Queries {
		distinct[query] = true
	}
	delete(distinct, "")
	return int64(len(distinct))
}

func (t *geminiTally) usage(state progress) (string, []usage.Usage, bool) {
	if t.latest == (geminiUsage{}) {
		return t.model, nil, false
	}
	pass, sound := t.latest.pass()
	pass.Searches = t.searches
	if strings.Contains(t.model, "gemini-2.") {
		// These models bill a grounded prompt once, and later ones each query.
		pass.Searches = min(pass.Searches, 1)
	}
	return t.model, []usage.Usage{pass}, sound && pass.Output >= t.mostOutput && t.current && state.stopped && state.failure == nil
}

func (u geminiUsage) pass() (pass usage.Usage, sound bool) {
	cached := min(u.Cached.n, u.Prompt.n)
	tier := strings.TrimPrefix(strings.ToLower(string(cmp.Or(u.Tier, u.Traffic))), "on_demand_")
	pass = usage.Usage{
		Input: u.Prompt.n - cached + u.ToolPrompt.n, CacheRead: cached, Output: u.Candidates.n + u.Thoughts.n,
		Tier: service(scalar(tier), "standard", "on_demand", "unspecified"),
	}
	sound = u.Prompt.n > 0 && cached == u.Cached.n && !anyInvalid(u.Prompt, u.Cached, u.ToolPrompt, u.Candidates, u.Thoughts, u.Total)
	return pass, sound && (!u.Total.known || u.Total.n == pass.Prompt()+pass.Output)
}
