package redact

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"paircheck/internal/base/lazy"
)

// setting finds a name and its value: in JSON, YAML, TOML, a script or a URL's query, or as a flag and the word after it.
var setting = sync.OnceValue(func() *regexp.Regexp {
	const name = `[\w-]*(?:(?i:key|token|secret|passw|passphrase|auth|cookie|credential|[_-](?:pass|pwd|pat|pin|dsn)\b)|_URL\b)[\w-]*`
	const value = `"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|\\"[^"\n]*"|(?:(?:Bearer|Basic) )?[^\s"'\\&,{\[]+`
	return regexp.MustCompile(`(--` + name + `(?:",\s*| +)|` + name + `\\?["']? *[:=] *)(` + value + `)`)
})

// Named hides the values whose names suggest a secret. Equal values get the same number, so that a diff still shows a change.
type Named map[string]int

func (n Named) Hide(text string) string {
	return setting().ReplaceAllStringFunc(text, func(found string) string {
		match := setting().FindStringSubmatch(found)
		name, value := match[1], strings.Trim(match[2], `"'\`)
		isCount := strings.Contains(strings.ToLower(name), "token") && len(value) < 8 && strings.Trim(value, "0123456789") == ""
		if isCount || strings.HasPrefix(value, "$") || strings.HasPrefix(value, "--") || slices.Contains([]string{"", "true", "false", "null"}, value) {
			return found
		}
		if n[value] == 0 {
			n[value] = len(n) + 1
		}
		return name + strings.Replace(match[2], value, fmt.Sprintf("[hidden %d]", n[value]), 1)
	})
}

var credentials = lazy.Regexp(`credentials|\.(?:pem|key)$|(?:^|/)(?:[._]netrc|\.(?:npmrc|pypirc|pgpass|my\.cnf|env|env\.[^/]*|ssh|gnupg|kube|docker)|` +
	`auth\.json|oauth_creds\.json|hosts\.yml)(?:/|$)`)

// IsCredentials reports whether a file's path is one in which programs keep passwords or keys.
func IsCredentials(file string) bool { return credentials().MatchString(file) }
