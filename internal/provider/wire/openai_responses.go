package wire

import (
	"cmp"
	"errors"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"paircheck/internal/base/lazy"
	"paircheck/internal/evidence/usage"
)

// Codex gives some models one tool that runs JavaScript. Its description declares the tools that a script may call.
const scriptTool = "exec"

var (
	declaredToScripts = lazy.Regexp(`declare const tools: \{ (\w+)\(`)
	calledByScript    = lazy.Regexp(`\btools\.(\w+)\(`)
)

type responsesTool struct {
	Type        string          `json:"type"`
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Tools       []responsesTool `json:"tools"`
}

func readResponsesRequest(request *Request, fields members) error {
	var effort scalar
	var background bool
	var tools []responsesTool
	// The input may also be a string.
	var input loose[[]loose[responsesTool]]
	err := errors.Join(
		read(fields, &request.Model, "model"),
		read(fields, &request.Stream, "stream"),
		read(fields, &background, "background"),
		read(fields, &effort, "reasoning", "effort"),
		read(fields, &tools, "tools"),
		read(fields, &input, "input"),
	)
	if background {
		return errors.New("a response in background mode cannot be metered: leave out background")
	}
	for _, item := range input.value {
		if item.value.Type == "additional_tools" || item.value.Type == "tool_search_output" {
			tools = append(tools, item.value.Tools...)
		}
	}
	request.Effort, request.Tools = string(effort), responsesToolNames("", tools)
	return err
}

func responsesToolNames(namespace string, tools []responsesTool) []string {
	var names []string
	for _, tool := range tools {
		if tool.Type == "namespace" {
			names = append(names, responsesToolNames(tool.Name, tool.Tools)...)
		} else if name := cmp.Or(tool.Name, tool.Type); name != "" {
			names = append(names, qualified(namespace, name))
		}
		if tool.Type == "custom" && tool.Name == scriptTool {
			for _, match := range declaredToScripts().FindAllStringSubmatch(tool.Description, -1) {
				names = append(names, match[1])
			}
		}
	}
	return names
}

// qualified joins a namespace and a name as scripts do, so that a tool has one name with every model.
func qualified(namespace, name string) string {
	if namespace == "" || namespace == "functions" {
		return name
	}
	return strings.TrimSuffix(namespace, "__") + "__" + name
}

// responsesUsage nests its counts as chatUsage does, under other names.
type responsesUsage struct {
	charge
	Input         count             `json:"input_tokens"`
	Output        count             `json:"output_tokens"`
	Total         count             `json:"total_tokens"`
	InputDetails  promptDetails     `json:"input_tokens_details"`
	OutputDetails completionDetails `json:"output_tokens_details"`
}

type responsesItem struct {
	Type      scalar `json:"type"`
	Name      scalar `json:"name"`
	Namespace scalar `json:"namespace"`
	Input     scalar `json:"input"`
	Action    loose[struct {
		Type scalar `json:"type"`
	}] `json:"action"`
}

type responsesBody struct {
	ID     scalar                 `json:"id"`
	Model  string                 `json:"model"`
	Status scalar                 `json:"status"`
	Tier   scalar                 `json:"service_tier"`
	Output loose[[]responsesItem] `json:"output"`
	Cache  loose[struct {
		Lifetime scalar `json:"ttl"`
	}] `json:"prompt_cache_options"`
	Usage *responsesUsage `json:"usage"`
	Error jsontext.Value  `json:"error"`
}

type responsesEvent struct {
	Type     string               `json:"type"`
	Response responsesBody        `json:"response"`
	Item     loose[responsesItem] `json:"item"`
	Error    jsontext.Value       `json:"error"`
}

type responsesTally struct {
	model    string
	tier     scalar
	lifetime scalar
	searches int64
	latest   *responsesUsage
	// closing says that latest came with the end of the response.
	closing bool
	created bool
}

