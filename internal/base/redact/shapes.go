package redact

import (
	"bytes"
	"regexp"
	"slices"

	"paircheck/internal/base/lazy"
)

const (
	// reach is the longest secret that a shape covers; an 8192-bit private key takes under 7 KB.
	reach = 16 << 10
	// lookBehind is the context that startsWord needs.
	lookBehind = len(`\u000a`)
)

// shape is a kind of secret that a pattern can find.
type shape struct {
	prefixes []string
	// rest matches from the end of the prefix. Its group, if it has one, is the secret; else the whole is.
	rest *regexp.Regexp
	// stop is a byte that the shape never holds.
	stop byte
	// word says that the prefix must start a word, so that "task-..." is no key.
	word bool
}

const (
	base64URL = `[A-Za-z0-9_-]`
	keyLabel  = `[A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----`
	// between is what separates a header's name from its value, in HTTP, JSON or JSON inside JSON.
	between = `[\\"']*[:=][ \\"']*`
)

var shapes = []shape{
	token(base64URL+`{20,}`, "sk-", "sk_live_", "sk_test_", "rk_live_", "glpat-", "GOCSPX-", "github_pat_"),
	token(`[A-Za-z0-9]{30,}`, "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "hf_", "gsk_", "xai-", "npm_", "pplx-"),
	token(base64URL+`{30,}`, "AIza", "1//0"),
	token(`[A-Za-z0-9._-]{20,}`, "ya29."),
	token(`[A-Z0-9]{16}\b`, "AKIA", "ASIA"),
	token(`[A-Za-z0-9-]{10,}`, "xoxa-", "xoxb-", "xoxe-", "xoxp-", "xoxr-", "xoxs-", "xapp-"),
	token(base64URL+`{8,}\.`+base64URL+`{8,}\.`+base64URL+`*`, "eyJ"),
	token(` *([A-Za-z0-9._~+/-]{16,}=*)`, "Bearer ", "bearer ", "BEARER "),
	token(between+`(?i:basic|bearer|token) +([A-Za-z0-9._~+/-]{6,}=*)`, "Authorization", "authorization"),
	token(between+`([A-Za-z0-9._~+/-]{16,}=*)`, "x-api-key", "X-Api-Key", "X-API-Key", "x-goog-api-key"),
	token(` *`+between+`([A-Za-z0-9+/]{40,}=*)`, "aws_secret_access_key", "AWS_SECRET_ACCESS_KEY", "aws_session_token", "AWS_SESSION_TOKEN"),
	{prefixes: []string{"://"}, rest: anchored(`[^\s/:"\\]*:([^\s/"\\]+)@`), stop: '\n'},
	// A block that was cut off has no end line.
	{prefixes: []string{"-----BEGIN "}, rest: anchored(keyLabel + `(?:[^"]*?-----END ` + keyLabel + `|[A-Za-z0-9+/=\\\s]*)`), stop: '"'},
}

// shapesByOpening finds the shapes by the first two bytes of their prefixes.
var shapesByOpening = func() map[uint16][]*shape {
	index := map[uint16][]*shape{}
	for i := range shapes {
		for _, prefix := range shapes[i].prefixes {
			if opening := pair(prefix[0], prefix[1]); !slices.Contains(index[opening], &shapes[i]) {
				index[opening] = append(index[opening], &shapes[i])
			}
		}
	}
	return index
}()

func token(rest string, prefixes ...string) shape {
	return shape{prefixes: prefixes, rest: anchored(rest), stop: '\n', word: true}
}

func anchored(pattern string) *regexp.Regexp { return regexp.MustCompile(`^(?:` + pattern + `)`) }

// find returns the part of text to hide, if the shape starts it. The part is empty if it does not.
func (s *shape) find(before, text []byte, last bool) (from, to int, decided bool) {
	for _, prefix := range s.prefixes {
		common := min(len(prefix), len(text))
		if prefix[:common] != string(text[:common]) || s.word && !startsWord(before) {
			continue
		}
		window := text[common:min(len(text), reach)]
		if stop := bytes.IndexByte(window, s.stop); stop >= 0 {
			window = window[:stop]
		} else if !last && len(text) < reach {
			return 0, 0, false
		}
		switch match := s.rest.FindSubmatchIndex(window); len(match) {
		case 0:
		case 2:
			return 0, common + match[1], true
		default:
			return common + match[2], common + match[3], true
		}
	}
	return 0, 0, true
}

// wordGap matches an end of text that is no letter or digit, even if an escape or a colour code spells it with one.
var wordGap = lazy.Regexp(`(?:^|[^A-Za-z0-9]|\\[bfnrt]|\\u[0-9A-Fa-f]{4}|%[0-9A-Fa-f]{2}|[\[;][0-9]*m)$`)

func startsWord(before []byte) bool { return wordGap().Match(before[max(0, len(before)-lookBehind):]) }
