package rehearsal

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// geminiRequest is a request in Google's Gemini protocol.
type geminiRequest struct {
	Tools    []jsontext.Value `json:"tools"`
	System   jsontext.Value   `json:"systemInstruction"`
	Contents []jsontext.Value `json:"contents"`
	Config   struct {
		MIMEType   string         `json:"responseMimeType"`
		Schema     jsontext.Value `json:"responseSchema"`
		JSONSchema jsontext.Value `json:"responseJsonSchema"`
	} `json:"generationConfig"`
	ToolConfig struct {
		Calling struct {
			Mode string `json:"mode"`
		} `json:"functionCallingConfig"`
	} `json:"toolConfig"`

	// These come from the address.
	model          string
	stream, events bool
}

type geminiTool struct {
	Functions []struct {
		Name       string         `json:"name"`
		Schema     jsontext.Value `json:"parameters"`
		JSONSchema jsontext.Value `json:"parametersJsonSchema"`
	} `json:"functionDeclarations"`
}

// serveGemini tells the operations apart, since they share a path segment with the model.
func (p *Provider) serveGemini(w http.ResponseWriter, r *http.Request, body []byte, script namedScript) error {
	switch _, operation, _ := strings.Cut(r.PathValue("call"), ":"); operation {
	case "generateContent", "streamGenerateContent":
		return p.generate(readGemini)(w, r, body, script)
	case "countTokens":
		sendJSON(w, http.StatusOK, struct {
			Total int64 `json:"totalTokens"`
		}{tokens(len(body))})
		return nil
	default:
		return fmt.Errorf("the rehearsal provider does not serve the operation %q", operation)
	}
}

func readGemini(address *http.Request, body []byte) (request, error) {
	r, err := decode[geminiRequest](body)
	model, operation, _ := strings.Cut(address.PathValue("call"), ":")
	r.model, r.stream, r.events = model, operation == "streamGenerateContent", address.URL.Query().Get("alt") == "sse"
	if err == nil && (r.model == "" || len(r.Contents) == 0) {
		err = errIncomplete
	}
	return r, err
}

func (r geminiRequest) conversation() conversation {
	talk := conversation{model: r.model}
	for _, raw := range r.Tools {
		talk.parts = append(talk.parts, part{raw, false, cacheFree})
		offered, _ := decode[geminiTool](raw) // the provider's own tools declare no function
		for _, f := range offered.Functions {
			talk.tools = append(talk.tools, tool{name: f.Name, schema: either(f.JSONSchema, f.Schema)})
		}
	}
	talk.parts = append(talk.parts, part{r.System, false, cacheFree})
	for _, raw := range r.Contents {
		speaker, _ := decode[messageRole](raw) // whatever has no role is not the model's
		talk.parts = append(talk.parts, part{raw, speaker.Role == "model", cacheFree})
	}
	if r.ToolConfig.Calling.Mode == "NONE" {
		talk.tools = nil
	}
	if r.Config.MIMEType == "application/json" {
		talk.answerSchema = either(r.Config.JSONSchema, either(r.Config.Schema, jsontext.Value(`{"type":"object"}`)))
	}
	return talk
}

func either(first, second jsontext.Value) jsontext.Value {
	if len(first) > 0 {
		return first
	}
	return second
}

// geminiChunk is a whole reply, or a chunk of a stream.
type geminiChunk struct {
	ID         string            `json:"responseId"`
	Model      string            `json:"modelVersion"`
	Candidates []geminiCandidate `json:"candidates"`
	Usage      geminiUsage       `json:"usageMetadata"`
}

type geminiCandidate struct {
	Content      geminiContent `json:"content"`
	FinishReason string        `json:"finishReason,omitzero"`
}

type geminiContent struct {
	Role  string       `json:"role"`
	Parts []geminiPart `json:"parts"`
}

type geminiPart struct {
	Text *string     `json:"text,omitzero"`
	Call *geminiCall `json:"functionCall,omitzero"`
}

type geminiCall struct {
	// Gemini CLI makes up an id from the time if there is none, and sends it back.
	ID        string         `json:"id"`
	Name      string         `json:"name"`
	Arguments jsontext.Value `json:"args"`
}

type geminiUsage struct {
	// Prompt includes the cached tokens. Candidates does not include the thoughts.
	Prompt     int64 `json:"promptTokenCount"`
	Cached     int64 `json:"cachedContentTokenCount,omitzero"`
	Candidates int64 `json:"candidatesTokenCount,omitzero"`
	Thoughts   int64 `json:"thoughtsTokenCount,omitzero"`
	Total      int64 `json:"totalTokenCount"`
}

func (r geminiRequest) write(w http.ResponseWriter, said reply) {
	chunk := func(finish string, used geminiUsage, parts ...geminiPart) geminiChunk {
		return geminiChunk{said.id, r.model, []geminiCandidate{{geminiContent{"model", parts}, finish}}, used}
	}
	prompt, thoughts := said.usage.Prompt(), reasoningIn(said.usage)
	used := geminiUsage{prompt, said.usage.CacheRead, said.usage.Output - thoughts, thoughts, prompt + said.usage.Output}
	parts := []geminiPart{{Text: &said.text}}
	for i, call := range said.calls {
		parts = append(parts, geminiPart{Call: &geminiCall{said.callID("call_", i), call.name, call.arguments}})
	}
	last := parts[1:]
	if len(last) == 0 {
		last = []geminiPart{{Text: new("")}}
	}
	// As with the real service, only the last chunk has the whole count.
	chunks := []geminiChunk{chunk("", geminiUsage{Prompt: prompt, Total: prompt}, parts[0]), chunk("STOP", used, last...)}
	switch {
	case !r.stream:
		sendJSON(w, http.StatusOK, chunk("STOP", used, parts...))
	case !r.events:
		sendJSON(w, http.StatusOK, chunks)
	default:
		for _, each := range chunks {
			sendEvent(w, "", encode(each))
		}
	}
}
