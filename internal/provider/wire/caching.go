package wire

import (
	"bytes"

	"paircheck/internal/base/skim"
	"paircheck/internal/evidence/model"
	"paircheck/internal/evidence/trace"
)

// Caching returns what the request's last breakpoint asks for. Inside a string its name would have escaped quotes.
func (r Request) Caching() trace.Caching {
	const name = `"cache_control"`
	for rest := r.Body; ; {
		at := bytes.LastIndex(rest, []byte(name))
		if at < 0 && r.Endpoint.API == model.Anthropic {
			return trace.NoCache
		} else if at < 0 {
			return ""
		}
		breakpoint := skim.Value(bytes.TrimLeft(rest[at+len(name):], ": \t\r\n"))
		if breakpoint.Get("ttl").Equals("1h") {
			return trace.LongCache
		} else if breakpoint.Get("type").Equals("ephemeral") {
			return trace.ShortCache
		}
		rest = r.Body[:at]
	}
}
