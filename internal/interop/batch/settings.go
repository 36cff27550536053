package batch

import (
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"paircheck/internal/base/digest"
	"paircheck/internal/base/label"
	"paircheck/internal/base/lazy"
)

// Settings holds what a harness was told, by names such as kwargs.effort. What is unset or empty is left out.
type Settings map[string]Setting

// Setting can be compared. It does not keep a value that might be a secret.
type Setting struct {
	digest digest.Hash
	// shown is empty unless the value may be printed.
	shown string
}

// maxNesting is how many levels of an object become settings of their own.
const maxNesting = 4

// Add adds a value, or each member of an object.
func (s Settings) Add(name string, value jsontext.Value) {
	var members map[string]jsontext.Value
	if value.Kind() == '{' && strings.Count(name, ".") < maxNesting && json.Unmarshal(value, &members) == nil {
		for key, member := range members {
			s.Add(strings.TrimPrefix(name+"."+string(label.Name(key)), "."), member)
		}
		return
	}
	value = value.Clone()
	_ = value.Canonicalize() // what cannot be is compared as it is written
	if !slices.Contains([]string{"", "null", "{}", "[]"}, string(value)) {
		s[name] = Setting{digest.OfText(string(value)), harmless(name, value)}
	}
}

// AddNames adds a setting whose value is the names of things, such as skills or models. They are shown.
func (s Settings) AddNames(name string, names ...string) {
	if joined := strings.Join(names, "+"); joined != "" {
		s[name] = Setting{digest.OfText(joined), joined}
	}
}

// Describe shows a setting as the names of the things in it, while it is still compared whole.
func (s Settings) Describe(name string, names ...string) {
	if setting, set := s[name]; set {
		s[name] = Setting{setting.digest, strings.Join(names, "+")}
	}
}

var (
	secretName = lazy.Regexp(`(?i)key|token(?:[^s]|$)|secret|pass|pw|auth|cookie|cred|bearer|session|licen[cs]e|header|` +
		`(?:^|[._-])(?:env|environ|environment_variables|pin|pat|dsn|sig|otp|code|user|username|account)(?:$|[._-])`)
	// plainValue is a small number, a version, or a few short words in lower case: not the shape of a key.
	plainValue = lazy.Regexp(`^(?:-?\d{1,7}(?:\.\d{1,6}){0,3}|[a-z]{1,12}(?:[_-][a-z]{1,12}){0,2}|[a-z]\d{1,2}|\d{1,3}[a-z])$`)
)

// harmless returns a value's text if neither its name nor its shape suggests a secret.
func harmless(name string, value jsontext.Value) string {
	text := strings.Trim(string(value), `"`)
	isSwitch := value.Kind() == 't' || value.Kind() == 'f'
	if isSwitch || plainValue().MatchString(text) && !secretName().MatchString(strings.TrimSuffix(name, "token_limit")) {
		return text
	}
	return ""
}

// word is a setting's value in an arm's name or a sentence.
func (s Settings) word(name string) string {
	switch setting, set := s[name]; {
	case !set:
		return "unset"
	case setting.shown == "":
		return "set"
	default:
		return setting.shown
	}
}

// namesIn returns the names of all the batches' settings, in order.
func namesIn(batches []*Batch) []string {
	names := Settings{}
	for _, b := range batches {
		maps.Copy(names, b.Settings)
	}
	return slices.Sorted(maps.Keys(names))
}
