// Package wire reads the providers' protocols: what a request asks for, and what its reply used.
// It touches no network and no files. A protocol is one file here, and its rows in the routes.
package wire

import (
	"regexp"

	"paircheck/internal/base/label"
	"paircheck/internal/evidence/model"
)

// Endpoint is an operation that can be metered, or that is free.
type Endpoint struct {
	Name label.Label
	// API is empty for an operation that the providers share.
	API model.API

	// model is set where the path names one.
	model string
	// readRequest is nil if requests have no body.
	readRequest func(*Request, members) error
	// newTally is nil if the operation is free.
	newTally func() tally
}

// Generates reports whether a request runs a model, and so must end with usage.
func (e Endpoint) Generates() bool { return e.newTally != nil }

// geminiModel is the start of a Gemini path. Its group is the model.
const geminiModel = `^/v1(?:beta|alpha)?/models/(\w[\w.@-]*):`

// openAIRoot is what comes before an operation of OpenAI's, which many hosts serve without /v1. Its group is the name of
// an Azure deployment, which stands in for the model.
const openAIRoot = `^(?:/openai/deployments/(\w[\w.-]*)|(?:/\w[\w.-]*)*)`

// Paths are matched as sent, so one with a dot segment, an escape or a doubled slash has no route.
var routes = []route{
	post(`^/v1/messages$`, "messages", model.Anthropic, readMessagesRequest, newMessagesTally),
	post(`^/v1/messages/count_tokens$`, "count_tokens", model.Anthropic, readMessagesRequest, nil),
	post(openAIRoot+`/chat/completions$`, "chat_completions", model.OpenAI, readChatRequest, newChatTally),
	post(openAIRoot+`/responses$`, "responses", model.OpenAI, readResponsesRequest, newResponsesTally),
	post(openAIRoot+`/responses/compact$`, "responses_compact", model.OpenAI, readResponsesRequest, newResponsesTally),
	post(openAIRoot+`/responses/input_tokens$`, "count_tokens", model.OpenAI, readResponsesRequest, nil),
	post(geminiModel+`generateContent$`, "generate_content", model.Gemini, readGeminiRequest, newGeminiTally),
	post(geminiModel+`streamGenerateContent$`, "generate_content", model.Gemini, readGeminiStreamRequest, newGeminiTally),
	post(geminiModel+`countTokens$`, "count_tokens", model.Gemini, readGeminiRequest, nil),
	{"GET", regexp.MustCompile(`^/v1(?:beta)?/models(?:/\w[\w.:@-]*)*$`), Endpoint{Name: "models"}},
}

type route struct {
	method   string
	path     *regexp.Regexp
	endpoint Endpoint
}

func post(path string, name label.Label, api model.API, readRequest func(*Request, members) error, newTally func() tally) route {
	return route{"POST", regexp.MustCompile(path), Endpoint{Name: name, API: api, readRequest: readRequest, newTally: newTally}}
}

// Route returns the endpoint for a method and a path, which is not yet unescaped and has no query.
func Route(method, path string) (Endpoint, bool) {
	for _, route := range routes {
		if match := route.path.FindStringSubmatch(path); route.method == method && match != nil {
			endpoint := route.endpoint
			if len(match) > 1 {
				endpoint.model = match[1]
			}
			return endpoint, true
		}
	}
	return Endpoint{}, false
}
