package wire

import (
	"bytes"

	"paircheck/internal/base/skim"
	"paircheck/internal/evidence/model"
	"paircheck/internal/evidence/trace"
)

// Caching returns what the request's last breakpoint asks for. Inside a string its name would end in an escaped quote.
func (r Request) Caching() (caching trace.Caching) {
	if r.Endpoint.API == model.Anthropic {
		caching = trace.NoCache
	}
	for _, rest := range bytes.Split(r.Body, []byte(`cache_control"`))[1:] {
		breakpoint := skim.Value(bytes.TrimLeft(rest, ": \t\r\n"))
		if breakpoint.Get("ttl").Equals("1h") {
			caching = trace.LongCache
		} else if breakpoint.Get("type").Equals("ephemeral") {
			caching = trace.ShortCache
		}
	}
	return caching
}