func newResponsesTally() tally { return &responsesTally{} }

func (t *responsesTally) body(data []byte, state *progress) {
	body, ok := decode[responsesBody](data, state)
	t.take(body, state)
	if ok && body.Status != "queued" && body.Status != "in_progress" {
		t.close(body, state)
	}
}

func (t *responsesTally) event(data []byte, state *progress) {
	event, _ := decode[responsesEvent](data, state)
	t.take(event.Response, state)
	switch event.Type {
	case "response.created":
		// A second start is a second generation, and the first one's count never closed.
		state.ambiguous = state.ambiguous || t.created
		t.created = true
	case "response.queued", "response.in_progress":
	case "response.output_item.done":
		state.begun, state.wrote = true, true
		t.searches += event.Item.value.note(state)
	case "response.completed", "response.incomplete", "response.failed":
		event.Response.Status = scalar(strings.TrimPrefix(event.Type, "response."))
		t.close(event.Response, state)
	default:
		// A context overflow or a rate limit comes after response.created, so only output is a beginning.
		state.begun = state.begun || strings.HasPrefix(event.Type, "response.output_")
		state.wrote = state.wrote || strings.HasSuffix(event.Type, ".delta")
		if event.Type == "error" || present(event.Error) {
			state.fail(data)
		}
	}
}

func (t *responsesTally) take(body responsesBody, state *progress) {
	state.id, t.lifetime = cmp.Or(state.id, string(body.ID)), cmp.Or(body.Cache.value.Lifetime, t.lifetime)
	if body.Usage != nil {
		state.charged = body.Usage.amount()
	}
	t.model, t.tier, t.latest = cmp.Or(body.Model, t.model), cmp.Or(body.Tier, t.tier), cmp.Or(body.Usage, t.latest)
}

func (t *responsesTally) close(body responsesBody, state *progress) {
	// The closing response repeats a stream's items, unless the client asked it not to.
	state.wrote = state.wrote || len(body.Output.value) > 0 || body.Usage != nil && body.Usage.Output.n > 0
	state.begun = state.begun || len(body.Output.value) > 0
	var searches int64
	for _, item := range body.Output.value {
		searches += item.note(state)
	}
	t.searches, t.closing, state.ended = max(t.searches, searches), body.Usage != nil, true
	switch {
	case present(body.Error):
		// The rest of the response repeats the instructions, which are not to be stored.
		state.fail(body.Error)
	case body.Status == "failed", body.Status == "cancelled":
		state.fail([]byte("the response has the status " + body.Status))
	}
}

// note records the tools that the item calls, and returns the searches billed. Opening a page is free.
func (i responsesItem) note(state *progress) (searches int64) {
	kind, isCall := strings.CutSuffix(string(i.Type), "_call")
	if !isCall {
		return 0
	}
	state.call(qualified(string(i.Namespace), cmp.Or(string(i.Name), kind)))
	if i.Name == scriptTool {
		for _, match := range calledByScript().FindAllStringSubmatch(string(i.Input), -1) {
			state.call(match[1])
		}
	}
	if kind == "web_search" && cmp.Or(i.Action.value.Type, "search") == "search" {
		return 1
	}
	return 0
}

func (t *responsesTally) usage(progress) (string, []usage.Usage, bool) {
	u := t.latest
	if u == nil {
		return t.model, nil, false
	}
	pass, sound := chatUsage{
		Prompt: u.Input, Completion: u.Output, Total: u.Total, PromptDetails: u.InputDetails, CompletionDetails: u.OutputDetails,
	}.pass()
	if split := u.InputDetails.Lifetimes; t.lifetime == "12h" && !split.Long.known && !split.Short.known {
		pass.CacheWrite12h, pass.CacheWrite5m = pass.CacheWrite5m, 0
	}
	pass.Tier, pass.Searches = openAITier(t.tier), t.searches
	return t.model, []usage.Usage{pass}, sound && t.closing
}
