package wire

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/sjson"

	"paircheck/internal/base/skim"
	"paircheck/internal/evidence/model"
)

// Item is one thing that a model reads, whatever the protocol.
type Item struct {
	Kind ItemKind
	// Role is "system", "developer", "user" or "assistant".
	Role string
	// Tool is the name of a definition or a call.
	Tool string
	// CallID ties a result to its call.
	CallID string
	// Value is a JSON string, or else a definition or a call's arguments as they were sent.
	Value skim.Value
	// Media says that it is an image or a document, whose size in bytes says little.
	Media bool
	// Failed says that the protocol marks a result as an error.
	Failed bool
}

type ItemKind int

const (
	Text ItemKind = iota
	Definition
	Reasoning
	Call
	Result
)

const (
	SystemRole    = "system"
	DeveloperRole = "developer"
	UserRole      = "user"
	ModelRole     = "assistant"
)

// Items returns the prompt in the order in which a provider caches it.
func (r Request) Items() []Item {
	fields := map[string]skim.Value{}
	for name, value := range skim.Value(bytes.TrimSpace(r.Body)).Members() {
		fields[string(name)] = value
	}
	get := func(name string) skim.Value { return fields[name] }
	switch {
	case r.Endpoint.API == model.Anthropic:
		return messagesItems(get("tools"), get("system"), get("messages"))
	case r.Endpoint.API == model.Gemini:
		return geminiItems(get("tools"), either(get("systemInstruction"), get("system_instruction")), get("contents"))
	case fields["messages"] != nil:
		return chatItems(get("tools"), get("messages"))
	}
	items := AppendContent(appendResponsesTools(nil, "", get("tools")), Item{Role: SystemRole}, get("instructions"))
	if get("input").Is('"') {
		return AppendContent(items, Item{Role: UserRole}, get("input"))
	}
	for item := range get("input").Elements() {
		items = AppendResponsesItem(items, item)
	}
	return items
}

func either(first, second skim.Value) skim.Value {
	if len(first) > 0 && first[0] != 'n' {
		return first
	}
	return second
}

// AppendContent adds a string or a list of blocks, as Anthropic's and OpenAI's protocols have them. Text is like outer.
func AppendContent(items []Item, outer Item, content skim.Value) []Item {
	if content.Is('"') {
		outer.Value = content
		return append(items, outer)
	}
	for block := range content.Elements() {
		items = appendBlock(items, outer, block)
	}
	return items
}

func appendBlock(items []Item, item Item, block skim.Value) []Item {
	var kind string
	var text, content, input, signature, name, id, failed skim.Value
	for key, value := range block.Members() {
		switch string(key) {
		case "type":
			kind = value.Text()
		case "text", "thinking":
			text = value
		case "content":
			content = value
		case "input":
			input = value
		case "signature", "data":
			signature = value
		case "name", "tool_name":
			name = value
		case "id", "tool_use_id":
			id = value
		case "is_error":
			failed = value
		}
	}
	item.Value = text
	if text == nil && kind != "tool_result" && kind != "tool_use" {
		item.Value = withoutBreakpoint(block)
	}
	switch {
	case kind == "thinking", kind == "redacted_thinking":
		item.Kind = Reasoning
		if len(signature) > len(text) {
			item.Value = signature // what is shown of it may be a summary, or nothing
		}
	case kind == "tool_reference":
		item.Kind, item.Tool, item.Value = Definition, name.Text(), nil
	case strings.HasSuffix(kind, "tool_use"):
		item.Kind, item.Tool, item.CallID, item.Value = Call, name.Text(), id.Text(), input
	case kind == "tool_result":
		return AppendContent(items, Item{Kind: Result, Role: item.Role, CallID: id.Text(), Failed: string(failed) == "true"}, content)
	case strings.HasSuffix(kind, "_tool_result"):
		item.Kind, item.CallID = Result, id.Text()
	default:
		item.Media = slices.Contains([]string{"image", "document", "image_url", "input_image", "input_file", "file"}, kind)
	}
	return append(items, item)
}

// MessagesOpening returns the tools and the system prompt of an Anthropic request, and the tools that load on demand.
func MessagesOpening(tools, system skim.Value) (items []Item, deferred map[string]skim.Value) {
	deferred = map[string]skim.Value{}
	for tool := range tools.Elements() {
		name := either(tool.Get("name"), tool.Get("type")).Text()
		if string(tool.Get("defer_loading")) == "true" {
			deferred[name] = withoutBreakpoint(tool)
		} else {
			items = append(items, Item{Kind: Definition, Tool: name, Value: withoutBreakpoint(tool)})
		}
	}
	return AppendContent(items, Item{Role: SystemRole}, system), deferred
}

// withoutBreakpoint takes the cache's mark out of a block, since that moves while the block stays.
func withoutBreakpoint(block skim.Value) skim.Value {
	if block.Get("cache_control") == nil {
		return block
	}
	plain, _ := sjson.DeleteBytes(block, "cache_control") // the path is valid
	return plain
}

