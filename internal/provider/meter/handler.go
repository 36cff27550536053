package meter

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"net/http"
	"strings"

	"paircheck/internal/base/lazy"
	"paircheck/internal/base/phrase"
	"paircheck/internal/evidence/model"
	"paircheck/internal/provider/wire"
)

// refusal is the meter's own answer to a request that does not leave.
type refusal struct {
	status int
	why    string
}

func (r *refusal) write(w http.ResponseWriter, api model.API) {
	w.Header().Set("X-Should-Retry", "false")
	writeError(w, api, r.status, r.why)
}

func writeError(w http.ResponseWriter, api model.API, status int, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(wire.ErrorBody(api, status, "paircheck: "+message))
}

// cloudPath matches the operations of Bedrock and Vertex.
var cloudPath = lazy.Regexp(`/model/.+/(invoke|converse)|/publishers/.+/models/`)

func (m *Meter) handle(w http.ResponseWriter, r *http.Request) {
	// The target is taken as it was sent, so an absolute URI or a CONNECT has no route.
	path, _, _ := strings.Cut(r.RequestURI, "?")
	endpoint, routed := wire.Route(r.Method, path)
	routed = routed && r.Header.Get("Upgrade") == ""
	api := cmp.Or(endpoint.API, m.config.Upstream.API)

	if api == model.Gemini {
		r = withKeyInHeader(r)
	}

	var refused *refusal
	if !routed {
		m.budget.countBlocked()
		refused = &refusal{http.StatusNotFound, "this operation cannot be metered, so it is not forwarded" + phrase.When(cloudPath().MatchString(path), "; "+wire.NoCloudRoute)}
	}
	if len(headersWithKey(r.Header, m.key)) == 0 {
		refused = &refusal{http.StatusUnauthorized, "send the key that this attempt was given"}
	}
	if refused == nil {
		refused = m.forward(w, r, endpoint, api)
	}
	if refused != nil {
		refused.write(w, api)
	}
}

// forward answers the client from the provider, unless it returns a refusal.
func (m *Meter) forward(w http.ResponseWriter, r *http.Request, endpoint wire.Endpoint, api model.API) *refusal {
	body, err := readWhole(r.Body, r.ContentLength)
	if errors.Is(err, wire.ErrTooLong) {
		return &refusal{http.StatusRequestEntityTooLarge, "the request is " + err.Error()}
	}
	var request wire.Request
	if err == nil {
		request, err = endpoint.ReadRequest(body)
	}
	if err != nil {
		return &refusal{http.StatusBadRequest, "cannot read the request: " + err.Error()}
	}
	admitted, refused := m.admit(r, request, len(body))
	if refused != nil {
		return refused
	}
	defer m.budget.handling.Done()
	(&exchange{meter: m, client: w, api: api, request: request, ticket: admitted}).run(r)
	return nil
}

// readWhole takes the length that a header announced, or -1. That only saves growing the buffer.
func readWhole(source io.Reader, announced int64) ([]byte, error) {
	const maxPrealloc = 4 << 20
	data := bytes.NewBuffer(make([]byte, 0, min(max(announced, 0), maxPrealloc)+bytes.MinRead))
	_, err := data.ReadFrom(io.LimitReader(source, wire.MaxBytes+1))
	if data.Len() > wire.MaxBytes {
		return nil, wire.ErrTooLong
	}
	return data.Bytes(), err
}
