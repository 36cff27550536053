package meter

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"strings"
)

const (
	keyMark  = "[key]"
	hostMark = "[provider]"

	// A shorter key is a placeholder, such as "x", and would match all over an error.
	shortestInDiagnostic = 4
	// A shorter key may be an ordinary word, such as "EMPTY", which a model must be free to write.
	shortestInAnswer = 16
)

// scrubber keeps the real key and the provider's address from the agent and the record.
type scrubber struct {
	key []byte
	// Each pattern is nil if there is nothing to hide.
	escapedKey, address *regexp.Regexp
}

func newScrubber(upstream Upstream) scrubber {
	s := scrubber{key: []byte(upstream.Key)}
	if len(upstream.Key) >= shortestInDiagnostic {
		s.escapedKey = regexp.MustCompile(anyEscaping(upstream.Key))
	}
	if base, err := url.Parse(upstream.BaseURL); err == nil && base.Hostname() != "" {
		host := `(?i:` + anyEscaping(base.Hostname()) + `)\b(?:\]?:\d+)?`
		if !strings.ContainsAny(base.Hostname(), ".:") {
			// A bare name, such as "api", may also be part of a word.
			host = `\b` + host
		}
		if prefix := strings.TrimRight(base.EscapedPath(), "/"); prefix != "" {
			host += `(?:` + anyEscaping(prefix) + `)?`
		}
		s.address = regexp.MustCompile(host)
	}
	return s
}

// anyEscaping returns a pattern for text as it is, or as JSON or a URL may write it.
func anyEscaping(text string) string {
	var pattern strings.Builder
	for _, r := range text {
		plain := regexp.QuoteMeta(string(r))
		if strings.ContainsRune(`/"\`, r) {
			plain = `\\?` + plain
		}
		fmt.Fprintf(&pattern, `(?:%s|(?i:\\u%04x|%%%02x))`, plain, r, r)
	}
	return pattern.String()
}

// answer scrubs a successful reply, which must otherwise arrive unchanged.
func (s scrubber) answer(data []byte) []byte {
	if len(s.key) < shortestInAnswer || !bytes.Contains(data, s.key) {
		return data
	}
	return bytes.ReplaceAll(data, s.key, []byte(keyMark))
}

// diagnostic scrubs an error or a header.
func (s scrubber) diagnostic(data []byte) []byte {
	if s.escapedKey != nil {
		data = s.escapedKey.ReplaceAllLiteral(data, []byte(keyMark))
	}
	if s.address != nil {
		data = s.address.ReplaceAllLiteral(data, []byte(hostMark))
	}
	return data
}

// describe returns a connection's error without the addresses that names resolved to.
func describe(err error) string {
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return "lookup: " + lookup.Err
	}
	if operation, ok := errors.AsType[*net.OpError](err); ok && operation.Err != nil {
		return operation.Op + ": " + describe(operation.Err)
	}
	if address, ok := errors.AsType[*url.Error](err); ok {
		return address.Op + ": " + describe(address.Err)
	}
	return err.Error()
}
