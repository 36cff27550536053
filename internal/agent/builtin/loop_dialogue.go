package builtin

import (
	"fmt"
	"io"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// protocol is one provider's API.
type protocol struct {
	baseURLEnv, keyEnv, path string
	keyHeader, keyPrefix     string
	header                   http.Header
	open                     func(chosen options, system, prompt string) dialogue
}

func openAIProtocol(path string, open func(options, string, string) dialogue) protocol {
	return protocol{
		baseURLEnv: "OPENAI_BASE_URL", keyEnv: "OPENAI_API_KEY", path: path,
		keyHeader: "Authorization", keyPrefix: "Bearer ", header: http.Header{},
		open: open,
	}
}

// protocols holds each API's protocols. The one without a name is its default.
var protocols = map[string]map[string]protocol{
	"anthropic": {"": anthropicProtocol},
	"openai":    {"": chatProtocol, chat: chatProtocol, responses: responsesProtocol},
}

// dialogue is a conversation in one protocol's own form.
type dialogue interface {
	// request returns the body that asks for the next reply.
	request() []byte
	// readWhole and readStream add a reply to the conversation. After an error they add nothing.
	readStream(events io.Reader) (reply, error)
	readWhole(body []byte) (reply, error)
	// answer adds what came of the last reply's calls, then a note, if there is one.
	answer(results []result, note string)
}

type reply struct {
	text  string
	calls []call
	// truncated says that the reply ran out of tokens.
	truncated bool
}

type call struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Arguments are as the model wrote them, so they may not be JSON.
	Arguments string `json:"arguments"`
}

// newCall makes up an id, from the call's place in the conversation, where a server gave none.
func newCall(id, name, arguments string, message, position int) call {
	if id == "" {
		id = fmt.Sprintf("call_%d_%d", message, position)
	}
	return call{id, name, arguments}
}

// replayedArguments is what goes back to the server, which would refuse all later requests over
// arguments that are not an object.
func (c call) replayedArguments() jsontext.Value {
	if arguments := jsontext.Value(c.Arguments); arguments.Kind() == '{' && arguments.IsValid(lenient) {
		return arguments
	}
	return jsontext.Value("{}")
}

type result struct {
	ID     string `json:"id"`
	Output string `json:"output"`
	Failed bool   `json:"failed"`
}

// lenient reads what small servers and models write. In what is written, invalid UTF-8 becomes U+FFFD.
var lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

func decode[T any](data []byte) (T, error) {
	var value T
	err := json.Unmarshal(data, &value, lenient)
	return value, err
}

// encode takes only this package's own types, in which raw values are known to be JSON.
func encode[T any](value T) jsontext.Value {
	data, err := json.Marshal(value, lenient)
	if err != nil {
		panic(err)
	}
	return data
}
