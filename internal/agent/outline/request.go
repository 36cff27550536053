package outline

import (
	"strings"

	"paircheck/internal/base/digest"
	"paircheck/internal/evidence/part"
	"paircheck/internal/evidence/trace"
	"paircheck/internal/provider/wire"
)

// Of outlines a request.
func Of(request wire.Request, place Place) trace.Outline {
	return OfItems(request, request.Items(), place)
}

// OfItems is Of for a caller that has read the request's items already.
func OfItems(request wire.Request, items []wire.Item, place Place) trace.Outline {
	outline := trace.Outline{Caching: request.Caching()}
	var asked []string
	var pieces []Piece
	namer, lastTurn := Namer{Place: place}, 0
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

// IsLateNotice reports whether a request only passes on that a subagent has ended.
// It is chance whether Codex does that, or has the news in time for the request before.
func IsLateNotice(request trace.Outline) bool {
	return len(request.Results) == 0 && len(request.Blocks) > 0 && request.Blocks[len(request.Blocks)-1].Path == subagentNotices
}
