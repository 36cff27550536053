package gate

import (
	"errors"
	"net/http"
	"strings"

	"paircheck/internal/base/lazy"
)

// dialect is how requests must differ from the usual for a host to take them.
type dialect struct {
	// completionTokens spells max_tokens as max_completion_tokens.
	completionTokens                                       bool
	noTemperature, noStreamOptions, noStream, noToolChoice bool
}

var streamField = lazy.Regexp(`\bstream(ing)?\b`)

// spell returns the request as the host wants it.
func (d dialect) spell(r request) request {
	if d.completionTokens {
		r.MaxTokens, r.MaxCompletionTokens = 0, r.MaxTokens
	}
	if d.noTemperature {
		r.Temperature = nil
	}
	if d.noStreamOptions || d.noStream {
		r.StreamOptions = streamOptions{}
	}
	if d.noToolChoice {
		r.ToolChoice = ""
	}
	r.Stream = !d.noStream
	return r
}

// after returns the dialect without the field that a refusal names, or d if it names none.
// Once the host has answered, only tool_choice can be new to it.
func (d dialect) after(err error, r request, answered bool) dialect {
	refusal, _ := errors.AsType[statusError](err)
	said := strings.ToLower(refusal.body)
	switch {
	case refusal.status != http.StatusBadRequest && refusal.status != http.StatusUnprocessableEntity || overflow(said):
	case !d.noToolChoice && r.ToolChoice != "" && strings.Contains(said, "tool_choice"):
		d.noToolChoice = true
	case answered:
	case !d.completionTokens && (strings.Contains(said, "max_tokens") || strings.Contains(said, "max_completion_tokens")):
		d.completionTokens = true
	case !d.noTemperature && strings.Contains(said, "temperature"):
		d.noTemperature = true
	case !d.noStreamOptions && (strings.Contains(said, "stream_options") || strings.Contains(said, "include_usage")):
		d.noStreamOptions = true
	case streamField().MatchString(said):
		d.noStream = true
	}
	return d
}
