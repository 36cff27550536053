package rehearsal

import "paircheck/internal/evidence/usage"

const bytesPerToken = 4

type caching int

const (
	uncached caching = iota
	// cacheFree is a cache that needs no asking and charges nothing extra for a write.
	cacheFree
	cache5m
	cache1h
)

func tokens(bytes int) int64 { return int64(bytes+bytesPerToken-1) / bytesPerToken }

// reasoningIn returns the share of the output that is reported as reasoning, so that tests notice a reader that drops or
// doubles it.
func reasoningIn(used usage.Usage) int64 { return used.Output / 4 }

// count returns a reply's usage. The prompt is the whole request body, divided as a cache would
// divide it: what came before the provider's own last reply is read, what follows is written as far
// as the request asks, and the rest is plain input. Nothing carries over between conversations.
func count(bodyBytes int, talk conversation, said move) usage.Usage {
	// All are offsets into the prompt. reach holds the furthest request for each kind of caching.
	var end, seenBefore, turnStart int
	var reach [cache1h + 1]int
	for _, part := range talk.parts {
		if part.fromModel && markPattern().Match(part.raw) {
			seenBefore = turnStart
		}
		end += len(part.raw)
		if !part.fromModel {
			turnStart = end
		}
		reach[part.cache] = end
	}
	readEnd := min(seenBefore, max(reach[cacheFree], reach[cache5m], reach[cache1h]))
	longEnd := max(readEnd, reach[cache1h])
	shortEnd := max(longEnd, reach[cache5m])

	outputBytes := len(said.text)
	for _, call := range said.calls {
		outputBytes += len(call.name) + len(call.arguments)
	}
	return usage.Usage{
		CacheRead:    tokens(readEnd),
		CacheWrite1h: tokens(longEnd) - tokens(readEnd),
		CacheWrite5m: tokens(shortEnd) - tokens(longEnd),
		Input:        tokens(bodyBytes) - tokens(shortEnd),
		Output:       tokens(outputBytes),
	}
}
