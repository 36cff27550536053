package wire

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"paircheck/internal/base/label"
	"paircheck/internal/base/lazy"
	"paircheck/internal/evidence/usage"
)

func readMessagesRequest(request *Request, fields members) error {
	var effort scalar
	var tools []named
	err := errors.Join(
		read(fields, &request.Model, "model"),
		read(fields, &request.Stream, "stream"),
		read(fields, &effort, "output_config", "effort"),
		read(fields, &tools, "tools"),
	)
	request.Effort = string(effort)
	for _, tool := range tools {
		if tool.Name != "" {
			request.Tools = append(request.Tools, tool.Name)
		}
	}
	if slices.Contains(request.Tools, "ToolSearch") {
		request.Tools = append(request.Tools, deferredTools(fields)...)
	}
	return err
}

// deferredList is how Claude Code declares the tools that it loads on demand: a sentence, then one name a line.
var deferredList = lazy.Regexp(`(?m)^The following deferred tools are now available via ToolSearch\..*\n((?:[\w.:-]+(?:\n|\z))+)`)

func deferredTools(fields members) []string {
	var messages []struct {
		Role    scalar         `json:"role"`
		Content jsontext.Value `json:"content"`
	}
	// The provider judges the messages. A content is a string or a list of blocks.
	_ = read(fields, &messages, "messages")
	var names []string
	for _, message := range messages {
		blocks := make([]struct {
			Text scalar `json:"text"`
		}, 1)
		if message.Content.Kind() == '"' {
			_ = json.Unmarshal(message.Content, &blocks[0].Text, lenient)
		} else {
			_ = json.Unmarshal(message.Content, &blocks, lenient)
		}
		for _, block := range blocks {
			if match := deferredList().FindStringSubmatch(string(block.Text)); match != nil && message.Role != "assistant" {
				names = append(names, strings.Fields(match[1])...)
			}
		}
	}
	return names
}

// messagesCounts are disjoint: Input holds no cached token.
type messagesCounts struct {
	Input      count `json:"input_tokens"`
	CacheRead  count `json:"cache_read_input_tokens"`
	CacheWrite count `json:"cache_creation_input_tokens"`
	Split      struct {
		Short count `json:"ephemeral_5m_input_tokens"`
		Long  count `json:"ephemeral_1h_input_tokens"`
	} `json:"cache_creation"`
	Output count `json:"output_tokens"`
}

type messagesUsage struct {
	messagesCounts
	charge
	OutputDetails struct {
		Thinking count `json:"thinking_tokens"`
	} `json:"output_tokens_details"`
	ServerTools struct {
		Searches count `json:"web_search_requests"`
	} `json:"server_tool_use"`
	Tier       scalar              `json:"service_tier"`
	Speed      scalar              `json:"speed"`
	Region     scalar              `json:"inference_geo"`
	Iterations []messagesIteration `json:"iterations"`
}

// messagesIteration is one pass within a reply: a turn of a server tool, a compaction, an advisor or a fallback.
type messagesIteration struct {
	messagesCounts
	Type  string `json:"type"`
	Model string `json:"model"`
}

// writesReply is false for the passes that the top-level counts leave out.
func (i messagesIteration) writesReply() bool {
	return i.Type == "" || i.Type == "message" || i.Type == "fallback_message"
}

type messagesBody struct {
	ID scalar `json:"id"`
	// Of all blocks, only a call has a name.
	Content loose[[]named] `json:"content"`
	Model   string         `json:"model"`
	Usage   *messagesUsage `json:"usage"`
	Error   jsontext.Value `json:"error"`
}

type messagesEvent struct {
	Type    string       `json:"type"`
	Message messagesBody `json:"message"`
	Block   loose[named] `json:"content_block"`
	Delta   struct {
		StopReason scalar `json:"stop_reason"`
	} `json:"delta"`
	Usage *messagesUsage `json:"usage"`
	Error jsontext.Value `json:"error"`
}

type messagesTally struct {
	model  string
	latest *messagesUsage
	// counted says that the output count is a later one than the placeholder that opens a stream.
	counted bool
}

func newMessagesTally() tally { return &messagesTally{} }

func (t *messagesTally) body(data []byte, state *progress) {
	body, ok := decode[messagesBody](data, state)
	t.model, t.latest = body.Model, body.Usage
	state.id, state.wrote = string(body.ID), len(body.Content.value) > 0
	state.begun = state.wrote
	body.Usage.note(state)
	for _, block := range body.Content.value {
		state.call(block.Name)
	}
	if present(body.Error) {
		state.fail(data)
	} else if ok {
		t.counted, state.ended = true, true
	}
}

func (t *messagesTally) event(data []byte, state *progress) {
	event, _ := decode[messagesEvent](data, state)
	switch {
	case event.Type == "error", present(event.Error):
		state.fail(data)
	case event.Type == "message_start":
		// A second start is a second generation, and the first one's count never closed.
		state.ambiguous = state.ambiguous || state.begun
		state.begun, state.id = true, string(event.Message.ID)
		*t = messagesTally{model: event.Message.Model, latest: event.Message.Usage}
	case event.Type == "message_delta":
		event.Usage.note(state)
		if event.Usage != nil {
			t.update(*event.Usage, state)
		} else if !state.stopped {
			t.counted = false
		}
		state.stopped = state.stopped || event.Delta.StopReason != ""
	case event.Type == "content_block_start":
		state.begun, state.wrote = true, state.wrote || event.Block.value.Name != ""
		state.call(event.Block.value.Name)
	case event.Type == "content_block_delta":
		state.begun, state.wrote, t.counted = true, true, false
	case event.Type == "message_stop":
		state.ended = true
	}
}

