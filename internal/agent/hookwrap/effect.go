package hookwrap

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/event"
)

// Effect is what came of a hook that ran to its end.
type Effect int

const (
	// None leaves all that the model sees as it was.
	None Effect = iota
	Changes
	Refuses
	// RefusesInVain is a refusal at an event that cannot be refused.
	RefusesInVain
	Fails
)

// exitRefuses is the status by which a hook refuses something on purpose.
const exitRefuses = 2

// unrefusable are the events that go ahead whatever a hook's status.
var unrefusable = []string{"SessionStart", "SessionEnd", "Notification", "SubagentStart", "PostCompact", "PreCompress", "InstructionsLoaded"}

// Runs returns the count of one run that had this effect.
func (e Effect) Runs() event.HookRuns {
	runs := event.HookRuns{Changed: opt.Of(0)}
	switch e {
	case None, Changes:
		runs.Passed = 1
	case Refuses, RefusesInVain:
		runs.Blocked = 1
	default:
		runs.Broken = 1
	}
	if e == Changes || e == Refuses {
		runs.Changed = opt.Of(1)
	}
	return runs
}

// dialect is how one agent reads a hook's output. Paths are in the JSON that a hook prints.
type dialect struct {
	// TextEvents are those whose plain output is given to the model.
	TextEvents []string
	// Refusals maps a path to the values there that refuse, as JSON.
	Refusals map[string][]string
	// Additions are the paths of anything else that changes what the model sees.
	Additions []string
	// Input is the path of a rewritten tool input.
	Input string
}

const specific = "hookSpecificOutput."

// The dialects, by the agent's name.
var dialects = map[string]dialect{
	"claude": {
		TextEvents: []string{"SessionStart", "UserPromptSubmit", "UserPromptExpansion", "PreCompact"},
		Refusals: map[string][]string{
			"decision": {`"block"`}, "continue": {"false"}, specific + "permissionDecision": {`"deny"`, `"ask"`}, specific + "decision.behavior": {`"deny"`},
		},
		Additions: []string{
			specific + "additionalContext", specific + "updatedToolOutput", specific + "updatedMCPToolOutput", specific + "initialUserMessage",
			specific + "decision.behavior",
		},
		Input: specific + "updatedInput",
	},
	"codex": {
		TextEvents: []string{"SessionStart", "UserPromptSubmit", "SubagentStart"},
		Refusals:   map[string][]string{"decision": {`"block"`}, "continue": {"false"}, specific + "permissionDecision": {`"deny"`}},
		Additions:  []string{specific + "additionalContext", specific + "updatedMCPToolOutput"},
		Input:      specific + "updatedInput",
	},
	"gemini": {
		Refusals: map[string][]string{"decision": {`"block"`, `"deny"`}, "continue": {"false"}},
		Additions: []string{
			specific + "additionalContext", specific + "llm_request", specific + "llm_response", specific + "toolConfig",
			specific + "tailToolCallRequest", specific + "clearContext",
		},
		Input: specific + "tool_input",
	},
}

// EffectOf reads a hook's status and standard output. inputs are those of the tool calls that it may have been asked about.
func EffectOf(agent, hookEvent string, status int, stdout []byte, inputs ...[]byte) Effect {
	switch {
	case status == exitRefuses && slices.Contains(unrefusable, hookEvent):
		return RefusesInVain
	case status == exitRefuses:
		return Refuses
	case status != 0:
		return Fails
	}
	rules, said := dialects[agent], gjson.ParseBytes(stdout)
	if !gjson.ValidBytes(stdout) || !said.IsObject() {
		if len(bytes.TrimSpace(stdout)) > 0 && slices.Contains(rules.TextEvents, hookEvent) {
			return Changes
		}
		return None
	}
	for path, values := range rules.Refusals {
		if slices.Contains(values, said.Get(path).Raw) {
			return Refuses
		}
	}
	adds := slices.ContainsFunc(rules.Additions, func(path string) bool {
		value := said.Get(path)
		isOutput := path == specific+"updatedToolOutput" || path == specific+"updatedMCPToolOutput" // which may be cut down to nothing
		return value.Type != gjson.Null && value.Type != gjson.False && (value.String() != "" || isOutput)
	})
	rewritten := said.Get(rules.Input)
	if adds || rewritten.IsObject() && !slices.ContainsFunc(inputs, func(input []byte) bool { return repeats(rewritten, input) }) {
		return Changes
	}
	return None
}

// repeats reports whether a rewritten input says only what the input said.
func repeats(rewritten gjson.Result, input []byte) bool {
	given := gjson.ParseBytes(input).Map()
	for name, value := range rewritten.Map() {
		before, after := jsontext.Value(given[name].Raw), jsontext.Value(value.Raw)
		if before.Canonicalize() != nil || after.Canonicalize() != nil || !bytes.Equal(before, after) {
			return false
		}
	}
	return true
}
