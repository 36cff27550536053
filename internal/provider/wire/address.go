package wire

import (
	"net/url"
	"strings"

	"paircheck/internal/base/digest"
	"paircheck/internal/base/lazy"
	"paircheck/internal/base/phrase"
	"paircheck/internal/evidence/model"
)

// ownRoot is the end of a base URL below which a host serves OpenAI's operations without a further /v1.
var ownRoot = lazy.Regexp(`/(v\d\w*(/openai)?|deployments/[^/]+)$`)

// TrimBase returns a base URL in the form that Address takes: without the version that every client adds itself.
func TrimBase(address string) string {
	address, query, hasQuery := strings.Cut(address, "?")
	address = strings.TrimRight(address, "/")
	trimmed := strings.TrimSuffix(strings.TrimSuffix(address, "/v1"), "/v1beta")
	// Without its /v1, an address such as /api/v2/v1 would pass for a root.
	return trimmed + phrase.When(trimmed != address && hasOwnRoot(trimmed), "/v1") + phrase.When(hasQuery, "?"+query)
}

// HashBase names a base URL in a manifest. Where the first release sent requests to the same place, it gave the same hash.
func HashBase(base string) digest.Hash {
	if trimmed, versioned := strings.CutSuffix(base, "/v1"); versioned && hasOwnRoot(trimmed) {
		return digest.OfText(trimmed)
	}
	return digest.OfText(base + phrase.When(hasOwnRoot(base), "/"))
}

func hasOwnRoot(base string) bool {
	parsed, err := url.Parse(base)
	return err == nil && ownRoot().MatchString(parsed.Path)
}

// Address returns where a client's request goes. target is its path and query.
// A base that ends in an operation, such as /chat/completions, shows the root for all of them.
func Address(base string, endpoint Endpoint, target string) string {
	base, query, _ := strings.Cut(base, "?")
	base = strings.TrimRight(base, "/")
	root := strings.TrimSuffix(strings.TrimSuffix(base, "/chat/completions"), "/responses")
	openAI := endpoint.API == model.OpenAI || endpoint.API == ""
	if trimmed, versioned := strings.CutSuffix(base, "/v1"); versioned {
		root = trimmed
	} else if operation, versioned := strings.CutPrefix(target, "/v1/"); versioned && (root != base || openAI && hasOwnRoot(base)) {
		target = "/" + operation
	}
	switch {
	case query == "" || strings.Contains(target, "api-version="):
		return root + target
	case strings.Contains(target, "?"):
		return root + target + "&" + query
	}
	return root + target + "?" + query
}

// NoCloudRoute says what cannot be metered of the big clouds, and what can.
const NoCloudRoute = "native Bedrock and Vertex have no route through the meter: use their OpenAI-compatible endpoints, or a gateway that speaks a vendor's API"
