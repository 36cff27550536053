package skim

import (
	"bytes"
	"slices"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

// walk lists every name and scalar of a value, in order.
func walk(v Value) (tokens []string) {
	for name, value := range v.Members() {
		tokens = append(append(tokens, Value(`"`+string(name)+`"`).Text()), walk(value)...)
	}
	for value := range v.Elements() {
		tokens = append(tokens, walk(value)...)
	}
	if v.Is('"') {
		return []string{v.Text()}
	} else if !v.Is('{') && !v.Is('[') {
		return []string{string(v)}
	}
	return tokens
}

func FuzzItReadsWhatADecoderDoes(f *testing.F) {
	for _, seed := range []string{
		`{"a":"x\\","b":"\"}","c":[1,-2.5e3,null,{"d":[]}],"e\u0041":"\\\"\ud83d"}`, "{ \"a\" :\t[ true , \"]\" ] }", `{"a":"cut`, `{"a":}`, `{"a`, `[[[`, `{"":{}}`, `"\`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		data = bytes.Trim(data, " \t\r\n")
		got := walk(data)
		lenient := []jsontext.Options{jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)}
		if !jsontext.Value(data).IsValid(lenient...) || !bytes.Equal(data, bytes.ToValidUTF8(data, nil)) {
			return // it only has to end
		}
		var want []string
		decoder := jsontext.NewDecoder(bytes.NewReader(data), lenient...)
		for token, err := decoder.ReadToken(); err == nil; token, err = decoder.ReadToken() {
			if !bytes.ContainsRune([]byte("{}[]"), rune(token.Kind())) {
				want = append(want, token.String())
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestACutValueIsNotYielded(t *testing.T) {
	line := Value(`{"id":"a","usage":{"input":12,"nested":{}`)
	if line.Get("id").Text() != "a" || line.Get("usage") != nil {
		t.Errorf("id %s, usage %s", line.Get("id"), line.Get("usage"))
	}
}
