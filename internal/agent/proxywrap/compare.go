package proxywrap

import (
	"bufio"
	"io"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"paircheck/internal/base/digest"
	"paircheck/internal/evidence/event"
	"paircheck/internal/provider/wire"
)

// Fingerprint is the same for two requests that differ only in how their JSON is written.
func Fingerprint(request wire.Request) digest.Hash {
	body := jsontext.Value(slices.Clone(request.Body))
	_ = body.Canonicalize(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)) // if it cannot be, its bytes will do
	return digest.OfText(request.Model, string(body))
}

// Compare sets the wrapper's notes against the fingerprints of the requests that reached the meter.
// A request that was tried again counts once. gone says that the proxy stopped listening.
func Compare(notes io.Reader, metered map[digest.Hash]bool) (work event.ProxyWork, gone bool) {
	sent, intact := map[digest.Hash]bool{}, 0
	for lines := bufio.NewScanner(notes); lines.Scan(); {
		if lines.Text() == unreachable {
			gone = true
		} else {
			sent[digest.Hash(lines.Text())] = true
		}
	}
	for request := range sent {
		if metered[request] {
			intact++
		}
	}
	work.Requests = max(len(sent), len(metered))
	work.Changed = work.Requests - intact
	return work, gone
}