// note keeps what a usage says besides its counts. It may be nil.
func (u *messagesUsage) note(state *progress) {
	if u == nil {
		return
	}
	state.charged = cmp.Or(u.amount(), state.charged)
	for _, iteration := range u.Iterations {
		if helper := label.Of(iteration.Model); helper != "" && !iteration.writesReply() && !slices.Contains(state.helpers, helper) {
			state.helpers = append(state.helpers, helper)
		}
	}
}

// update takes a delta's counts. They are totals so far, and one that is null or absent is unchanged.
func (t *messagesTally) update(delta messagesUsage, state *progress) {
	if t.latest == nil {
		t.latest = &messagesUsage{}
	}
	u := t.latest
	shrank := t.counted && delta.Output.below(u.Output)
	t.counted = t.counted || delta.Output.known
	// Some gateways fill a delta's prompt counts with zeros, where they mean "unchanged".
	if delta.prompt() > 0 || !u.Input.known {
		// Input may fall, since a gateway can open with an estimate of the whole prompt.
		shrank = shrank || delta.CacheRead.below(u.CacheRead) || delta.CacheWrite.below(u.CacheWrite)
		u.Input = cmp.Or(delta.Input, u.Input)
		u.CacheRead = cmp.Or(delta.CacheRead, u.CacheRead)
		u.CacheWrite = cmp.Or(delta.CacheWrite, u.CacheWrite)
		u.Split = cmp.Or(delta.Split, u.Split)
	}
	// With iterations, the totals may have started again for another pass.
	state.ambiguous = state.ambiguous || delta.invalid() || shrank && len(delta.Iterations) == 0
	u.Output = cmp.Or(delta.Output, u.Output)
	u.OutputDetails = cmp.Or(delta.OutputDetails, u.OutputDetails)
	u.ServerTools = cmp.Or(delta.ServerTools, u.ServerTools)
	u.Tier, u.Speed, u.Region = cmp.Or(delta.Tier, u.Tier), cmp.Or(delta.Speed, u.Speed), cmp.Or(delta.Region, u.Region)
	if len(delta.Iterations) > 0 {
		u.Iterations = delta.Iterations
	}
}

func (t *messagesTally) usage(state progress) (string, []usage.Usage, bool) {
	if t.latest == nil {
		return t.model, nil, false
	}
	served := t.model
	for _, iteration := range t.latest.Iterations {
		if iteration.Type == "fallback_message" {
			served = cmp.Or(iteration.Model, served)
		}
	}
	passes, sound := t.latest.passes(t.model, served)
	closed := state.stopped || state.ended && state.failure == nil
	return served, passes, sound && t.counted && closed
}

// MessagesUsage reads the usage of a whole reply that a model gave, as the meter would.
func MessagesUsage(model string, stated []byte) (served string, passes []usage.Usage) {
	tally := messagesTally{model: model}
	if json.Unmarshal(stated, &tally.latest, lenient) != nil || tally.latest == nil || tally.latest.invalid() {
		return model, nil
	}
	served, passes, _ = tally.usage(progress{})
	return served, passes
}

// passes returns what is billed. opening is the model that began the reply, and served the one that finished it.
func (u messagesUsage) passes(opening, served string) (passes []usage.Usage, sound bool) {
	iterations := u.Iterations
	if !slices.ContainsFunc(iterations, messagesIteration.writesReply) {
		iterations = append(slices.Clone(iterations), messagesIteration{messagesCounts: u.messagesCounts})
	}
	sound = !u.invalid() && !anyInvalid(u.ServerTools.Searches) && u.OutputDetails.Thinking.n <= u.Output.n
	// What the top level counts must all turn up in the iterations.
	promptLeft, outputLeft, longLeft := u.prompt(), u.Output.n, u.Split.Long.n
	last := 0
	for index, iteration := range iterations {
		pass, ok := iteration.pass()
		sound = sound && ok
		if iteration.writesReply() {
			if !iteration.Split.Short.known && !iteration.Split.Long.known {
				pass.CacheWrite1h = max(0, min(longLeft, pass.CacheWrite5m))
				pass.CacheWrite5m -= pass.CacheWrite1h
			}
			longLeft -= pass.CacheWrite1h
			last = index
		}
		promptLeft, outputLeft = promptLeft-pass.Prompt(), outputLeft-pass.Output
		if model := cmp.Or(iteration.Model, opening); model != served {
			pass.Model = label.Of(model)
		}
		pass.Tier = service(u.Tier, "standard")
		pass.Speed = service(u.Speed, "standard")
		pass.Region = service(u.Region, "global", "not_available")
		passes = append(passes, pass)
	}
	passes[last].Searches = u.ServerTools.Searches.n
	return passes, sound && promptLeft <= 0 && outputLeft <= 0
}

func (c messagesCounts) invalid() bool {
	return anyInvalid(c.Input, c.CacheRead, c.CacheWrite, c.Split.Short, c.Split.Long, c.Output)
}

func (c messagesCounts) writes() int64 {
	if c.CacheWrite.known {
		return c.CacheWrite.n
	}
	return c.Split.Short.n + c.Split.Long.n
}

func (c messagesCounts) prompt() int64 { return c.Input.n + c.CacheRead.n + c.writes() }

func (c messagesCounts) pass() (pass usage.Usage, sound bool) {
	// Writes that the split does not cover, such as a server tool's later ones, have the default lifetime.
	long := min(c.Split.Long.n, c.writes())
	pass = usage.Usage{
		Input: c.Input.n, CacheRead: c.CacheRead.n, CacheWrite5m: c.writes() - long, CacheWrite1h: long, Output: c.Output.n,
		Unsplit: !c.CacheRead.known && c.writes() == 0,
	}
	return pass, c.Input.known && c.Output.known && !c.invalid() && c.Split.Short.n+c.Split.Long.n <= c.writes()
}
