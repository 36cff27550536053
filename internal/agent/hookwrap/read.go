package hookwrap

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"paircheck/internal/base/lazy"
	"paircheck/internal/base/opt"
	"paircheck/internal/provider/wire"
)

// exitRefuses is the status by which a hook refuses something on purpose.
const exitRefuses = 2

var (
	// unrefusable are the events that go ahead whatever a hook's status.
	unrefusable = []string{"SessionStart", "SessionEnd", "Notification", "SubagentStart", "PostCompact", "PreCompress", "InstructionsLoaded"}
	// toolEvents are those at which the model is told why a hook refused.
	toolEvents = []string{"PreToolUse", "PostToolUse", "BeforeTool", "AfterTool"}
	// lastEvents are those at which the agent stops anyway.
	lastEvents = []string{"Stop", "SubagentStop", "SessionEnd", "AfterAgent"}
)

// couldNotStart is how Python, sh, Perl, uv and parsers of flags begin to say so. All of them exit with exitRefuses.
var couldNotStart = lazy.Regexp(`(?i)^(\S+: (\d+: |line \d+: )?(can't open|cannot open|syntax error)|can't open perl script|usage: |` +
	`error: (failed to spawn|unrecognized subcommand|unexpected argument))`)

// dialect is how one agent reads a hook's output. Paths are in the JSON that a hook prints.
type dialect struct {
	// textEvents are those whose plain output is given to the model.
	textEvents []string
	// refusals maps a path to the values there that refuse, as JSON.
	refusals map[string][]string
	// texts are the paths of what is given to the model, and others those of anything else that changes what it sees.
	texts, others []string
	// outputs are the paths of a rewritten tool output.
	outputs []string
	// input is the path of a rewritten tool input, which counts at inputEvents. With mustAllow, the hook has to allow the call too.
	input       string
	inputEvents []string
	mustAllow   bool
}

const specific = "hookSpecificOutput."

// dialects are by the agent's name.
var dialects = map[string]dialect{
	"claude": {
		textEvents: []string{"SessionStart", "UserPromptSubmit", "UserPromptExpansion", "PreCompact"},
		refusals: map[string][]string{
			"decision": {`"block"`}, specific + "permissionDecision": {`"deny"`, `"ask"`}, specific + "decision.behavior": {`"deny"`},
		},
		texts: []string{specific + "additionalContext", specific + "initialUserMessage"}, others: []string{specific + "decision.behavior"},
		outputs: []string{specific + "updatedToolOutput", specific + "updatedMCPToolOutput"},
		input:   specific + "updatedInput", inputEvents: []string{"PreToolUse"},
	},
	"codex": {
		textEvents: []string{"SessionStart", "UserPromptSubmit", "SubagentStart"},
		refusals:   map[string][]string{"decision": {`"block"`}, specific + "permissionDecision": {`"deny"`}},
		texts:      []string{specific + "additionalContext", specific + "updatedMCPToolOutput"},
		input:      specific + "updatedInput", inputEvents: []string{"PreToolUse"}, mustAllow: true,
	},
	"gemini": {
		refusals: map[string][]string{"decision": {`"block"`, `"deny"`}},
		texts:    []string{specific + "additionalContext"},
		others:   []string{specific + "llm_request", specific + "llm_response", specific + "toolConfig", specific + "tailToolCallRequest", specific + "clearContext"},
		input:    specific + "tool_input", inputEvents: []string{"BeforeTool"},
	},
}

// Ended is a hook that ran to its end.
type Ended struct {
	Agent, Event   string
	Status         int
	Stdout, Stderr string
	// Inputs are those of the tool calls that it may have been asked about.
	Inputs [][]byte
}

// Read returns what a hook asked of its agent.
func (e Ended) Read() Outcome {
	rules, said := dialects[e.Agent], gjson.Parse(e.Stdout)
	switch {
	case e.Status == exitRefuses && couldNotStart().MatchString(e.Stderr):
		return Outcome{Effect: Misfires}
	case e.Status == exitRefuses:
		return e.refusal(e.Stderr)
	case e.Status != 0:
		return Outcome{Effect: Fails}
	case gjson.Valid(e.Stdout) && said.IsObject():
		return e.readJSON(rules, said)
	case strings.TrimSpace(e.Stdout) != "" && slices.Contains(rules.textEvents, e.Event):
		return Outcome{Effect: Changes, Excerpts: []string{excerpt(e.Stdout)}}
	}
	return Outcome{}
}

