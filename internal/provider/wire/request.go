package wire

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Request is what a client asked for.
type Request struct {
	Endpoint Endpoint
	// Model and Effort are empty if the request names none.
	Model, Effort string
	Stream        bool
	Demand
	// Tools are the names of the tools offered, and of those declared for loading on demand.
	Tools []string
	// Body is what to send on: the client's bytes, except that a Chat stream asks for usage.
	Body []byte

	// addedUsage says that Body asks for usage which the client does not expect.
	addedUsage bool
}

// lenient accepts what is the provider's to judge, such as half a surrogate pair in a tool's output.
var lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// ReadRequest decodes a request's body. It fails if the provider could read the body differently than we do.
func (e Endpoint) ReadRequest(body []byte) (Request, error) {
	if e.readRequest == nil {
		return Request{Endpoint: e}, nil
	}
	fields, err := readMembers(body)
	if err != nil {
		return Request{}, err
	}
	request := Request{Endpoint: e, Body: body}
	if err := e.readRequest(&request, fields); err != nil {
		return Request{}, err
	}
	request.Model, request.Demand = cmp.Or(request.Model, e.model), readDemand(fields)
	return request, nil
}

// Contains reports whether any one string value in the body holds text, however the JSON escaped it.
func (r Request) Contains(text string) bool {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(r.Body), lenient)
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return false
		}
		parent, position := decoder.StackIndex(decoder.StackDepth())
		isName := parent == '{' && position%2 == 1
		if token.Kind() == '"' && !isName && strings.Contains(token.String(), text) {
			return true
		}
	}
}

// members are a JSON object's values by name.
type members map[string]jsontext.Value

// readMembers refuses names that repeat, in any letter case: servers differ on which one counts.
func readMembers(object []byte) (members, error) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(object), lenient)
	if token, err := decoder.ReadToken(); err != nil || token.Kind() != '{' {
		return nil, errors.New("not a JSON object")
	}
	fields, seen := members{}, map[string]bool{}
	for decoder.PeekKind() != '}' {
		token, err := decoder.ReadToken()
		if err != nil {
			return nil, err
		}
		name := token.String()
		folded := fold(name)
		if seen[folded] {
			return nil, fmt.Errorf("the key %q is given twice", name)
		}
		seen[folded] = true
		value, err := decoder.ReadValue()
		if err != nil {
			return nil, err
		}
		end := int(decoder.InputOffset())
		fields[name] = object[end-len(value) : end]
	}
	if _, err := decoder.ReadToken(); err != nil {
		return nil, err
	}
	if _, err := decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, errors.New("text follows the JSON object")
	}
	return fields, nil
}

func fold(name string) string { return strings.ToLower(strings.ToUpper(name)) }

// read decodes the value at a path of names. It leaves target alone if the value is absent or null.
// It refuses a name in another letter case, which some servers heed and others ignore.
func read[T any](fields members, target *T, path ...string) error {
	for name := range fields {
		if name != path[0] && fold(name) == fold(path[0]) {
			return fmt.Errorf("the key %q must be spelled %q", name, path[0])
		}
	}
	value := fields[path[0]]
	if !present(value) {
		return nil
	}
	var err error
	if len(path) == 1 {
		err = json.Unmarshal(value, target, lenient)
	} else if inner, unreadable := readMembers(value); unreadable != nil {
		err = unreadable
	} else {
		err = read(inner, target, path[1:]...)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path[0], err)
	}
	return nil
}

func present(value jsontext.Value) bool { return len(value) > 0 && value.Kind() != 'n' }

// scalar is a string or a number, as text. Any other value is empty.
type scalar string

func (w *scalar) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if kind := decoder.PeekKind(); kind != '"' && kind != '0' {
		return decoder.SkipValue()
	}
	token, err := decoder.ReadToken()
	if err == nil {
		*w = scalar(token.String())
	}
	return err
}

type named struct {
	Name string `json:"name"`
}

// loose is a value that has no bearing on usage. If it has another shape than T, it is read as far as it fits.
type loose[T any] struct{ value T }

func (l *loose[T]) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	value, err := decoder.ReadValue()
	if err == nil {
		_ = json.Unmarshal(value, &l.value, lenient)
	}
	return err
}
