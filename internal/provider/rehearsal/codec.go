package rehearsal

import (
	"errors"
	"fmt"
	"iter"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

var errIncomplete = errors.New("the request needs a model and at least one message")

// decode is as lenient as providers are: an agent that cuts long output can split a character.
func decode[T any](data []byte) (T, error) {
	var value T
	err := json.Unmarshal(data, &value, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	if err != nil {
		return value, fmt.Errorf("cannot read the request: %w", err)
	}
	return value, nil
}

// blocks is a list of blocks, or a string that stands for one.
type blocks []jsontext.Value

func (b *blocks) UnmarshalJSON(data []byte) (err error) {
	if jsontext.Value(data).Kind() == '"' {
		*b = blocks{jsontext.Value(data).Clone()}
		return nil
	}
	*b, err = decode[[]jsontext.Value](data)
	return err
}

// encode takes only this package's own types, which always have a JSON form.
func encode[T any](value T) jsontext.Value {
	data, err := json.Marshal(value, jsontext.AllowInvalidUTF8(true), json.Deterministic(true))
	if err != nil {
		panic(err)
	}
	return data
}

// Write errors are dropped here: they mean that the client has gone, and nobody is left to tell.

func sendJSON[T any](w http.ResponseWriter, status int, value T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(encode(value))
}

// sendEvent writes one server-sent event. The name may be empty.
func sendEvent(w http.ResponseWriter, name string, data []byte) {
	w.Header().Set("Content-Type", "text/event-stream")
	if name != "" {
		_, _ = fmt.Fprintf(w, "event: %s\n", name)
	}
	_, _ = fmt.Fprintf(w, "data: %s\n\n", data)
	_ = http.NewResponseController(w).Flush()
}

// pieces splits text into a stream's deltas, so that clients have to join them as they would for a model.
func pieces(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for piece := range slices.Chunk([]rune(text), 512) {
			if !yield(string(piece)) {
				return
			}
		}
	}
}

// refuse sends an error in a shape that the clients of every protocol read.
func refuse(w http.ResponseWriter, status int, message string) {
	type detail struct {
		Type    string `json:"type"`
		Message string `json:"message"`
	}
	kind := "invalid_request_error"
	if status == http.StatusNotFound {
		kind = "not_found_error"
	}
	w.Header().Set("X-Should-Retry", "false")
	sendJSON(w, status, struct {
		Type  string `json:"type"`
		Error detail `json:"error"`
	}{"error", detail{kind, message}})
}
