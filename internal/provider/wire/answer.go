package wire

import (
	"cmp"

	"paircheck/internal/base/skim"
	"paircheck/internal/evidence/model"
	"paircheck/internal/evidence/trace"
)

// maxAnswer bounds what is kept of one reply. It is about the most that a model writes at once.
const maxAnswer = 512 << 10

// Listener gathers what a reply says, in any protocol.
type Listener struct {
	api   model.API
	text  []byte
	calls []heardCall
	size  int
}

type heardCall struct {
	trace.Call
	// index is how a stream's later events name the call.
	index     string
	arguments []byte
}

func (r Request) NewListener() *Listener { return &Listener{api: r.Endpoint.API} }

// Hear takes the data of a stream's next event, or the whole of a reply that is not a stream.
func (l *Listener) Hear(data []byte) {
	if l.size > maxAnswer {
		return
	}
	switch event := skim.Value(data); {
	case event.Is('['):
		for chunk := range event.Elements() {
			l.hearGemini(chunk)
		}
	case l.api == model.Gemini:
		l.hearGemini(event)
	case l.api == model.Anthropic:
		l.hearMessages(event)
	default:
		l.hearChat(event)
		l.hearResponses(event)
	}
}

func (l *Listener) Answer() trace.Answer {
	answer := trace.Answer{Text: string(l.text), Cut: l.size > maxAnswer}
	for _, call := range l.calls {
		call.Arguments = cmp.Or(string(call.arguments), call.Arguments)
		answer.Calls = append(answer.Calls, call.Call)
	}
	return answer
}

// ToolName is the name by which events know a call's tool.
func ToolName(call trace.Call) string { return qualified(call.Namespace, call.Name) }

func (l *Listener) fits(size int) bool {
	l.size += size
	return l.size <= maxAnswer
}

func (l *Listener) say(text skim.Value) {
	if words := text.Text(); l.fits(len(words)) {
		l.text = append(l.text, words...)
	}
}

func (l *Listener) call(index skim.Value, call trace.Call) {
	const overhead = 64
	if l.fits(overhead + len(call.ID) + len(call.Name) + len(call.Arguments)) {
		l.calls = append(l.calls, heardCall{Call: call, index: string(index)})
	}
}

func (l *Listener) continueCall(index skim.Value, more string) {
	for i := len(l.calls) - 1; i >= 0; i-- {
		if l.calls[i].index == string(index) && l.fits(len(more)) {
			l.calls[i].arguments = append(l.calls[i].arguments, more...)
			return
		}
	}
}

// argumentsOf takes an object, or a string that holds one.
func argumentsOf(value skim.Value) string {
	if value.Is('{') {
		return string(value)
	}
	return value.Text()
}

func (l *Listener) hearMessages(event skim.Value) {
	index := event.Get("index")
	begin := func(block skim.Value) {
		l.say(block.Get("text"))
		if block.Get("type").Equals("tool_use") {
			l.call(index, trace.Call{ID: block.Get("id").Text(), Name: block.Get("name").Text(), Arguments: argumentsOf(block.Get("input"))})
		}
	}
	for key, value := range event.Members() {
		switch string(key) {
		case "content":
			for block := range value.Elements() {
				begin(block)
			}
		case "content_block":
			begin(value)
		case "delta":
			l.say(value.Get("text"))
			l.continueCall(index, value.Get("partial_json").Text())
		}
	}
}

func (l *Listener) hearChat(event skim.Value) {
	for choice := range event.Get("choices").Elements() {
		if index, _ := choice.Get("index").Int(); index > 0 {
			continue
		}
		message := either(choice.Get("delta"), choice.Get("message"))
		l.say(message.Get("content"))
		for call := range message.Get("tool_calls").Elements() {
			function, id := call.Get("function"), call.Get("id").Text()
			// Some servers repeat the id and the name in every piece.
			repeated := len(l.calls) > 0 && id != "" && l.calls[len(l.calls)-1].ID == id
			if name := function.Get("name").Text(); name != "" && !repeated {
				l.call(call.Get("index"), trace.Call{ID: id, Name: name})
			}
			l.continueCall(call.Get("index"), argumentsOf(function.Get("arguments")))
		}
	}
}

func (l *Listener) hearResponses(event skim.Value) {
	kind, output := event.Get("type"), event.Get("output")
	if kind.Equals("response.output_item.done") {
		l.hearItem(event.Get("item"))
	} else if kind.Equals("response.completed") && l.size == 0 {
		output = event.Get("response").Get("output")
	}
	for item := range output.Elements() {
		l.hearItem(item)
	}
}

func (l *Listener) hearItem(item skim.Value) {
	call := trace.Call{
		ID: item.Get("call_id").Text(), Namespace: item.Get("namespace").Text(), Name: item.Get("name").Text(),
		Arguments: argumentsOf(either(item.Get("arguments"), item.Get("input"))),
	}
	switch item.Get("type").Text() {
	case "message":
		for block := range item.Get("content").Elements() {
			l.say(block.Get("text"))
		}
	case "function_call":
		l.call(nil, call)
	case "custom_tool_call":
		call.Form = trace.Freeform
		l.call(nil, call)
	case "tool_search_call":
		call.Name, call.Form = "tool_search", trace.ToolSearch
		if item.Get("execution").Equals("client") {
			l.call(nil, call)
		}
	}
}

func (l *Listener) hearGemini(chunk skim.Value) {
	for candidate := range chunk.Get("candidates").Elements() {
		for part := range candidate.Get("content").Get("parts").Elements() {
			if string(part.Get("thought")) != "true" {
				l.say(part.Get("text"))
			}
			if call := part.Get("functionCall"); call != nil {
				l.call(nil, trace.Call{ID: call.Get("id").Text(), Name: call.Get("name").Text(), Arguments: argumentsOf(call.Get("args"))})
			}
		}
		return // only the first is the answer
	}
}