// Reason returns, in short, why a hook that refused did so.
func (e Ended) Reason() string {
	reason := e.Stderr
	if e.Status != exitRefuses {
		said := gjson.Parse(e.Stdout)
		reason = cmp.Or(said.Get(specific+"permissionDecisionReason").Str, said.Get(specific+"decision.message").Str, said.Get("reason").Str, said.Get("stopReason").Str)
	}
	return shorten(reason)
}

func (e Ended) refusal(reason string) Outcome {
	switch words := excerpt(reason); {
	case slices.Contains(unrefusable, e.Event):
		return Outcome{Effect: RefusesInVain}
	case slices.Contains(toolEvents, e.Event) && words != "":
		return Outcome{Effect: Refuses, Excerpts: []string{words}}
	}
	return Outcome{Effect: Refuses}
}

func (e Ended) readJSON(rules dialect, said gjson.Result) (outcome Outcome) {
	switch stops := said.Get("continue").Type == gjson.False; {
	case stops && slices.Contains(lastEvents, e.Event):
		return Outcome{Effect: RefusesInVain}
	case stops:
		return Outcome{Effect: Refuses}
	}
	for path, values := range rules.refusals {
		if slices.Contains(values, said.Get(path).Raw) {
			return e.refusal(cmp.Or(said.Get(specific+"permissionDecisionReason").Str, said.Get("reason").Str))
		}
	}
	isSet := func(path string) bool { return said.Get(path).Type > gjson.False }
	input := said.Get(rules.input)
	mayRewrite := slices.Contains(rules.inputEvents, e.Event) && (!rules.mustAllow || said.Get(specific+"permissionDecision").Str == "allow")
	rewrites := mayRewrite && input.IsObject() && !slices.ContainsFunc(e.Inputs, func(given []byte) bool { return repeats(input, given) })
	if rewrites || slices.ContainsFunc(rules.others, isSet) {
		return Outcome{Effect: Changes}
	}
	for _, path := range rules.texts {
		if text := longest(Texts(said.Get(path))); text != "" {
			outcome.Effect, outcome.Excerpts = Changes, append(outcome.Excerpts, excerpt(text))
		}
	}
	if at := slices.IndexFunc(rules.outputs, isSet); at >= 0 {
		outcome.Effect, outcome.Output = Changes, opt.Of(longest(Texts(said.Get(rules.outputs[at]))))
	}
	return outcome
}

// Texts returns every string in a JSON value, without the space around it.
func Texts(value gjson.Result) (texts []string) {
	if value.Type == gjson.String {
		return []string{strings.TrimSpace(value.Str)}
	}
	if value.Type == gjson.JSON {
		value.ForEach(func(key, member gjson.Result) bool {
			if key.Str != "type" {
				texts = append(texts, Texts(member)...)
			}
			return true
		})
	}
	return texts
}

func longest(texts []string) string {
	return slices.MaxFunc(append(texts, ""), func(a, b string) int { return cmp.Compare(len(a), len(b)) })
}

var plainWords = lazy.Regexp(`[\pL\pN][\pL\pN ]{0,60}`)

// excerpt returns words that no agent would escape or cut off.
func excerpt(text string) string {
	const kept = 1000
	return strings.TrimSpace(longest(plainWords().FindAllString(text[:min(len(text), kept)], -1)))
}

// repeats reports whether a rewritten input says only what the input said.
func repeats(rewritten gjson.Result, input []byte) bool {
	given := gjson.ParseBytes(input).Map()
	for name, value := range rewritten.Map() {
		if !bytes.Equal(wire.Canonical([]byte(given[name].Raw)), wire.Canonical([]byte(value.Raw))) {
			return false
		}
	}
	return true
}
