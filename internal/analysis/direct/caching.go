package direct

import (
	"fmt"

	"paircheck/internal/evidence/trace"
	"paircheck/internal/evidence/usage"
)

var writes = []usage.Class{usage.CacheWrite12h, usage.CacheWrite1h, usage.CacheWrite5m}

// differ is false where a provider decides what is cached.
func differ(a, b trace.Caching) bool { return a != b && a != "" && b != "" }

// recached bills a prompt that asks something else of the cache. Where there was none, it now holds the kept tokens.
func recached[N int64 | float64](billed [usage.Classes]N, was, now trace.Caching, kept N) (moved [usage.Classes]N) {
	var total N
	for _, tokens := range billed {
		total += tokens
	}
	switch {
	case now == trace.NoCache:
		moved[usage.Uncached] = total
	case was == trace.NoCache:
		moved[usage.CacheRead] = kept
	default:
		moved[usage.CacheRead], moved[usage.Uncached] = billed[usage.CacheRead], billed[usage.Uncached]
	}
	written := usage.CacheWrite5m
	if now == trace.LongCache {
		written = usage.CacheWrite1h
	}
	moved[written] = total - moved[usage.CacheRead] - moved[usage.Uncached]
	return moved
}

var cachingWords = map[trace.Caching]string{
	trace.NoCache: "uses no cache", trace.ShortCache: "caches for 5 minutes", trace.LongCache: "caches for an hour",
}

// noteCaching says what the model of the cache leaves out, if two arms use it differently.
func (e *Estimate) noteCaching(candidate string, control, own trace.Caching) {
	if differ(control, own) {
		e.Note(fmt.Sprintf("%s %s, and the control %s. The estimate assumes that no pause outlasts a cache.", candidate, cachingWords[own], cachingWords[control]))
	}
}
