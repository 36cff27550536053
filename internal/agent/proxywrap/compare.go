package proxywrap

import (
	"bufio"
	"io"
	"slices"
	"strings"

	"paircheck/internal/base/digest"
	"paircheck/internal/evidence/event"
	"paircheck/internal/provider/wire"
)

// Fingerprint is the same for two requests that ask the same of the same model, however their JSON is written.
func Fingerprint(request wire.Request) digest.Hash {
	var members []string
	for name, value := range request.Said() {
		members = append(members, name+string(wire.Canonical(value)))
	}
	slices.Sort(members)
	return digest.OfText(append(members, request.Model)...)
}

// Compare sets the wrapper's notes against the fingerprints of the requests that reached the meter.
// A request that was tried again counts once. fault is Unreachable, the last error status of the proxy, or empty.
func Compare(notes io.Reader, metered map[digest.Hash]bool) (work event.ProxyWork, fault string) {
	sent, intact := map[digest.Hash]bool{}, 0
	for lines := bufio.NewScanner(notes); lines.Scan(); {
		switch line := lines.Text(); {
		case line != Unreachable && !strings.HasPrefix(line, errorStatus):
			sent[digest.Hash(line)] = true
		case fault != Unreachable:
			fault = line
		}
	}
	for request := range sent {
		if metered[request] {
			intact++
		}
	}
	work.Requests = max(len(sent), len(metered))
	work.Changed = work.Requests - intact
	return work, fault
}
