package meter

import (
	"cmp"
	"crypto/subtle"
	"net/http"
	"slices"
	"strings"
)

// keyHeaders are where clients put a key, each with what comes before it.
var keyHeaders = map[string]string{"Authorization": "Bearer ", "X-Api-Key": "", "Api-Key": "", "X-Goog-Api-Key": ""}

// ownHeaders describe one connection or one encoding of a body. Each side of the meter has its own.
var ownHeaders = []string{
	"Connection", "Keep-Alive", "Proxy-Authenticate", "Proxy-Authorization", "Proxy-Connection", "Te", "Trailer",
	"Transfer-Encoding", "Upgrade", "Expect", "Content-Length", "Content-Encoding", "Accept-Encoding",
}

// reroutingHeaders make some gateways run another operation than the one that the meter saw.
var reroutingHeaders = []string{
	"X-Http-Method-Override", "X-Http-Method", "X-Method-Override", "X-Original-Url", "X-Rewrite-Url", "X-Forwarded-Host", "Forwarded",
}

// bypassHeaders would give the agent a way to the provider that avoids the meter.
var bypassHeaders = []string{"Location", "Alt-Svc", "Set-Cookie"}

// headersWithKey returns the names of the headers that hold key.
func headersWithKey(header http.Header, key string) []string {
	var names []string
	for name, scheme := range keyHeaders {
		value := header.Get(name)
		if len(value) > len(scheme) && strings.EqualFold(value[:len(scheme)], scheme) &&
			subtle.ConstantTimeCompare([]byte(value[len(scheme):]), []byte(key)) == 1 {
			names = append(names, name)
		}
	}
	return names
}

// withKeyInHeader moves a key from the query to the header, so that the real key never enters an address.
func withKeyInHeader(r *http.Request) *http.Request {
	query := r.URL.Query()
	if !query.Has("key") {
		return r
	}
	r = r.Clone(r.Context())
	r.Header.Set("X-Goog-Api-Key", cmp.Or(r.Header.Get("X-Goog-Api-Key"), query.Get("key")))
	query.Del("key")
	path, _, _ := strings.Cut(r.RequestURI, "?")
	r.RequestURI = strings.TrimSuffix(path+"?"+query.Encode(), "?")
	return r
}

// without returns a copy of header for the next hop.
func without(header http.Header, names []string) http.Header {
	kept := header.Clone()
	perConnection := strings.Split(strings.Join(header.Values("Connection"), ","), ",")
	for _, name := range slices.Concat(ownHeaders, perConnection, names) {
		kept.Del(strings.TrimSpace(name))
	}
	return kept
}

// providerHeader returns the client's header with the real key where the throwaway one was, and no other key.
func (m *Meter) providerHeader(client http.Header, path string) http.Header {
	header := without(client, reroutingHeaders)
	for name := range keyHeaders {
		header.Del(name)
	}
	if key := m.config.Upstream.Key; key != "" {
		for _, name := range headersWithKey(client, m.key) {
			header.Set(name, keyHeaders[name]+key)
		}
		// An Azure deployment takes only an Entra token, which is a JWT, as a bearer's.
		if strings.Contains(path, "/openai/deployments/") && !strings.HasPrefix(key, "eyJ") {
			header.Set("Api-Key", key)
		}
	}
	// A compressor may hold events back.
	header.Set("Accept-Encoding", "identity")
	return header
}

// copyHeader gives the client the provider's header, scrubbed.
func (m *Meter) copyHeader(client, provider http.Header) {
	for name, values := range without(provider, bypassHeaders) {
		for _, value := range values {
			client.Add(name, string(m.scrubber.diagnostic([]byte(value))))
		}
	}
}
