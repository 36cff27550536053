package claude

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"paircheck/internal/agent/jsonl"
	"paircheck/internal/base/label"
	"paircheck/internal/evidence/usage"
)

// usageCounts holds three counts of the same tokens. They are never added to each other.
type usageCounts struct {
	// process is the last modelUsage, which is cumulative and covers subagents and compaction.
	process map[string]modelCounts
	// turns holds each result's usage, which covers only that turn's main loop.
	turns []usage.Usage
	// messages holds the last usage of each message, which is printed again for each of its blocks.
	messages map[string]usage.Usage
}

type modelCounts struct {
	Input    jsonl.Count `json:"inputTokens"`
	Read     jsonl.Count `json:"cacheReadInputTokens"`
	Written  jsonl.Count `json:"cacheCreationInputTokens"`
	Output   jsonl.Count `json:"outputTokens"`
	Searches jsonl.Count `json:"webSearchRequests"`
}

type messageCounts struct {
	Input         jsonl.Count `json:"input_tokens"`
	Read          jsonl.Count `json:"cache_read_input_tokens"`
	Written       jsonl.Count `json:"cache_creation_input_tokens"`
	Output        jsonl.Count `json:"output_tokens"`
	CacheCreation struct {
		Hour jsonl.Count `json:"ephemeral_1h_input_tokens"`
	} `json:"cache_creation"`
}

func (c modelCounts) classes(model label.Label, writtenForHour int64) usage.Usage {
	hour := min(writtenForHour, int64(c.Written))
	return usage.Usage{
		Model: model, Input: int64(c.Input), CacheRead: int64(c.Read), CacheWrite5m: int64(c.Written) - hour, CacheWrite1h: hour,
		Output: int64(c.Output), Searches: int64(c.Searches),
	}
}

func (c messageCounts) classes(model label.Label) usage.Usage {
	return modelCounts{Input: c.Input, Read: c.Read, Written: c.Written, Output: c.Output}.classes(model, int64(c.CacheCreation.Hour))
}

func (s *usageCounts) message(message jsonl.Event) {
	counts, ok := jsonl.Field[messageCounts](message, "usage")
	if !ok {
		return
	}
	id := cmp.Or(message.Text("id"), "#"+strconv.Itoa(len(s.messages)))
	if next := counts.classes(label.Of(message.Text("model"))); next.Output >= s.messages[id].Output {
		s.messages[id] = next
	}
}

func (s *usageCounts) result(e jsonl.Event) {
	if process, _ := jsonl.Field[map[string]modelCounts](e, "modelUsage"); len(process) > 0 {
		s.process = process
	}
	if counts, ok := jsonl.Field[messageCounts](e, "usage"); ok {
		s.turns = append(s.turns, counts.classes(""))
	}
}

// total returns the most complete count. Messages alone are too low, since they carry only a stream's opening usage.
func (s *usageCounts) total() []usage.Usage {
	streamed := jsonl.ByModel(slices.Collect(maps.Values(s.messages))...)
	// Only messages say how long a cache write is kept, which sets its price.
	writtenForHour := map[label.Label]int64{}
	for _, sum := range streamed {
		writtenForHour[sum.Model] = sum.CacheWrite1h
	}
	var process []usage.Usage
	for name, counts := range s.process {
		process = append(process, counts.classes(label.Of(name), writtenForHour[label.Of(name)]))
	}
	for _, parts := range [][]usage.Usage{process, s.turns} {
		if sums := jsonl.ByModel(parts...); len(sums) > 0 {
			return sums
		}
	}
	return streamed
}
