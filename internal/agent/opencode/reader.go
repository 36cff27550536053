package opencode

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"paircheck/internal/agent"
	"paircheck/internal/agent/jsonl"
	"paircheck/internal/base/lazy"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/usage"
)

func (Adapter) Reader() agent.Reader {
	return jsonl.NewReader(&dialect{steps: map[string]usage.Usage{}})
}

// dialect follows `run --format json`, which has no final event. Any finished step may be the last:
// the agent also exits cleanly after a tool call that was refused.
type dialect struct {
	// steps holds each request's usage by the id of its part. Subagents and the title call have none.
	steps map[string]usage.Usage
}

type stepCounts struct {
	Input     jsonl.Count `json:"input"`
	Answer    jsonl.Count `json:"output"`
	Reasoning jsonl.Count `json:"reasoning"`
	Cache     struct {
		Read    jsonl.Count `json:"read"`
		Written jsonl.Count `json:"write"`
	} `json:"cache"`
}

func (d *dialect) Event(e jsonl.Event, run *jsonl.Run) {
	run.Session(e.Text("sessionID"))
	part, _ := jsonl.Field[jsonl.Event](e, "part")
	switch e.Text("type") {
	case "step_start":
		run.Start()
	case "tool_use":
		// The call's own id comes from the provider, and some use the same one again.
		run.Call(part.Text("id"), part.Text("tool"))
		switch state := gjson.ParseBytes(part["state"]); {
		case strings.HasPrefix(state.Get("error").Str, "The user has specified a rule"), strings.HasPrefix(state.Get("error").Str, "The user rejected permission"):
			run.Uncall(part.Text("tool"))
		case part.Text("tool") == "skill" && state.Get("status").Str == "completed":
			run.UseSkill(state.Get("input.name").Str)
		}
	case "step_finish":
		run.Result()
		reason := part.Text("reason")
		run.Busy = reason == "tool-calls" || reason == "unknown"
		if counts, ok := jsonl.Field[stepCounts](part, "tokens"); ok {
			d.steps[cmp.Or(part.Text("id"), "#"+strconv.Itoa(len(d.steps)))] = usage.Usage{
				Input: int64(counts.Input), CacheRead: int64(counts.Cache.Read), CacheWrite5m: int64(counts.Cache.Written),
				Output: int64(counts.Answer + counts.Reasoning),
			}
		}
	case "error":
		run.Abort()
		run.Busy = false
	}
}

func (d *dialect) SelfReport(agent.End, *jsonl.Run) event.SelfReport {
	return event.SelfReport{Usage: jsonl.ByModel(slices.Collect(maps.Values(d.steps))...)}
}

var brokenServer = lazy.Regexp(`message="server unavailable" key=("[^"]*"|\S+) .*status=(\S+)`)

// Failures finds only servers, and not why they failed: OpenCode logs no more.
func (*dialect) Failures(end agent.End) (failures []agent.Failure) {
	for _, match := range brokenServer().FindAllStringSubmatch(end.Logs(".local/share/opencode/log/*"), -1) {
		if match[2] != "disabled" {
			name := strings.Trim(match[1], `"`)
			_, ofArm := end.Settings.MCP[name]
			failures = append(failures, agent.Failure{Kind: agent.ServerAddon, Name: name, OfTask: !ofArm})
		}
	}
	return failures
}
