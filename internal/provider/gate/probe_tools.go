package gate

import (
	"context"
	"fmt"

	"paircheck/internal/provider/gate/judge"
)

// toolTask is a request that only a tool can meet.
type toolTask struct{ tool, description, parameter, ask, value, result string }

var (
	weather = toolTask{"get_weather", "Get the weather in a city.", "city", "Use get_weather for the city Lisbon.", "Lisbon", "It is sunny."}
	search  = toolTask{"search_web", "Search the web for a word.", "word",
		"Use search_web for the word lighthouse.", "lighthouse", "It is a tower with a lamp."}
	target = toolTask{"find_ship", "Find where a ship is.", "ship", "Use find_ship for the ship that the notes name.", "Marigold", ""}
)

// offeredTools carries the nonce too, because a chat template may put the tools before the messages.
func offeredTools(nonce string) []tool {
	var tools []tool
	for _, e := range []toolTask{weather, search, target} {
		schema := fmt.Appendf(nil, `{"type":"object","properties":{%q:{"type":"string"}},"required":[%[1]q]}`, e.parameter)
		tools = append(tools, tool{"function", function{Name: e.tool, Description: e.description, Parameters: schema}})
	}
	tools[0].Function.Description = "[" + nonce + "] " + tools[0].Function.Description
	return tools
}

func (e toolTask) question(p prompt) question {
	p.Tools = true
	return question{Prompt: p, Anchors: judge.Anchors{Texts: []string{e.value}, Tool: e.tool, Parameter: e.parameter}}
}

// done returns the task's call, its result and the answer.
func (e toolTask) done() []message {
	const id = "call00001" // Some chat templates want exactly nine letters and digits.
	made := call{id, "function", function{Name: e.tool, Arguments: fmt.Sprintf(`{%q:%q}`, e.parameter, e.value)}}
	return []message{{Role: "assistant", Calls: []call{made}}, {Role: "tool", CallID: id, Content: e.result}, assistant(e.result)}
}

// tools reaches one target turn by three paths, each held against its own cold run.
func (s *session) tools(ctx context.Context) {
	type step struct {
		name string
		question
	}
	document := builtinScript().Document
	paths := [][]step{{{judge.Target + "direct", target.question(opening(document, target.ask))}}}
	for _, e := range []toolTask{weather, search} {
		before := opening(document, e.ask)
		after := before.then(e.done()...).then(user(target.ask))
		paths = append(paths, []step{{e.tool, e.question(before)}, {judge.Target + "after " + e.tool, target.question(after)}})
	}
	var nonce string
	for _, path := range paths {
		for i := range path {
			if !s.reference(ctx, path[i].name, &path[i].question) {
				return
			}
			nonce = path[i].Prompt.Nonce
		}
	}
	for round := 1; round <= s.Rounds; round++ {
		for _, path := range paths {
			for _, step := range path {
				step.Prompt.Nonce = nonce
				s.warm(ctx, round, step.name, step.question)
			}
		}
	}
}