func messagesItems(tools, system, messages skim.Value) []Item {
	items, deferred := MessagesOpening(tools, system)
	for message := range messages.Elements() {
		items = AppendContent(items, Item{Role: message.Get("role").Text()}, message.Get("content"))
	}
	// The provider puts a deferred tool where a search found it.
	for i, item := range items {
		if item.Kind == Definition && item.Value == nil {
			items[i].Value = deferred[item.Tool]
		}
	}
	return items
}

func chatItems(tools, messages skim.Value) (items []Item) {
	for tool := range tools.Elements() {
		items = append(items, Item{Kind: Definition, Tool: either(tool.Get("function"), tool.Get("custom")).Get("name").Text(), Value: tool})
	}
	for message := range messages.Elements() {
		outer := Item{Role: message.Get("role").Text()}
		if outer.Role == "tool" {
			outer = Item{Kind: Result, Role: UserRole, CallID: message.Get("tool_call_id").Text()}
		}
		items = AppendContent(items, Item{Kind: Reasoning, Role: ModelRole}, either(message.Get("reasoning_content"), message.Get("reasoning")))
		items = AppendContent(items, outer, message.Get("content"))
		for call := range message.Get("tool_calls").Elements() {
			called := either(call.Get("function"), call.Get("custom"))
			items = append(items, Item{
				Kind: Call, Role: ModelRole, Tool: called.Get("name").Text(), CallID: call.Get("id").Text(), Value: either(called.Get("arguments"), called.Get("input")),
			})
		}
	}
	return items
}

func appendResponsesTools(items []Item, namespace string, tools skim.Value) []Item {
	for tool := range tools.Elements() {
		kind, name := tool.Get("type").Text(), tool.Get("name").Text()
		if kind == "namespace" {
			items = appendResponsesTools(items, name, tool.Get("tools"))
		} else {
			items = append(items, Item{Kind: Definition, Tool: qualified(namespace, cmp.Or(name, kind)), Value: tool})
		}
	}
	return items
}

// AppendResponsesItem adds one item of a Responses request's input.
func AppendResponsesItem(items []Item, item skim.Value) []Item {
	var kind, role, name, namespace, id string
	var content, arguments, tools skim.Value
	for key, value := range item.Members() {
		switch string(key) {
		case "type":
			kind = value.Text()
		case "role":
			role = value.Text()
		case "name":
			name = value.Text()
		case "namespace":
			namespace = value.Text()
		case "call_id":
			id = value.Text()
		case "content", "output", "encrypted_content":
			content = either(value, content)
		case "arguments", "input", "action":
			arguments = value
		case "tools":
			tools = value
		}
	}
	switch tool, isCall := strings.CutSuffix(kind, "_call"); {
	case tools != nil:
		return appendResponsesTools(items, "", tools)
	case isCall:
		return append(items, Item{Kind: Call, Role: ModelRole, Tool: qualified(namespace, cmp.Or(name, tool)), CallID: id, Value: arguments})
	case strings.HasSuffix(kind, "_output"):
		return AppendContent(items, Item{Kind: Result, Role: UserRole, CallID: id}, content)
	case kind == "reasoning", strings.Contains(kind, "compaction"):
		return append(items, Item{Kind: Reasoning, Role: ModelRole, Value: either(content, item)})
	}
	return AppendContent(items, Item{Role: cmp.Or(role, UserRole)}, content)
}

func geminiItems(tools, system, contents skim.Value) (items []Item) {
	for group := range tools.Elements() {
		for name, declared := range group.Members() {
			if !declared.Is('[') { // one of the provider's own
				items = append(items, Item{Kind: Definition, Tool: string(name), Value: declared})
			}
			for tool := range declared.Elements() {
				items = append(items, Item{Kind: Definition, Tool: tool.Get("name").Text(), Value: tool})
			}
		}
	}
	items = appendGeminiParts(items, SystemRole, system)
	for content := range contents.Elements() {
		role := UserRole
		if content.Get("role").Equals("model") {
			role = ModelRole
		}
		items = appendGeminiParts(items, role, content)
	}
	return items
}

func appendGeminiParts(items []Item, role string, content skim.Value) []Item {
	for part := range content.Get("parts").Elements() {
		item := Item{Role: role, Value: part}
		for key, value := range part.Members() {
			// Without an id, a result belongs to the latest call of that name.
			callID := func() string { return either(value.Get("id"), value.Get("name")).Text() }
			switch string(key) {
			case "text":
				item.Value = value
			case "thought":
				if string(value) == "true" {
					item.Kind = Reasoning
				}
			case "functionCall", "function_call":
				item.Kind, item.Tool, item.CallID, item.Value = Call, value.Get("name").Text(), callID(), value.Get("args")
			case "functionResponse", "function_response":
				item.Kind, item.CallID, item.Value = Result, callID(), either(value.Get("response").Get("output"), value.Get("response"))
				item.Failed = value.Get("response").Get("error") != nil
			case "inlineData", "inline_data", "fileData", "file_data":
				item.Media = true
			}
		}
		items = append(items, item)
	}
	return items
}
