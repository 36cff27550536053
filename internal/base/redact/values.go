package redact

import (
	"encoding/base64"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"paircheck/internal/base/lazy"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	// ShortestSecret is in bytes. A shorter value is not scrubbed.
	ShortestSecret = 6
	// A shorter path, such as /team, also occurs in ordinary text.
	shortestPrivatePath = 16
)

var conventionalPath = lazy.Regexp(`^(/(api|anthropic|openai|gemini))*$`)

// URLSecrets returns the parts of a private base URL that would give it away.
func URLSecrets(baseURL string) []string {
	secrets := []string{strings.TrimRight(baseURL, "/")}
	parsed, err := url.Parse(baseURL)
	if err != nil {
		return secrets
	}
	if parsed.Port() != "" {
		secrets = append(secrets, parsed.Host)
	}
	if host := parsed.Hostname(); !isLoopback(host) {
		secrets = append(secrets, host, strings.ToLower(host))
	}
	if path := strings.TrimSuffix(strings.TrimRight(parsed.Path, "/"), "/v1"); len(path) >= shortestPrivatePath {
		secrets = append(secrets, path)
	} else if !conventionalPath().MatchString(path) {
		secrets = append(secrets, path+"/v1") // as an error quotes a request
	}
	password, _ := parsed.User.Password()
	secrets = append(secrets, password, parsed.RawQuery)
	return slices.Compact(slices.DeleteFunc(secrets, func(secret string) bool { return secret == "" }))
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

var percentEscape = lazy.Regexp(`%[0-9A-F]{2}`)

// forms returns each way in which the secrets are likely to be spelt, once.
func forms(secrets []string) []string {
	var all []string
	for _, secret := range secrets {
		secret = strings.TrimSpace(secret)
		if len(secret) < ShortestSecret {
			continue
		}
		query := url.QueryEscape(secret)
		component := strings.ReplaceAll(query, "+", "%20")
		all = append(all, secret, query, component, strings.ReplaceAll(component, "%2F", "/"), url.PathEscape(secret),
			percentEscape().ReplaceAllStringFunc(query, strings.ToLower))
		for _, escaped := range jsonForms(secret) {
			// A tool's JSON output is escaped again in a transcript.
			all = append(all, escaped, jsonEscape(escaped))
		}
		all = append(all, base64Forms(secret)...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func jsonForms(secret string) []string {
	plain := jsonEscape(secret)
	return []string{
		plain,
		strings.ReplaceAll(plain, "/", `\/`),
		escapeRunes(plain, func(r rune) bool { return r > unicode.MaxASCII }),
		escapeRunes(plain, func(r rune) bool { return strings.ContainsRune("<>&\u2028\u2029", r) }),
	}
}

func jsonEscape(text string) string {
	// The only error is invalid UTF-8, which is replaced as any encoder would.
	quoted, _ := jsontext.AppendQuote(nil, text)
	return string(quoted[1 : len(quoted)-1])
}

func escapeRunes(text string, escaped func(rune) bool) string {
	var out strings.Builder
	for _, r := range text {
		if !escaped(r) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}

// base64Forms covers the secret encoded alone, and at each of the three offsets inside a longer text.
func base64Forms(secret string) []string {
	var all []string
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		all = append(all, encoding.EncodeToString([]byte(secret)))
		for offset := range 3 {
			encoded := encoding.EncodeToString(append(make([]byte, offset), secret...))
			// The characters at each end also depend on the neighbouring bytes.
			all = append(all, encoded[(offset*8+5)/6:(offset+len(secret))*8/6])
		}
	}
	return all
}
