package outline

import (
	"regexp"
	"strings"
	"sync"

	"paircheck/internal/base/digest"
	"paircheck/internal/evidence/part"
	"paircheck/internal/evidence/trace"
	"paircheck/internal/provider/wire"
)

// handle finds the name that an agent gives a running command or a subagent, by which the model asks for it later.
var handle = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:session ID |cell ID |with ID: |agentId: |agent_id\\":\s*\\"|<task id=\\"|PID: )([\w-]+)`)
})

// Of outlines a request.
func Of(request wire.Request, place Place) trace.Outline {
	var outline trace.Outline
	var asked []string
	var pieces []Piece
	namer, items, lastTurn := Namer{Place: place}, request.Items(), 0
	for i, item := range items {
		pieces = Cut(pieces[:0], item)
		for _, piece := range pieces {
			outline.Blocks = append(outline.Blocks, namer.Name(piece))
		}
		switch {
		case item.Kind == wire.Definition:
			outline.HasTools = true
		case item.Kind == wire.Call:
			outline.Calls++
		case len(pieces) == 1 && pieces[0].Path.Kind == part.Prompt:
			asked = append(asked, strings.TrimSpace(item.Value.Text()))
		}
		if item.Role == wire.ModelRole {
			lastTurn = i
		}
	}
	prompt := strings.Join(asked, "\n")
	if place.Workspace != "" {
		prompt = strings.ReplaceAll(prompt, place.Workspace, "")
	}
	outline.Asked, outline.Results = digest.OfText(prompt).Short(), place.resultsAfter(items, lastTurn)
	return outline
}

func (p Place) resultsAfter(items []wire.Item, turn int) (results []trace.Result) {
	calls, places := map[string]wire.Item{}, map[string]int{}
	for i, item := range items {
		if item.Kind == wire.Call {
			calls[item.CallID] = item
		}
		if item.Kind != wire.Result || i < turn {
			continue
		}
		if _, seen := places[item.CallID]; !seen {
			call := calls[item.CallID]
			places[item.CallID], results = len(results), append(results, trace.Result{Call: p.Summary(call.Tool, call.Value)})
		}
		own := &results[places[item.CallID]]
		if pieces := Cut(nil, item); len(pieces) > 0 && pieces[0].IsResult() {
			own.Bytes += pieces[0].Bytes
		}
		const handlesWithin = 512
		for _, match := range handle().FindAllSubmatch(item.Value[:min(len(item.Value), handlesWithin)], -1) {
			own.Handles = append(own.Handles, string(match[1]))
		}
	}
	return results
}
