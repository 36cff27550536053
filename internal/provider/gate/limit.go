package gate

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/tidwall/gjson"

	"paircheck/internal/base/lazy"
	"paircheck/internal/provider/wire"
)

var (
	overflowWords = lazy.Regexp(`(?i)^HTTP 413|context[ _-]?(length|size|window|limit)|(exceeds?|maximum|max) (the )?(\w+ )?context|max_model_len|too many (input|prompt) tokens|(prompt|input|message)[^.]{0,40} too long|(prompt|input|request)[^.]{0,40} too large`)
	contextSize   = lazy.Regexp(`(?i)context (?:length|size|window) (?:is |of |\()(?:only )?(\d{3,9})\b`)
)

// overflow reports whether an error says that the prompt was too long.
func overflow(said string) bool { return overflowWords().MatchString(said) }

// refused reports whether an error may say so. Some hosts give no reason.
func refused(said string) bool {
	return overflow(said) || strings.HasPrefix(said, "HTTP 400") || strings.HasPrefix(said, "HTTP 422")
}

// contextInError returns the size of context that an error states, or 0.
func contextInError(said string) int {
	match := contextSize().FindStringSubmatch(said)
	if match == nil {
		return 0
	}
	size, _ := strconv.Atoi(match[1]) // It is at most nine digits.
	return size
}

// contextInList returns the size of context that a list of models states for one, or 0.
func contextInList(list []byte, model string) int {
	models := gjson.GetBytes(list, "data").Array()
	for _, entry := range models {
		// llama.cpp serves its one model under any name.
		if entry.Get("id").Str != model && len(models) > 1 {
			continue
		}
		// vLLM and SGLang, llama.cpp, Groq, and gateways.
		return int(max(0, cmp.Or(entry.Get("max_model_len").Int(), entry.Get("meta.n_ctx").Int(), entry.Get("context_window").Int(), entry.Get("context_length").Int())))
	}
	return 0
}

// askContext keeps prompts within the context that the server states. One that states none is left to refuse them.
func (s *session) askContext(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, min(s.Timeout, 10*time.Second))
	defer cancel()
	response, err := s.do(ctx, http.MethodGet, strings.Replace(s.endpoint, "/chat/completions", "/models", 1), nil)
	if err != nil {
		return
	}
	defer response.Body.Close()
	list, _ := io.ReadAll(io.LimitReader(response.Body, wire.MaxBytes)) // What is cut short states nothing.
	if size := contextInList(list, s.Model); size > 0 {
		// Replies are short, and llama.cpp does not set max_tokens aside. A server that does will say so.
		s.shorten(size-min(s.MaxTokens, size/4), contextIs(size))
	}
}

func contextIs(size int) string {
	return fmt.Sprintf("the server's context is %s tokens", humanize.Comma(int64(size)))
}

// shorten lowers the length to which conversations grow, and keeps the reason for the report.
func (s *session) shorten(length int, why string) {
	if length < s.length {
		s.length, s.whyShorter = length, why
	}
}

// backOff shortens conversations after a prompt was too long. The server took one of the length fitted.
func (s *session) backOff(fitted, tooLong int, said, why string) {
	s.errors = 0
	size := contextInError(said)
	if room := size - s.MaxTokens; room > fitted && room < s.length {
		s.shorten(room, contextIs(size))
	} else {
		s.shorten(min((fitted+tooLong)/2, s.length*15/16), why)
	}
}
